// CoNLL columns: a token and its tags on each line, between tabs, spaces, commas or semicolons.
#include <heed/datasets/detail/formats/sentences.hpp>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/detail/io/limits.hpp>

namespace heed::datasets::files {
namespace {

class ConllReader : public SentenceReader {
 public:
  explicit ConllReader(OpenFile& file) : SentenceReader(file) {
    Views lines = file.sample();
    std::erase_if(lines, [](std::string_view line) {
      return line.starts_with("# ") || line.starts_with(document_start);
    });
    if (lines.empty()) return;  // the default of two columns stands
    measure(lines);
    std::vector<Views> rows;
    for (const std::string_view line : lines) {
      if (Views cells = cells_of(line); !is_break(line) && cells.size() == width_)
        rows.push_back(std::move(cells));
    }
    if (width_ < 2 && file.goal == Goal::tags) {
      file.fail("has no tags: a line should hold a token and its tag; whole texts are for a classifier");
    }
    is_quoted_ = separator_ != "\t" || std::ranges::all_of(rows, [](const Views& row) {
                   return unquoted(row.back()) != row.back();
                 });
    find_header(rows);
    choose_columns(rows);
  }

 private:
  /// Finds the width and the separator: tabs or spaces, or failing those, commas or semicolons.
  void measure(const Views& lines) {
    const auto commonest_of = [&](auto width_of) {
      std::vector<std::size_t> widths;
      for (const std::string_view line : lines) widths.push_back(width_of(line));
      if (std::ranges::max(widths) > limits::columns) {
        file_.fail(fmt::format("a row is past the limit of {} columns", limits::columns));
      }
      return commonest(widths);
    };
    width_ = commonest_of([&](std::string_view line) { return cells_of(line).size(); });
    for (const std::string_view separator : {",", ";"}) {
      if (width_ > 1) return;
      width_ = commonest_of([&](std::string_view line) { return split_at(line, separator[0]).size(); });
      if (width_ > 1) separator_ = separator;
    }
  }

  Views cells_of(std::string_view line) const {
    Views cells;
    split_row(line, cells);
    return cells;
  }

  /// Returns the row's separator. Reuses `cells`, since allocating for each row would dominate the time.
  std::string_view split_row(std::string_view line, Views& cells) const {
    if (separator_ == "\t" && trim(line).find('\t') == std::string_view::npos && !line.starts_with('\t')) {
      cells = split_words(line);
      return width_ > 1 ? " " : separator_;
    }
    cells = split_at(line, separator_[0], std::move(cells));
    if (separator_ != "\t" && cells.size() > width_) {  // the token holds the separator
      const auto last_of_token = cells.end() - static_cast<std::ptrdiff_t>(width_);
      *last_of_token = {cells.front().data(), last_of_token->data() + last_of_token->size()};
      cells.erase(cells.begin(), last_of_token);
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return separator_;
  }

  /// Between commas or semicolons, a cell may be quoted as in CSV. Between tabs, only if all are.
  std::string text_of(std::string_view cell) const { return is_quoted_ ? unquoted(cell) : std::string(cell); }

  void find_header(std::vector<Views>& rows) {
    if (rows.empty()) return;
    const Views& first = rows.front();
    // "word POS" could be a token and its tag, but then that tag would come again.
    const bool recurs =
        std::ranges::count(rows, first.back(), [](const Views& row) { return row.back(); }) > 1;
    const bool named =
        std::ranges::any_of(first, is_word_name) && std::ranges::any_of(first, is_tag_name) && !recurs;
    if (!file_.options.header.value_or(named)) return;
    for (const std::string_view name : first) names_.emplace_back(name);
    std::size_t ahead = 0;
    while (cells_of(file_.peek(ahead)->text) != first) ++ahead;
    header_line_ = file_.peek(ahead)->number;
    rows.erase(rows.begin());
  }

  void choose_columns(const std::vector<Views>& rows) {
    names_.resize(width_);
    const auto most = [&](auto holds) {
      return 10 * std::ranges::count_if(rows, holds) > 9 * std::ssize(rows);
    };
    is_numbered_ = width_ > 2 && most([](const Views& row) { return whole_number(row[0]) || row[0] == "#"; });
    const ReadOptions& options = file_.options;
    if (!options.text_column.empty()) {
      token_ = given_column(file_, names_, options.text_column, "text");
      file_.summary.column_names.text = column_name(names_, token_, true);
    } else if (const auto found = column_named(names_, options.usual_columns.text)) {
      token_ = *found;
    } else if (const auto named = std::ranges::find_if(names_, is_word_name); named != names_.end()) {
      token_ = named - names_.begin();
    } else if (is_numbered_ || has_tags_first(rows)) {
      token_ = 1;
    }
    file_.summary.columns = fmt::format("words in column {}", token_ + 1);
    tag_ = token_;
    if (file_.goal == Goal::records) return;

    std::vector<Views> tags(width_);
    for (const Views& row : rows) {
      if (is_numbered_ && row[0] == "#") continue;
      for (std::size_t i = token_ + 1 < width_ ? token_ + 1 : 0; i < width_; ++i) {
        if (i != token_) tags[i].push_back(row[i]);
      }
    }
    tag_ = rows.empty() ? width_ - 1 : choose_tag_column(file_, names_, tags, "tag tags label labels");
    if (tag_ == token_)
      file_.fail(fmt::format("column {} cannot hold both the words and the tags", tag_ + 1));
    file_.summary.columns += fmt::format(", tags in column {} of {}", tag_ + 1, width_);
    if (options.tag_column.empty() && options.text_column.empty() &&
        variety(rows, tag_) > 20 + 3 * variety(rows, token_)) {
      file_.fail(
          fmt::format("column {} varies too much to hold the tags; say where the words and tags are with "
                      "--text-column and --tag-column (whole texts are for a classifier)",
                      tag_ + 1));
    }
  }

  bool has_tags_first(const std::vector<Views>& rows) const {
    return width_ == 2 && are_span_tags(column_of(rows, 0)) && !are_span_tags(column_of(rows, 1)) &&
           variety(rows, 0) < variety(rows, 1);
  }

  static std::size_t variety(const std::vector<Views>& rows, std::size_t column) {
    return Profile(column_of(rows, column)).distinct;
  }

  /// "#win" and "#" are tokens when they have a row's columns, unless rows start with a number.
  bool is_comment(std::string_view line, std::size_t cells) const {
    if (!line.starts_with('#')) return false;
    if (is_numbered_) return true;
    if (trim(line).find('\t') != std::string_view::npos) return false;
    if (line.find(" = ") != std::string_view::npos) return true;
    return line.starts_with("# ") && cells != width_;
  }

  std::vector<Slot> read_sentence(const Views& lines, Entry& entry) const override {
    std::vector<Slot> slots;
    slots.reserve(lines.size());
    Views cells;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::size_t line = entry.line + i;
      const std::string_view separator = split_row(lines[i], cells);
      if (line <= header_line_ || lines[i].starts_with(document_start)) {
        pass_over(line <= header_line_ ? "the header" : "a -DOCSTART- line", line);
      } else if (slots.empty() && is_comment(lines[i], cells.size())) {
        read_comment(lines[i], entry);
        pass_over("a comment", line);
      } else {
        check(cells, line);
        entry.tokens.push_back(text_of(cells[token_]));
        entry.tags.push_back(text_of(cells[tag_]));
        slots.push_back({.old = cells.back().substr(cells.back().size()), .separator = separator});
      }
    }
    return slots;
  }

  void check(const Views& cells, std::size_t line) const {
    if (cells.size() != width_) {
      file_.reject(line, "the wrong number of columns",
                   fmt::format("the row has {}, but most have {}", counted(cells.size(), "column"), width_));
    }
    if (cells[token_].empty()) file_.reject(line, "an empty cell", "the token is empty");
    if (file_.goal == Goal::tags && cells[tag_].empty())
      file_.reject(line, "an empty cell", "the tag is empty");
  }

  void pass_over(const char* what, std::size_t line) const {
    if (file_.goal == Goal::tags) count_skipped(file_.summary, what, line);  // records keep these lines
  }

  std::size_t width_ = 2;
  bool is_quoted_ = false;
  bool is_numbered_ = false;
  std::size_t token_ = 0;
  std::size_t tag_ = 1;
  std::size_t header_line_ = 0;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<FormatReader> conll_reader(OpenFile& file) {
  return std::make_unique<ConllReader>(file);
}

}  // namespace heed::datasets::files
