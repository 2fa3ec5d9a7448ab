#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/guess/labels.hpp>
#include <heed/datasets/detail/guess/layout.hpp>
#include <heed/datasets/pairs.hpp>
#include <heed/datasets/records.hpp>

namespace heed::datasets {
namespace files {
namespace {

constexpr const char* both_sides_empty = "nothing on either side";
constexpr const char* how_to_choose = "choose them with --text-column and --label-column";

/// An empty side is reported against the file that it came from.
void add_pair(std::vector<TextPair>& pairs, TextPair pair, OpenFile& sources, const OpenFile& targets,
              std::size_t line) {
  const auto is_empty = [](const std::string& side) {  // a no-break space alone is no text either
    return side.size() < 64 && fold(side).empty();
  };
  const bool no_source = is_empty(pair.source);
  const bool no_target = is_empty(pair.target);
  if (no_source && no_target) return count_skipped(sources.summary, both_sides_empty, line);
  if (no_source) sources.reject(line, "an empty source", "the source is empty, but its target is not");
  if (no_target) targets.reject(line, "an empty target", "the target is empty, but its source is not");
  pairs.push_back(std::move(pair));
}

bool names_a_side(std::string_view cell) {
  return cell.size() < 20 &&
         is_one_of(fold(cell),
                   "source target src tgt trg input output text translation source_text target_text en de fr "
                   "es it pt nl ru zh ja ko ar cs pl english german french spanish italian chinese japanese");
}

bool names_an_id(std::string_view cell) {
  if (cell.size() >= 40) return false;
  const std::string name = fold(cell);
  return name.empty() || name.ends_with("_id") || is_one_of(name, "id idx index");
}

/// "id" is also the code of Indonesian.
bool looks_like_pair_header(const Cells& cells) {
  const auto sides = std::ranges::count_if(cells, names_a_side);
  const bool has_id = std::ranges::any_of(
      cells, [](const std::string& cell) { return cell.size() == 2 && fold(cell) == "id"; });
  return sides >= 2 || (has_id && (sides == 1 || cells.size() > 2));
}

std::vector<std::string_view> filled_cells(std::span<const Row> rows, std::size_t column) {
  std::vector<std::string_view> cells;
  for (const Row& row : rows) {
    if (column < row.cells.size() && !row.cells[column].empty()) cells.emplace_back(row.cells[column]);
  }
  return cells;
}

bool holds_only_numbers(std::span<const Row> rows, std::size_t column) {
  const auto cells = filled_cells(rows, column);
  return !cells.empty() && std::ranges::all_of(cells, [](std::string_view cell) {
    return whole_number(trim(cell)).has_value();
  });
}

bool holds_no_spaces(std::span<const Row> rows, std::size_t column) {
  return std::ranges::all_of(filled_cells(rows, column), [](std::string_view cell) {
    return trim(cell).find(' ') == std::string_view::npos;
  });
}

class PairTable {
 public:
  explicit PairTable(OpenFile& file) : file_(file) {
    file.peek();
    const Format format = file.options.format;
    const auto is_named_csv = [](std::string_view path) { return format_by_extension(path) == Format::csv; };
    const bool is_csv = format == Format::csv || file.is_workbook() ||
                        (format == Format::automatic &&
                         (is_named_csv(file.summary.path) || is_named_csv(file.decoder().member())));
    if (!is_csv && format != Format::automatic && format != Format::tsv) {
      file.fail(fmt::format("pairs come as tsv, as csv or in two aligned files, not as {}",
                            detail::format_name(format)));
    }
    const TableSample sample = sample_table(file, is_csv ? ",;" : "\t");
    dialect_ = sample.dialect;
    file.summary.format = is_csv ? Format::csv : Format::tsv;
    if (sample.rows.empty()) return;

    std::vector<std::size_t> widths;
    widths.reserve(sample.rows.size());
    for (const Row& row : sample.rows) widths.push_back(std::max<std::size_t>(row.filled(), 2));
    std::ranges::sort(widths);  // so that a tie goes to the smaller width
    width_ = commonest(widths);
    if (std::ranges::all_of(sample.rows, [](const Row& row) { return row.cells.size() == 1; })) {
      file.fail(
          sample.starts.front() + 1,
          fmt::format("no {} parts a source from a target; if the targets are in another file, name it too "
                      "(in training, with --train-target, --dev-target or --test-target)",
                      is_csv ? "comma" : "tab"));
    }
    choose_sides(sample.rows);
  }

  std::vector<TextPair> read() {
    std::vector<TextPair> pairs;
    while (file_.peek() != nullptr) {
      try {
        read_row(pairs);
      } catch (const Malformed& fault) {
        file_.skip(fault);
      }
    }
    return pairs;
  }

 private:
  void choose_sides(std::span<const Row> rows) {
    const Cells& first = rows.front().cells;
    const ReadOptions& options = file_.options;
    const auto by_name = [](const std::string& column) { return !column.empty() && !whole_number(column); };
    header_is_next_ = options.header.value_or(
        by_name(options.text_column) || by_name(options.label_column) || looks_like_pair_header(first) ||
        (!options.usual_columns.text.empty() && std::ranges::count(first, options.usual_columns.text) > 0));
    const Cells names = header_is_next_ ? first : Cells();
    width_ = std::max(width_, names.size());
    Cells padded = names;
    padded.resize(width_);
    const auto given = [&](const std::string& column, const std::string& default_name) {
      const auto found = options.text_column.empty() && options.label_column.empty()
                             ? column_named(padded, default_name)
                             : std::nullopt;
      return found ? std::to_string(*found + 1) : column;
    };
    const auto source = find_side(given(options.text_column, options.usual_columns.text), names,
                                  "source src input source_text");
    const auto target = find_side(given(options.label_column, options.usual_columns.label), names,
                                  "target tgt trg output translation target_text");
    if (source && target) {
      source_ = *source;
      target_ = *target;
    } else if (header_is_next_) {
      const auto others = sides_by_header(names, rows.subspan(1), source ? source : target);
      source_ = source.value_or(others.front());
      target_ = target.value_or(others.back());
    } else {
      source_ = source.value_or(target == 0U ? 1 : 0);
      target_ = target.value_or(source_ == 1 ? 0 : 1);
      if (!source) refuse_numbers(rows, source_);
      if (!target) refuse_numbers(rows, target_);
    }
    if (source_ == target_) file_.fail("the source and the target cannot be the same column");
    const bool is_given = !options.text_column.empty() || !options.label_column.empty();
    file_.summary.column_names = {.text = column_name(padded, source_, is_given),
                                  .label = column_name(padded, target_, is_given)};
    file_.summary.columns = fmt::format(
        "{}, {}; source in column {}, target in column {}", counted(width_, "column"),
        header_is_next_ ? "the header " + shown(join(names, ", ")) : "no header", source_ + 1, target_ + 1);
  }

  /// The columns of both sides, or of the one that is not `taken`. They are the columns that hold no ids, or
  /// if there are too many of those, the ones whose names suggest a side.
  std::vector<std::size_t> sides_by_header(const Cells& names, std::span<const Row> rows,
                                           std::optional<std::size_t> taken) const {
    std::vector<std::size_t> left;
    std::vector<std::size_t> named;
    for (std::size_t i = 0; i < width_; ++i) {
      const std::string name = i < names.size() ? names[i] : "";
      const bool is_id =
          names_an_id(name) && (width_ > 2 ? holds_no_spaces(rows, i) : holds_only_numbers(rows, i));
      if (i == taken || is_id) continue;
      left.push_back(i);
      if (names_a_side(name)) named.push_back(i);
    }
    const std::size_t wanted = taken ? 1 : 2;
    if (left.size() == wanted) return left;
    if (named.size() == wanted) return named;
    file_.fail(fmt::format("the header {} does not tell the source and the target; {}",
                           shown(join(names, ", ")), how_to_choose));
  }

  /// A column of numbers may be ids. With only two columns it is accepted: the task may be to spell them out.
  void refuse_numbers(std::span<const Row> rows, std::size_t column) const {
    if (width_ == 2 || !holds_only_numbers(rows, column)) return;
    file_.fail(
        fmt::format("column {} holds only numbers, like ids, so the source and the target are unclear; {}",
                    column + 1, how_to_choose));
  }

  /// The column that was asked for, or else the first with one of the `known_names`.
  std::optional<std::size_t> find_side(const std::string& wanted, const Cells& names,
                                       std::string_view known_names) const {
    if (const auto number = whole_number(wanted); number && *number >= 1 && *number <= width_)
      return *number - 1;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (wanted.empty() ? is_one_of(fold(names[i]), known_names) : fold(names[i]) == fold(wanted)) return i;
    }
    if (wanted.empty()) return std::nullopt;
    file_.fail(fmt::format("there is no column {} among its {}", shown(wanted), width_));
  }

  void read_row(std::vector<TextPair>& pairs) {
    const std::size_t line = file_.peek()->number;
    Row row = peek_row(file_, 0, dialect_);
    const std::size_t filled = row.filled();
    const bool is_header = filled > 0 && std::exchange(header_is_next_, false);
    file_.drop(row.lines);
    if (is_header) return;
    if (!row.fault.empty()) file_.reject(line + row.lines - 1, "a malformed row", row.fault);
    if (filled > width_ || (filled > 0 && row.cells.size() <= std::max(source_, target_))) {
      file_.reject(line, "the wrong number of columns",
                   fmt::format("the row has {}, not {}, so its source and target cannot be told apart",
                               counted(row.cells.size(), "column"), width_));
    }
    row.cells.resize(width_);
    add_pair(pairs, {std::move(row.cells[source_]), std::move(row.cells[target_])}, file_, file_, line);
  }

  OpenFile& file_;
  Dialect dialect_;
  std::size_t width_ = 2;
  std::size_t source_ = 0;
  std::size_t target_ = 1;
  bool header_is_next_ = false;
};

/// The number of lines up to the last that is not blank. It reads the whole file into the look-ahead.
std::size_t lines_with_text(OpenFile& file) {
  std::size_t count = 0;
  for (std::size_t i = 0; file.peek(i) != nullptr; ++i) {
    if (!is_blank(file.peek(i)->text)) count = i + 1;
  }
  return count;
}

TextPair take_line_of_each(OpenFile& sources, OpenFile& targets) {
  TextPair pair;
  try {
    pair.source = trim(sources.take().text);
  } catch (const Malformed&) {
    targets.take();  // to stay in step
    throw;
  }
  pair.target = trim(targets.take().text);
  return pair;
}

/// Calls `add(pair, sources, targets, line)` for each line.
ReadSummary read_in_step(const std::string& source_path, const std::string& target_path,
                         const ReadOptions& options, std::string_view targets_are, const auto& add) {
  if (source_path == "-" && target_path == "-") throw Error("only one of two files can be standard input");
  OpenFile sources(source_path, options, Goal::labels);
  OpenFile targets(target_path, options, Goal::labels);
  sources.keep_line_numbers();
  targets.keep_line_numbers();
  // The lengths are compared first, because a missing line causes other, misleading errors.
  const std::size_t source_lines = lines_with_text(sources);
  const std::size_t target_lines = lines_with_text(targets);
  const std::size_t lines = std::max(source_lines, target_lines);
  if (lines > 0 && (sources.peek(lines - 1) == nullptr || targets.peek(lines - 1) == nullptr)) {
    throw Error("{} has {} but {} has {}: aligned files need a line each for every pair",
                sources.summary.path, counted(source_lines, "line"), targets.summary.path, target_lines);
  }
  for (std::size_t line = 1; line <= lines; ++line) {
    try {
      add(take_line_of_each(sources, targets), sources, targets, line);
    } catch (const Malformed& fault) {
      sources.skip(fault);
    }
  }
  sources.summary.format = Format::text;
  const ReadSummary other = targets.report();
  sources.summary.columns = fmt::format("{} in {} ({})", targets_are, printable(other.path), other.encoding);
  return sources.report();
}

/// The one column of each row, without the empty rows at the end.
Dataset<Record> read_column(const std::string& path, const ReadOptions& options) {
  RecordReader reader(path, options);
  Dataset<Record> rows;
  while (auto record = reader.next())
    rows.examples.push_back({.text = std::move(record->text), .line = record->line});
  while (!rows.examples.empty() && rows.examples.back().text.empty()) rows.examples.pop_back();
  rows.summary = reader.summary();
  return rows;
}

/// Adds a text and its label, or counts them as skipped if one is empty.
void add_labelled(std::vector<TextExample>& examples, TextPair pair, ReadSummary& summary, std::size_t line) {
  if (pair.source.empty() || pair.target.empty())
    return count_skipped(summary, pair.source.empty() ? "no text" : "no label", line);
  examples.push_back({.text = std::move(pair.source), .labels = {std::move(pair.target)}, .line = line});
}

Dataset<TextExample> read_two_tables(const std::string& text_path, const std::string& label_path,
                                     const ReadOptions& options) {
  ReadOptions of_labels = options;
  of_labels.text_column = options.label_column;
  of_labels.usual_columns = {.text = "label"};
  auto [texts, summary] = read_column(text_path, options);
  auto [labels, other] = read_column(label_path, of_labels);
  if (texts.size() != labels.size()) {
    throw Error("{} has {} but {} has {}: aligned files need a row each for every pair", summary.path,
                counted(texts.size(), "row"), other.path, labels.size());
  }
  summary.columns +=
      fmt::format("{}labels in {}", summary.columns.empty() ? "" : ", ", printable(other.path));
  std::vector<TextExample> examples;
  for (std::size_t i = 0; i < texts.size(); ++i)
    add_labelled(examples, {std::move(texts[i].text), std::move(labels[i].text)}, summary, texts[i].line);
  return {std::move(examples), std::move(summary)};
}

Dataset<TextExample> read_two_files(const std::string& text_path, const std::string& label_path,
                                    const ReadOptions& options) {
  if (format_by_extension(text_path) != Format::text || format_by_extension(label_path) != Format::text)
    return read_two_tables(text_path, label_path, options);
  Dataset<TextExample> data;
  const auto add = [&](TextPair pair, OpenFile& texts, const OpenFile& /*labels*/, std::size_t line) {
    add_labelled(data.examples, std::move(pair), texts.summary, line);
  };
  data.summary = read_in_step(text_path, label_path, options, "labels", add);
  return data;
}

}  // namespace
}  // namespace files

Dataset<TextPair> read_pairs(const std::string& path, const ReadOptions& options) {
  files::OpenFile file(path, options, files::Goal::labels);
  std::vector<TextPair> pairs = files::PairTable(file).read();
  file.summary.examples = pairs.size();
  return {.examples = std::move(pairs), .summary = file.report()};
}

Dataset<TextPair> read_aligned(const std::string& source_path, const std::string& target_path,
                               const ReadOptions& options) {
  std::vector<TextPair> pairs;
  ReadSummary summary = files::read_in_step(source_path, target_path, options, "targets",
                                            std::bind_front(files::add_pair, std::ref(pairs)));
  summary.examples = pairs.size();
  return {.examples = std::move(pairs), .summary = std::move(summary)};
}

Dataset<TextExample> read_texts(const std::string& text_path, const std::string& answer_path, Target target,
                                const ReadOptions& options) {
  if (target == Target::labels || files::wants_pairs(options))
    throw Error("{}: pairs and several labels must lie in one file with their texts", answer_path);
  Dataset<TextExample> data = files::read_two_files(text_path, answer_path, options);
  files::resolve_answers(data, target, options);
  return data;
}

}  // namespace heed::datasets
