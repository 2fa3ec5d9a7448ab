#include <heed/datasets/detail/guess/labels.hpp>
#include <heed/datasets/detail/guess/layout.hpp>
#include <ranges>

namespace heed::datasets::files {
namespace {

constexpr std::size_t most_title_rows = 30;
constexpr std::size_t most_spare_columns = 32;  // short rows are padded to them

/// A program that uses quoting never leaves a quotation mark in an unquoted cell.
bool uses_quotes(const std::vector<Row>& rows) {
  std::size_t quoted = 0;
  std::size_t bare = 0;
  for (const Row& row : rows) {
    quoted += row.quoted_cells;
    bare += row.cells_with_bare_quotes;
  }
  return bare == 0 || quoted > bare;
}

/// Whether one of the row's cells comes again below it, as a label would and a name would not.
bool recurs_below(const std::vector<Row>& rows, std::size_t row) {
  const Cells& cells = rows[row].cells;
  return std::any_of(rows.begin() + static_cast<std::ptrdiff_t>(row) + 1, rows.end(), [&](const Row& other) {
    if (other.cells.size() != cells.size() || other.cells == cells) return false;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!cells[i].empty() && cells[i] == other.cells[i] && !is_word_name(cells[i])) return true;
    }
    return false;
  });
}

std::optional<std::size_t> find_named_header(const OpenFile& file, const TableSample& sample) {
  const ReadOptions& options = file.options;
  if (options.header == false) return std::nullopt;
  const bool tagged = file.goal == Goal::tags || options.keep_words;
  const auto has = [&](std::size_t row, const std::string& given, const std::string& default_name,
                       auto is_known) {
    const bool is_given = !given.empty() && !whole_number(given);
    const std::string wanted = fold(is_given ? given : default_name);
    return std::ranges::any_of(
        sample.rows[row].cells | std::views::take(most_named_columns), [&](auto& cell) {
          return (!is_given && is_known(cell)) ||
                 (!cell.empty() && cell.size() <= 4 * wanted.size() && fold(cell) == wanted);
        });
  };
  const auto names_text = [&](std::string_view cell) {
    return is_text_name(cell) || (tagged && is_word_name(cell));
  };
  std::optional<std::size_t> half_named;
  bool in_data = false;
  for (std::size_t row = 0; row < std::min(sample.rows.size(), most_title_rows); ++row) {
    const Row& candidate = sample.rows[row];
    const bool text = has(row, options.text_column, options.usual_columns.text, names_text);
    const bool label = tagged ? has(row, options.tag_column, options.usual_columns.tag, is_tag_name)
                              : has(row, options.label_column, options.usual_columns.label, is_label_name);
    const bool recurs = recurs_below(sample.rows, row);
    if (text && label && candidate.filled() > 1 && !recurs) return row;
    // A single known name counts only in the first full row, and if all its cells could be names.
    if (in_data || candidate.filled() < std::min<std::size_t>(sample.width, 2)) continue;
    const bool all_names = std::ranges::all_of(candidate.cells, [](const std::string& cell) {
      return cell.size() <= 40 && std::ranges::count(cell, ' ') <= 3 && !number(cell);
    });
    in_data = candidate.cells.size() == sample.width || candidate.filled() == sample.width;
    if (in_data && (text || label) && !recurs && all_names) half_named = row;
  }
  return half_named;
}

TableSample sample_with(OpenFile& file, char delimiter) {
  TableSample sample = first_rows(file, {.delimiter = delimiter});
  if ((delimiter == '\t' || delimiter == '|') && !uses_quotes(sample.rows))
    sample = first_rows(file, {.delimiter = delimiter, .quotes = false});
  if (sample.rows.empty()) return sample;

  sample.width = commonest_width(sample.rows);
  sample.header = find_named_header(file, sample);
  const std::size_t cells = sample.header ? sample.rows[*sample.header].cells.size() : sample.width;
  sample.width = 1;  // columns that are empty in every row do not count
  for (std::size_t i = sample.header.value_or(0); i < sample.rows.size(); ++i) {
    if (sample.rows[i].cells.size() == cells) sample.width = std::max(sample.width, sample.rows[i].filled());
  }

  if (sample.header)
    sample.width = std::min(sample.width, sample.rows[*sample.header].filled() + most_spare_columns);

  const std::size_t first = sample.header.value_or(0);
  const std::vector<Cells> rows = sample.regular_rows(first);
  sample.regularity = static_cast<double>(rows.size()) / static_cast<double>(sample.rows.size() - first);
  for (std::size_t i = delimiter == '@' ? 1 : 0; i < sample.width && !sample.has_short_labels; ++i) {
    const Profile column(rows, i);
    if (!column.label_like() || (!column.numeric() && column.distinct == column.count)) continue;
    sample.has_labels = true;
    sample.has_short_labels = !column.wordy();
  }
  return sample;
}

double table_score(const TableSample& sample) {
  // Texts are full of commas, but seldom hold a tab.
  const double weight = sample.dialect.delimiter == '\t' ? 2 : 1;
  const bool is_rare = sample.dialect.delimiter == '|' || sample.dialect.delimiter == '@';
  if (sample.width == 1) return is_rare ? 0 : (sample.header ? 1 : 0) + (sample.regularity / 10);
  const double labels = sample.has_short_labels ? 0.5 : sample.has_labels ? 0.4 : 0;
  const double fit = sample.regularity * (weight + labels);
  if (sample.header) return 3 + fit;
  // A rare delimiter counts only if it gives a column of labels, and it loses a tie.
  return !is_rare ? fit : sample.has_labels ? 0.95 * fit : 0;
}

/// Whether the first of `rows` is a header although we know none of its names.
bool starts_with_header(const OpenFile& file, std::span<const Cells> rows, std::size_t width) {
  if (rows.size() < 2) return false;
  const Cells& first = rows.front();
  const auto below = rows.subspan(1);
  bool counts_from_zero = width > 1;  // as pandas names columns that have no name
  bool word_above_numbers = false;
  bool unseen_above_labels = false;
  bool short_above_long = false;
  for (std::size_t i = 0, position = 0; i < width; ++i) {
    const std::string& cell = first[i];
    if (cell.empty()) continue;
    if (cell.size() > 40 || std::ranges::count(cell, ' ') > 3) return false;
    counts_from_zero = counts_from_zero && whole_number(cell) == position++;
    const Profile column(below, i);
    const std::string key = label_key(cell);
    const bool recurs = std::ranges::any_of(
        below, [&](const Cells& row) { return row[i].size() <= 80 && label_key(row[i]) == key; });
    const bool is_closed_set = 20 * column.singles <= column.count &&
                               (column.count >= 20 || (column.count >= 4 && column.distinct > 1));
    word_above_numbers = word_above_numbers || (column.numeric() && !number(cell));
    unseen_above_labels =
        unseen_above_labels || (is_closed_set && column.label_like() && !recurs && !number(cell));
    short_above_long = short_above_long ||
                       ((!column.label_like() || (column.wordy() && cell.find(' ') == std::string::npos)) &&
                        3 * cell.size() * column.count < 2 * column.bytes);
  }
  if (counts_from_zero && !first[width - 1].empty() && first[width - 1] != "0") return true;
  if (word_above_numbers) return true;
  if (unseen_above_labels && !short_above_long) {
    file.fail(fmt::format(
        "the first row, {}, may be a header or an example; say which with --header or --no-header",
        shown(join(first, ", "))));
  }
  return unseen_above_labels;
}

}  // namespace

std::vector<Cells> TableSample::regular_rows(std::size_t first) const {
  const std::size_t least = header ? rows[*header].filled() : width;
  std::vector<Cells> regular;
  for (std::size_t i = first; i < rows.size(); ++i) {
    if (rows[i].cells.size() >= least && rows[i].filled() <= width)
      regular.emplace_back(rows[i].cells).resize(width);
  }
  return regular;
}

TableSample first_rows(OpenFile& file, Dialect dialect) {
  TableSample sample{.dialect = dialect};
  for (std::size_t ahead = 0, lines = file.look_ahead(); ahead < lines;) {
    Row row = peek_row(file, ahead, dialect);
    const std::size_t start = std::exchange(ahead, ahead + row.lines);
    if (row.filled() == 0) continue;
    sample.rows.push_back(std::move(row));
    sample.starts.push_back(start);
  }
  return sample;
}

std::size_t commonest_width(std::span<const Row> rows) {
  std::vector<std::size_t> widths;  // last row first, so that a title line loses a tie
  for (const Row& row : rows) widths.insert(widths.begin(), row.cells.size());
  return commonest(widths);
}

TableSample sample_table(OpenFile& file, std::string_view delimiters) {
  const Views lines = file.sample();
  std::optional<TableSample> best;
  for (const char delimiter : file.is_workbook() ? "," : delimiters) {
    const auto has_it = [&](std::string_view line) { return line.find(delimiter) != std::string_view::npos; };
    if (best && best->header && best->width > 1 && best->regularity == 1) break;
    if (best && table_score(*best) > 1.1 && std::ranges::none_of(lines, has_it))
      continue;  // it would give just one column
    TableSample sample = sample_with(file, delimiter);
    if (!best || table_score(sample) > table_score(*best)) best = std::move(sample);
  }
  return std::move(best).value_or(TableSample());
}

TableLayout lay_out(OpenFile& file, const TableSample& sample) {
  TableLayout layout{.dialect = sample.dialect, .width = sample.width, .least_width = sample.width};
  if (sample.rows.empty()) return layout;

  std::size_t first = sample.header.value_or(0);
  const auto is_title = [&](const Row& row) {
    return row.fault.empty() && (row.filled() == 1 || row.cells[0].starts_with("sep="));
  };
  if (!sample.header && sample.width > 1) {
    while (first + 1 < std::min(sample.rows.size(), most_title_rows) && is_title(sample.rows[first])) ++first;
  }
  std::vector<Cells>& rows = layout.rows;
  rows = sample.regular_rows(first);
  Cells first_row = sample.rows[first].cells;
  first_row.resize(layout.width);
  const bool first_fits = !rows.empty() && rows.front() == first_row;
  bool has_header = sample.header.has_value() || file.options.header == true;
  if (!has_header && !file.options.header && first_fits) {
    const auto by_name = [](const std::string& column) {
      return column.find_first_not_of("0123456789,-") != std::string::npos;
    };
    has_header = by_name(file.options.text_column) || by_name(file.options.label_column) ||
                 by_name(file.options.pair_column) || starts_with_header(file, rows, layout.width);
    if (has_header) {
      file.summary.notes.push_back(
          fmt::format("took the row {} for a header; --no-header keeps it as an example",
                      shown(join(rows.front(), ", "))));
    }
  }
  if (has_header) {
    layout.header = sample.rows[first].cells;
    const std::size_t named = std::min(layout.width, sample.rows[first].filled());
    if (layout.width - named <= most_spare_columns) layout.least_width = named;
    std::erase(rows, first_row);
  }
  // Without a header, a seeming title may be a row that lacks a cell, and records must not lose a row.
  layout.title_lines = has_header || file.goal != Goal::records ? sample.starts[first] : 0;
  return layout;
}

}  // namespace heed::datasets::files
