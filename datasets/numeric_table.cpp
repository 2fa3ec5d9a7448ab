#include <cmath>
#include <heed/datasets/detail/guess/labels.hpp>
#include <heed/datasets/detail/guess/layout.hpp>
#include <heed/datasets/numeric_table.hpp>
#include <limits>
#include <numeric>
#include <unordered_set>

namespace heed::datasets {
namespace files {
namespace {

/// How the table is laid out, as guessed from its first rows.
struct NumericLayout {
  char delimiter = ',';
  char decimal_mark = 0;             // 0 if no number has shown it yet
  std::size_t width = 0;             // cells that a row must have; any beyond must be empty
  Cells header;                      // empty if there is none
  std::vector<std::size_t> columns;  // those to read
};

bool is_word_cell(std::string_view cell) {
  return !is_number_cell(cell) && !means_missing(cell);
}

/// Commas and spaces come last, because they also stand inside numbers.
char find_delimiter(OpenFile& file, char decimal_mark) {
  for (const char delimiter : {'\t', ';', ',', ' '}) {
    if (delimiter == decimal_mark) continue;
    const std::vector<Row> rows = first_rows(file, {delimiter}).rows;
    const auto split = std::ranges::count_if(rows, [](const Row& row) { return row.cells.size() > 1; });
    if (2 * split > std::ssize(rows)) return delimiter;
  }
  return ';';  // one column
}

bool names_the_columns(const OpenFile& file, const NumericTableOptions& options, std::span<const Row> rows) {
  if (options.header) return *options.header;
  if (std::ranges::any_of(options.columns, std::not_fn(whole_number))) return true;
  const Cells& first = rows.front().cells;
  if (std::ranges::none_of(first, is_number_cell)) return std::ranges::any_of(first, is_word_cell);
  for (std::size_t i = 0; rows.size() > 1 && i < std::min(first.size(), rows[1].cells.size()); ++i) {
    if (is_word_cell(first[i]) && is_number_cell(rows[1].cells[i])) {
      file.fail(
          fmt::format("the first row, {}, may be a header or an example; say which with the option `header`",
                      shown(join(first, ", "))));
    }
  }
  return false;
}

Row take_row(OpenFile& file, char delimiter) {
  const std::size_t line = file.peek()->number;
  Row row = peek_row(file, 0, {delimiter});
  file.drop(row.lines);
  if (!row.fault.empty()) file.fail(line + row.lines - 1, row.fault);
  return row;
}

/// Consumes rows up to the next that is not empty, and returns its line.
std::size_t take_filled_row(OpenFile& file, char delimiter) {
  while (true) {
    const std::size_t line = file.peek()->number;
    if (take_row(file, delimiter).filled() > 0) return line;
  }
}

std::size_t column_position(const OpenFile& file, const NumericLayout& layout, const std::string& column) {
  const Indices named =
      columns_where(layout.header, [&](auto i) { return fold(layout.header[i]) == fold(column); });
  if (named.size() > 1)
    file.fail(fmt::format("has {} columns named {}; give a number", named.size(), shown(column)));
  if (const std::size_t at = named.empty() ? whole_number(column).value_or(0) - 1 : named[0];
      at < layout.width)
    return at;
  file.fail(fmt::format("has no column {}; give a number from 1 to {}{}{}", shown(column), layout.width,
                        layout.header.empty() ? "" : ", or one of: ", printable(join(layout.header, ", "))));
}

char first_decimal_mark(std::span<const Row> rows, std::span<const std::size_t> columns) {
  for (const Row& row : rows) {
    for (const std::size_t column : columns) {
      if (const char mark = column < row.cells.size() ? decimal_mark_of(row.cells[column]) : '\0')
        return mark;
    }
  }
  return 0;
}

/// Consumes the title and the header. Throws if the sample is empty or ambiguous, or lacks a column.
NumericLayout lay_out_numbers(OpenFile& file, const NumericTableOptions& options) {
  while (file.peek() != nullptr && is_blank(file.peek()->text)) file.drop(1);
  NumericLayout layout{.delimiter = options.delimiter, .decimal_mark = options.decimal_mark};
  if (layout.delimiter == 0) layout.delimiter = find_delimiter(file, options.decimal_mark);
  const std::vector<Row> sample = first_rows(file, {layout.delimiter}).rows;
  if (sample.empty()) file.fail("holds no table");
  std::span<const Row> rows = sample;
  // Columns at the end that are empty in every row do not count.
  const std::size_t cells = commonest_width(rows);
  for (const Row& row : rows) layout.width = std::max(layout.width, std::min(row.filled(), cells));

  // A title counts as one only above a header: "x" above "1,5" and "2,5" is not to be read as two columns.
  std::size_t titles = 0;
  const auto is_title = [](const Row& row) { return row.filled() == 1 && is_word_cell(row.cells[0]); };
  while (layout.width > 1 && titles + 1 < rows.size() && is_title(rows[titles])) ++titles;
  if (names_the_columns(file, options, rows.subspan(titles))) {
    for (std::size_t i = 0; i < titles; ++i) {
      count_skipped(file.summary, "above the table", take_filled_row(file, layout.delimiter));
    }
    take_filled_row(file, layout.delimiter);
    layout.header = rows[titles].cells;
    layout.width = std::max(rows[titles].filled(), std::min(layout.width, layout.header.size()));
    layout.header.resize(layout.width);
    rows = rows.subspan(titles + 1);
  }

  for (const std::string& column : options.columns)
    layout.columns.push_back(column_position(file, layout, column));
  if (options.columns.empty()) {
    layout.columns.resize(layout.width);
    std::iota(layout.columns.begin(), layout.columns.end(), 0);
  }
  if (layout.decimal_mark == 0) layout.decimal_mark = first_decimal_mark(rows, layout.columns);
  return layout;
}

class NumericReader {
 public:
  NumericReader(const std::string& path, const NumericTableOptions& options)
      : options_(options),
        file_(path, {.encoding = options.encoding}, Goal::labels),
        layout_(lay_out_numbers(file_, options)) {}

  NumericTable read() {
    while (const Line* line = file_.peek()) {
      line_ = line->number;
      if (const char* reason = add(take_row(file_, layout_.delimiter)))
        count_skipped(file_.summary, reason, line_);
    }
    NumericTable table;
    for (const std::size_t column : layout_.columns) {
      const bool named = !layout_.header.empty() && !layout_.header[column].empty();
      table.names.push_back(named ? layout_.header[column] : std::to_string(column + 1));
    }
    for (std::size_t i = 0; i < layout_.columns.size(); ++i) resolve_missing(i);
    table.values = Tensor({static_cast<Index>(file_.summary.examples), std::ssize(table.names)}, values_);
    describe();
    table.summary = file_.report();
    return table;
  }

 private:
  /// Returns why the row was left out, or null.
  const char* add(const Row& row) {
    if (row.filled() == 0) return empty_row;
    if (std::ranges::equal(std::span(row.cells).first(row.filled()), layout_.header))
      return "the header again";
    if (is_total_at_foot(file_, row, layout_.delimiter)) return total_row;
    if (row.cells.size() < layout_.width || row.filled() > layout_.width) {
      file_.fail(line_,
                 fmt::format("the row has {}, but {} {}{}", counted(row.cells.size(), "column"),
                             layout_.header.empty() ? "most have" : "the header has", layout_.width,
                             layout_.delimiter == ',' ? "; for decimal commas, set `decimal_mark`" : ""));
    }
    std::vector<float> numbers;
    numbers.reserve(layout_.columns.size());
    for (const std::size_t column : layout_.columns) numbers.push_back(value_of(row.cells[column], column));
    if (options_.missing == MissingCells::skip_row &&
        std::ranges::any_of(numbers, [](float x) { return std::isnan(x); })) {
      return "a missing cell";
    }
    if (options_.drop_duplicates &&
        !seen_.emplace(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float))
             .second) {
      return "a repeat of an earlier row";
    }
    values_.insert(values_.end(), numbers.begin(), numbers.end());
    ++file_.summary.examples;
    return nullptr;
  }

  /// NaN for a missing cell.
  float value_of(const std::string& cell, std::size_t column) {
    const auto refuse = [&](std::string_view cause) {
      file_.fail(line_, fmt::format("{}: {} {}", column_words(column), shown(cell), cause));
    };
    char& mark = layout_.decimal_mark;
    if (mark == 0) mark = decimal_mark_of(cell);
    const auto value = decimal_number(cell, mark == 0 ? '.' : mark);
    if (!value) {
      if (!means_missing(cell)) {
        refuse(decimal_mark_of(cell) == 0 ? "is not a number; the option `columns` chooses what to read"
                                          : "has another decimal mark than the rest of the table");
      }
      if (options_.missing == MissingCells::refuse)
        refuse("is a missing value; the option `missing` can skip or fill it");
      return std::numeric_limits<float>::quiet_NaN();
    }
    if (mark == 0 && cell.find(',') != std::string::npos) {
      refuse("may have a decimal comma or be in thousands; say which with the option `decimal_mark`");
    }
    if (mark == 0 && cell.find('.') != std::string::npos) mark = '.';
    if (mark == ',' && options_.decimal_mark == 0 && cell.find('.') != std::string::npos &&
        !std::exchange(grouped_, true)) {
      file_.summary.notes.push_back(
          fmt::format("points separate thousands, as in {} at line {}", shown(cell), line_));
    }
    if (std::abs(*value) > std::numeric_limits<float>::max()) refuse("is too large for a float");
    return static_cast<float>(*value) + 0.0F;  // −0 becomes 0, so that equal rows have equal bytes
  }

  /// Reports the missing cells of the i-th column read, and fills them if that was asked.
  void resolve_missing(std::size_t i) {
    const std::size_t stride = layout_.columns.size();
    double sum = 0;
    std::size_t present = 0;
    for (std::size_t at = i; at < values_.size(); at += stride) {
      if (std::isnan(values_[at])) continue;
      sum += values_[at];
      ++present;
    }
    if (present == file_.summary.examples) return;
    const std::string column = column_words(layout_.columns[i]);
    std::string outcome = "left as NaN";
    if (options_.missing == MissingCells::mean) {
      if (present == 0) file_.fail(fmt::format("{} holds no number, so it has no mean", column));
      const auto mean = static_cast<float>(sum / static_cast<double>(present));
      for (std::size_t at = i; at < values_.size(); at += stride) {
        if (std::isnan(values_[at])) values_[at] = mean;
      }
      outcome = fmt::format("given the mean, {:g}", mean);
    }
    file_.summary.notes.push_back(
        fmt::format("{}: {} {}", column, counted(file_.summary.examples - present, "missing cell"), outcome));
  }

  std::string column_words(std::size_t column) const {
    return fmt::format("column {}{}", column + 1,
                       layout_.header.empty() ? "" : " " + shown(layout_.header[column]));
  }

  void describe() {
    file_.summary.format = layout_.delimiter == '\t' ? Format::tsv : Format::csv;
    file_.summary.columns =
        fmt::format("{} between {}s, {}{}", counted(layout_.width, "column"),
                    delimiter_name(layout_.delimiter), layout_.header.empty() ? "no header" : "a header",
                    layout_.decimal_mark == ',' ? ", decimal commas" : "");
  }

  const NumericTableOptions& options_;
  OpenFile file_;
  NumericLayout layout_;
  std::size_t line_ = 0;
  bool grouped_ = false;
  std::vector<float> values_;
  std::unordered_set<std::string> seen_;  // the bytes of each row
};

}  // namespace
}  // namespace files

NumericTable read_numeric_table(const std::string& path, const NumericTableOptions& options) {
  if (options.decimal_mark != 0 && options.decimal_mark != '.' && options.decimal_mark != ',') {
    throw Error("{}: the decimal mark must be a point or a comma", path);
  }
  try {
    return files::NumericReader(path, options).read();
  } catch (const files::Malformed& fault) {  // its message names flags that this reader lacks
    throw Error("{}:{}: the line is {}; save the file as UTF-8, or set the option `encoding`", path,
                fault.line, fault.kind);
  } catch (const std::bad_alloc&) {
    throw Error("{}: there is not enough memory to hold its rows", path);
  }
}

}  // namespace heed::datasets
