#include <algorithm>
#include <cmath>
#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/guess/decimals.hpp>
#include <heed/datasets/detail/guess/labels.hpp>
#include <heed/datasets/detail/guess/numeric_layout.hpp>
#include <heed/datasets/numeric_table.hpp>
#include <limits>
#include <unordered_set>

namespace heed::datasets {
namespace files {
namespace {

class NumericReader {
 public:
  NumericReader(const std::string& path, const NumericTableOptions& options)
      : options_(options),
        input_(path, {.encoding = options.encoding}, Goal::labels),
        layout_(lay_out_numbers(input_, options)) {}

  NumericTable read() {
    while (const Line* line = input_.peek()) {
      line_ = line->number;
      const Row row = peek_numeric_row(input_, 0, layout_.delimiter);
      input_.drop(row.lines);
      if (!row.fault.empty()) input_.fail(line_ + row.lines - 1, row.fault);
      if (const char* reason = add(row)) count_skipped(input_.summary, reason, line_);
    }
    NumericTable table;
    for (const std::size_t column : layout_.columns) {
      const bool named = !layout_.header.empty() && !layout_.header[column].empty();
      table.names.push_back(named ? layout_.header[column] : std::to_string(column + 1));
    }
    for (std::size_t i = 0; i < layout_.columns.size(); ++i) settle_missing(i);
    table.values = Tensor({static_cast<Index>(input_.summary.examples), std::ssize(table.names)}, values_);
    describe();
    table.summary = input_.report();
    return table;
  }

 private:
  /// Returns why the row was left out, or null.
  const char* add(const Row& row) {
    if (row.filled() == 0) return empty_row;
    if (std::ranges::equal(std::span(row.cells).first(row.filled()), layout_.header))
      return "the header again";
    if (is_total_at_foot(input_, row, layout_.delimiter)) return total_row;
    if (row.cells.size() < layout_.width || row.filled() > layout_.width) {
      input_.fail(line_,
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
    ++input_.summary.examples;
    return nullptr;
  }

  /// NaN for a missing cell.
  float value_of(const std::string& cell, std::size_t column) {
    const auto refuse = [&](std::string_view cause) {
      input_.fail(line_, fmt::format("{}: {} {}", column_words(column), shown(cell), cause));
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
      input_.summary.notes.push_back(
          fmt::format("points separate thousands, as in {} at line {}", shown(cell), line_));
    }
    if (std::abs(*value) > std::numeric_limits<float>::max()) refuse("is too large for a float");
    return static_cast<float>(*value) + 0.0F;  // −0 becomes 0, so that equal rows have equal bytes
  }

  /// Reports the missing cells of the i-th column read, and fills them if that was asked.
  void settle_missing(std::size_t i) {
    const std::size_t stride = layout_.columns.size();
    double sum = 0;
    std::size_t present = 0;
    for (std::size_t at = i; at < values_.size(); at += stride) {
      if (std::isnan(values_[at])) continue;
      sum += values_[at];
      ++present;
    }
    if (present == input_.summary.examples) return;
    const std::string column = column_words(layout_.columns[i]);
    std::string outcome = "left as NaN";
    if (options_.missing == MissingCells::mean) {
      if (present == 0) input_.fail(fmt::format("{} holds no number, so it has no mean", column));
      const auto mean = static_cast<float>(sum / static_cast<double>(present));
      for (std::size_t at = i; at < values_.size(); at += stride) {
        if (std::isnan(values_[at])) values_[at] = mean;
      }
      outcome = fmt::format("given the mean, {:g}", mean);
    }
    input_.summary.notes.push_back(fmt::format(
        "{}: {} {}", column, counted(input_.summary.examples - present, "missing cell"), outcome));
  }

  std::string column_words(std::size_t column) const {
    return fmt::format("column {}{}", column + 1,
                       layout_.header.empty() ? "" : " " + shown(layout_.header[column]));
  }

  void describe() {
    input_.summary.format = layout_.delimiter == '\t' ? Format::tsv : Format::csv;
    input_.summary.columns =
        fmt::format("{} between {}s, {}{}", counted(layout_.width, "column"),
                    delimiter_name(layout_.delimiter), layout_.header.empty() ? "no header" : "a header",
                    layout_.decimal_mark == ',' ? ", decimal commas" : "");
  }

  const NumericTableOptions& options_;
  OpenFile input_;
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
  } catch (const files::Malformed& fault) {  // its own advice is about flags that this reader lacks
    throw Error("{}:{}: the line is {}; save the file as UTF-8, or set the option `encoding`", path,
                fault.line, fault.kind);
  } catch (const std::bad_alloc&) {
    throw Error("{}: there is not enough memory to hold its rows", path);
  }
}

}  // namespace heed::datasets
