#include <algorithm>
#include <functional>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/detail/guess/decimals.hpp>
#include <heed/datasets/detail/guess/labels.hpp>
#include <heed/datasets/detail/guess/numeric_layout.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <numeric>

namespace heed::datasets::files {
namespace {

bool is_word_cell(std::string_view cell) {
  return !is_number_cell(cell) && !means_missing(cell);
}

/// The first rows that are not empty.
std::vector<Row> first_rows(OpenFile& input, char delimiter) {
  std::vector<Row> rows;
  for (std::size_t ahead = 0, lines = input.look_ahead(); ahead < lines;) {
    Row row = peek_numeric_row(input, ahead, delimiter);
    ahead += row.lines;
    if (row.filled() > 0) rows.push_back(std::move(row));
  }
  return rows;
}

/// Commas and spaces come last, because they also stand inside numbers.
char find_delimiter(OpenFile& input, char decimal_mark) {
  for (const char delimiter : {'\t', ';', ',', ' '}) {
    if (delimiter == decimal_mark) continue;
    const std::vector<Row> rows = first_rows(input, delimiter);
    const auto split = std::ranges::count_if(rows, [](const Row& row) { return row.cells.size() > 1; });
    if (2 * split > std::ssize(rows)) return delimiter;
  }
  return ';';  // one column
}

/// That of most rows, less the columns at the end that are empty throughout.
std::size_t usual_width(std::span<const Row> rows) {
  std::vector<std::size_t> widths;  // last row first: in a tie, a title should lose
  for (const Row& row : rows) widths.insert(widths.begin(), row.cells.size());
  const std::size_t usual = commonest(widths);
  std::size_t filled = 0;
  for (const Row& row : rows) filled = std::max(filled, std::min(row.filled(), usual));
  return filled;
}

bool names_the_columns(const OpenFile& input, const NumericTableOptions& options, std::span<const Row> rows) {
  if (options.header) return *options.header;
  if (std::ranges::any_of(options.columns, std::not_fn(whole_number))) return true;
  const Cells& first = rows.front().cells;
  if (std::ranges::none_of(first, is_number_cell)) return std::ranges::any_of(first, is_word_cell);
  for (std::size_t i = 0; rows.size() > 1 && i < std::min(first.size(), rows[1].cells.size()); ++i) {
    if (is_word_cell(first[i]) && is_number_cell(rows[1].cells[i])) {
      input.fail(
          fmt::format("the first row, {}, may be a header or an example; say which with the option `header`",
                      shown(join(first, ", "))));
    }
  }
  return false;
}

/// Consumes the next row that is not empty.
std::size_t take_filled_row(OpenFile& input, char delimiter) {
  while (true) {
    const std::size_t line = input.peek()->number;
    const Row row = peek_numeric_row(input, 0, delimiter);
    input.drop(row.lines);
    if (!row.fault.empty()) input.fail(line + row.lines - 1, row.fault);
    if (row.filled() > 0) return line;
  }
}

std::size_t column_position(const OpenFile& input, const NumericLayout& layout, const std::string& column) {
  const Indices named =
      columns_where(layout.header, [&](auto i) { return fold(layout.header[i]) == fold(column); });
  if (named.size() > 1)
    input.fail(fmt::format("has {} columns named {}; give a number", named.size(), shown(column)));
  if (const std::size_t at = named.empty() ? whole_number(column).value_or(0) - 1 : named[0];
      at < layout.width)
    return at;
  input.fail(fmt::format("has no column {}; give a number from 1 to {}{}{}", shown(column), layout.width,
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

}  // namespace

Row peek_numeric_row(OpenFile& input, std::size_t ahead, char delimiter) {
  if (delimiter != ' ') return peek_row(input, ahead, {.delimiter = delimiter});
  const Views words = split_words(input.peek(ahead)->text);
  if (words.size() > limits::columns) {
    return {.fault = fmt::format("the row is past the limit of {} columns", limits::columns)};
  }
  return {.cells = {words.begin(), words.end()}};
}

NumericLayout lay_out_numbers(OpenFile& input, const NumericTableOptions& options) {
  while (input.peek() != nullptr && is_blank(input.peek()->text)) input.drop(1);
  NumericLayout layout{.delimiter = options.delimiter, .decimal_mark = options.decimal_mark};
  if (layout.delimiter == 0) layout.delimiter = find_delimiter(input, options.decimal_mark);
  const std::vector<Row> sample = first_rows(input, layout.delimiter);
  if (sample.empty()) input.fail("holds no table");
  std::span<const Row> rows = sample;
  layout.width = usual_width(rows);

  // A title counts as one only above a header: "x" above "1,5" and "2,5" is not to be read as two columns.
  std::size_t titles = 0;
  const auto is_title = [](const Row& row) { return row.filled() == 1 && is_word_cell(row.cells[0]); };
  while (layout.width > 1 && titles + 1 < rows.size() && is_title(rows[titles])) ++titles;
  if (names_the_columns(input, options, rows.subspan(titles))) {
    for (std::size_t i = 0; i < titles; ++i) {
      count_skipped(input.summary, "above the table", take_filled_row(input, layout.delimiter));
    }
    take_filled_row(input, layout.delimiter);
    layout.header = rows[titles].cells;
    layout.width = std::max(rows[titles].filled(), std::min(layout.width, layout.header.size()));
    layout.header.resize(layout.width);
    rows = rows.subspan(titles + 1);
  }

  for (const std::string& column : options.columns)
    layout.columns.push_back(column_position(input, layout, column));
  if (options.columns.empty()) {
    layout.columns.resize(layout.width);
    std::iota(layout.columns.begin(), layout.columns.end(), 0);
  }
  if (layout.decimal_mark == 0) layout.decimal_mark = first_decimal_mark(rows, layout.columns);
  return layout;
}

}  // namespace heed::datasets::files
