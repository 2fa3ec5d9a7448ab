// RFC 4180, and the ways in which real files depart from it.
#include <algorithm>
#include <array>
#include <heed/datasets/detail/formats/rows.hpp>
#include <heed/datasets/detail/io/limits.hpp>

namespace heed::datasets::files {
namespace {

std::string too_many_columns() {
  return fmt::format("the row is past the limit of {} columns", limits::columns);
}

class RowScanner {
 public:
  RowScanner(OpenFile& file, std::size_t ahead, Dialect dialect)
      : file_(file), first_(ahead), dialect_(dialect), rest_(file.peek(ahead)->text) {}

  Row scan() {
    if (dialect_.delimiter == '@') {  // texts have it too, so only the last one counts
      const std::size_t last = rest_.rfind('@');
      row_.cells.emplace_back(trim(rest_.substr(0, last)));
      if (last != std::string_view::npos) row_.cells.emplace_back(trim(rest_.substr(last + 1)));
      return std::move(row_);
    }
    row_.cells.reserve(4);
    while (true) {
      const std::size_t start = rest_.find_first_not_of(' ');
      const bool opens = dialect_.quotes && start != std::string_view::npos && rest_[start] == '"';
      if (!opens || !read_quoted(rest_.substr(start + 1))) read_plain();
      if (row_.cells.size() > limits::columns) row_.fault = too_many_columns();
      if (rest_.empty() || !row_.fault.empty()) return std::move(row_);
      rest_.remove_prefix(1);  // the delimiter
    }
  }

 private:
  void read_plain() {
    const std::string_view cell = rest_.substr(0, rest_.find(dialect_.delimiter));
    row_.cells.emplace_back(dialect_.trims ? trim(cell) : cell);
    if (cell.find('"') != std::string_view::npos) ++row_.cells_with_bare_quotes;
    rest_.remove_prefix(cell.size());
  }

  /// `rest` follows an opening quote. False if that quote turns out to be part of the text.
  bool read_quoted(std::string_view rest) {
    std::string cell;
    bool backslashes = false;
    for (std::size_t lines = row_.lines;;) {
      const std::size_t quote = rest.find('"');
      cell += rest.substr(0, quote);
      const bool spans_lines = lines > row_.lines;
      if (quote == std::string_view::npos) {
        const Line* line = swallows_rows(rest) ? nullptr : file_.peek(first_ + lines);
        if (line == nullptr) return never_closed("");
        bytes_ += line->text.size() + 1;
        if (++lines > limits::tokens || bytes_ > limits::line_bytes)
          return never_closed(" within the limit on a row");
        cell += line->break_before;
        rest = line->text;
        continue;
      }
      rest.remove_prefix(quote + 1);
      const std::string_view after = rest.substr(std::min(rest.find_first_not_of(' '), rest.size()));
      if (after.empty() || after.front() == dialect_.delimiter) {
        if (spans_lines && swallows_rows(cell)) return false;
        row_.cells.emplace_back(dialect_.trims ? trim(cell) : cell);
        ++row_.quoted_cells;
        row_.lines = lines;
        rest_ = after;
        return true;
      }
      if (rest.front() == '"' && !backslashes) {
        cell += '"';
        rest.remove_prefix(1);
      } else if (cell.ends_with('\\')) {
        cell.back() = '"';  // \" as databases write it
        backslashes = true;
      } else {
        return spans_lines && never_closed("");  // on one line, it is text such as: "Jaws" is great
      }
    }
  }

  /// In TSV, text with both a tab and a line end in it is rows, whatever quotes stand around it.
  bool swallows_rows(std::string_view text) const {
    return dialect_.delimiter == '\t' && text.find('\t') != std::string_view::npos;
  }

  bool never_closed(std::string_view where) {
    if (dialect_.delimiter != '\t')
      row_.fault = fmt::format("the quote opened here is never closed{}", where);
    return false;
  }

  OpenFile& file_;
  std::size_t first_;
  Dialect dialect_;
  std::string_view rest_;
  std::size_t bytes_ = 0;
  Row row_;
};

}  // namespace

std::size_t Row::filled() const {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

Row peek_row(OpenFile& file, std::size_t ahead, Dialect dialect) {
  if (dialect.delimiter != ' ') return RowScanner(file, ahead, dialect).scan();
  const Views words = split_words(file.peek(ahead)->text);
  if (words.size() > limits::columns) return {.fault = too_many_columns()};
  return {.cells = {words.begin(), words.end()}};
}

bool is_total_at_foot(OpenFile& file, const Row& row, char delimiter) {
  const std::string padding{delimiter, ' '};
  for (std::size_t ahead = 0; const Line* line = file.peek(ahead); ++ahead) {
    constexpr std::size_t most_empty_rows = 100;
    if (ahead == most_empty_rows || trim(line->text).find_first_not_of(padding) != std::string_view::npos)
      return false;
  }
  const auto word = std::ranges::find_if_not(row.cells, &std::string::empty);
  if (word == row.cells.end()) return false;
  std::string name = fold(*word);
  if (name.ends_with(':')) name.pop_back();
  if (name != "grand total" && !is_one_of(name, "total totals sum summe gesamt 合计 总计")) return false;
  return std::all_of(word + 1, row.cells.end(), [](const std::string& cell) {
    return cell.empty() || is_number_cell(cell) || whole_number(split_first_word(cell).first);  // "120 rows"
  });
}

std::string delimiter_name(char delimiter) {
  constexpr std::array names{"tab", "semicolon", "comma", "vertical bar", "@ sign", "space"};
  const std::size_t known = std::string_view("\t;,|@ ").find(delimiter);
  return known < names.size() ? names[known] : shown({&delimiter, 1});
}

std::string added_cell(std::string_view text, Dialect dialect) {
  const std::size_t first = text.find_first_not_of(" \t\r\n\"");
  const bool is_formula =
      first != std::string_view::npos && text.find_first_of("=+-@") == first && !number(text);
  return to_cell((is_formula ? "'" : "") + std::string(text), dialect.delimiter, dialect.quotes);
}

}  // namespace heed::datasets::files
