#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/guess/layout.hpp>

namespace heed::datasets::files {
namespace {

/// A majority of the lines decides, so that a few damaged lines do not change the detected format.
bool most(const Views& lines, auto holds) {
  return !lines.empty() && 2 * std::ranges::count_if(lines, holds) >= std::ssize(lines);
}

bool is_json_line(std::string_view line) {
  line = trim(line);
  const bool is_array = line.starts_with('[') && (line.ends_with(']') || line.ends_with("],"));
  if (is_array && trim(line.substr(1)).find_first_of("\"[") == 0)
    return parse_value(line.substr(0, line.rfind(']') + 1)).fault.empty();
  if (line.starts_with('[')) line = trim(line.substr(1));
  return line.starts_with('{') &&
         (trim(line.substr(1)).starts_with('"') || (line.starts_with("{'") && line.ends_with('}')));
}

bool is_tree_line(std::string_view line) {
  line = trim(line);
  return line.starts_with('(') && line.ends_with(')') && whole_number(split_first_word(line.substr(1)).first);
}

bool is_fasttext_line(std::string_view written) {
  const std::string text = unquoted(trim(written));
  const std::string_view line = text;
  const std::size_t at = line.find(fasttext_prefix);
  if (at == std::string_view::npos || (at > 0 && !is_blank(line.substr(at - 1, 1)))) return false;
  return split_first_word(line.substr(at)).first.find_first_of(",;") ==
         std::string_view::npos;  // or it is CSV
}

bool is_conllu_line(std::string_view line) {
  const bool tabs = line.find('\t') != std::string_view::npos;
  const Views cells = tabs ? split_at(trim(line), '\t') : split_words(line);
  if (cells.empty() || !whole_number(cells[0].substr(0, cells[0].find_first_of("-.")))) return false;
  return cells.size() >= 8 && cells.size() <= 11 && std::ranges::count(cells, "_") > (tabs ? 0 : 1);
}

bool is_word_tag_line(std::string_view line) {
  const Views words = split_words(line);
  const auto tagged =
      std::ranges::count_if(words, [](auto word) { return word.find('/', 1) < word.size() - 1; });
  return 2 * tagged > std::ssize(words);
}

bool is_bio_line(std::string_view line) {
  const Views words = split_words(line);
  if (words.size() < 2 || words.size() > 4) return false;
  return words.back() == "O" || words.back().starts_with("B-") || words.back().starts_with("I-");
}

/// Plain sentences also start with recurring words, but with many more that occur only once. A line or two
/// could be anything, so they count only if nothing else `competes`.
bool starts_with_labels(const Views& lines, bool competes) {
  Views labels;
  for (const std::string_view line : lines) {
    const auto [label, text] = split_first_word(line);
    if (!text.empty() && label.find_first_of(",;\"") == std::string_view::npos) labels.push_back(label);
  }
  if (5 * labels.size() < 4 * lines.size()) return false;
  const Profile profile(labels);
  if (profile.numeric()) return profile.distinct <= std::max<std::size_t>(10, profile.count / 2);
  return profile.singles <= 2 + profile.count / 50 && !(competes && profile.singles == profile.count);
}

/// Words and tags under a plain header, or under none, are CoNLL columns, whose rules for quotes are looser.
bool is_tagged_table(OpenFile& file, const TableSample& table) {
  if (table.width < 2 || table.regularity < 0.5) return false;
  Cells names = table.header ? table.rows[*table.header].cells : Cells();
  names.resize(table.width);
  std::vector<Values> rows = values_of(table.regular_rows(table.header ? *table.header + 1 : 0));
  const TaggedShape shape = find_tagged_shape(file, names, rows);
  const auto is_named = [&](auto is_name) { return std::ranges::any_of(names, is_name); };
  if (shape.kind == TaggedShape::Kind::none)
    return is_named(is_text_name) || is_named(is_word_name);  // the table reader gives the better error
  if (shape.kind != TaggedShape::Kind::word_rows) return true;
  const Views lines = file.sample();
  if (std::ranges::any_of(lines, [](std::string_view line) { return line.starts_with("# "); }) &&
      table.regularity < 1)
    return false;
  // Without a header, blank lines mean CoNLL columns: the column of ids may number documents.
  const auto first =
      std::ranges::find_if(table.rows, [](const Row& row) { return row.filled() > 1; }) - table.rows.begin();
  const bool has_blank_lines = table.starts.back() - table.starts[first] >= table.rows.size() - first;
  if (!shape.sentence_id_columns.empty()) return table.header || !has_blank_lines;
  if (!table.header || !is_named(is_word_name) || !is_named(is_tag_name)) return false;
  return *table.header > 0 || table.rows.front().quoted_cells > 0 ||
         (table.dialect.delimiter != '\t' && table.regularity == 1);
}

Format detect_tagged(OpenFile& file, const Views& lines) {
  if (most(lines, is_word_tag_line)) return Format::word_tag;
  if (const TableSample table = sample_table(file, ",;\t|"); is_tagged_table(file, table))
    return table.dialect.delimiter == '\t' ? Format::tsv : Format::csv;
  const auto holds_phrase = [](std::string_view line) {
    const bool tabs = trim(line).find('\t') != std::string_view::npos;
    if (!tabs) return split_words(line).size() > 6;
    return std::ranges::any_of(split_at(line, '\t'),
                               [](auto cell) { return std::ranges::count(cell, ' ') > 1; });
  };
  if (most(lines, holds_phrase)) {
    file.fail(
        "does not look like tagged tokens (CoNLL-U, CoNLL columns, word/TAG, a table or JSON), but like "
        "whole texts, which are for a classifier; if it is tagged, name its format with --format");
  }
  return Format::conll;
}

Format detect_labelled(OpenFile& file, const Views& lines, Format by_extension) {
  const TableSample table = sample_table(file, any_delimiter);
  const bool tabs = table.dialect.delimiter == '\t';
  const Format as_table = tabs ? Format::tsv : Format::csv;
  if ((table.header && table.width > 1) || file.is_workbook()) return as_table;
  if (lines.size() < file.look_ahead() && lines.size() > 5 && std::ranges::all_of(lines, is_bio_line))
    return Format::conll;
  if (!file.options.text_column.empty() || !file.options.label_column.empty() || wants_pairs(file.options))
    return as_table;
  const bool regular = table.width > 1 && table.regularity >= 0.5;
  const bool named_as_table = by_extension == Format::csv || by_extension == Format::tsv;
  if (regular && (tabs || named_as_table)) return as_table;
  if (regular && table.regularity >= 0.75 && table.has_labels) return as_table;
  if (!table.header && starts_with_labels(lines, regular)) return Format::label_text;
  if (regular || named_as_table) return as_table;
  if (most(lines, is_word_tag_line)) return Format::word_tag;
  file.fail(
      "cannot tell where the labels are: it is not CSV, TSV, JSON Lines, fastText or trees, and its lines "
      "do not start with recurring labels; name the format with --format, such as --format label-text, or if "
      "the labels are in another file, name that too (in training, with --train-target)");
}

}  // namespace

Format format_by_extension(std::string_view path) {
  std::string name = fold(path);
  const auto extension = [&] { return name.substr(std::min(name.rfind('.'), name.size())); };
  if (is_one_of(extension(), ".gz .xz .bz2 .zst")) name.resize(name.rfind('.'));
  if (is_one_of(extension(), ".json .ndjson")) return Format::jsonl;
  if (is_one_of(extension(), ".xlsx .xlsm")) return Format::csv;
  if (is_one_of(extension(), ".iob .iob2 .bio")) return Format::conll;
  for (const Format format : {Format::conllu, Format::conll, Format::csv, Format::tsv, Format::jsonl}) {
    if (name.ends_with(fmt::format(".{}", detail::format_name(format)))) return format;
  }
  return Format::text;
}

Format detect_format(OpenFile& file) {
  const Views lines = file.sample();
  Views rows = lines;
  std::erase_if(rows, [](std::string_view line) { return line.starts_with('#'); });
  const Format by_extension =
      std::max(format_by_extension(file.summary.path), format_by_extension(file.decoder().member()));
  if (lines.empty()) return file.goal == Goal::tags ? Format::conllu : Format::label_text;

  const std::string_view opening = trim(lines.front());
  if (opening.starts_with("#FORMAT=WebAnno")) file.fail("is WebAnno TSV; export it as CoNLL 2002 or CoNLL-U");
  if (file.summary.path.ends_with(".ann")) file.fail(brat_advice);
  if (opening.starts_with("<?xml") || (opening.starts_with('<') && trim(lines.back()).starts_with("</")))
    file.fail("is XML; export it as CSV or JSON Lines, with a row for each text");
  const bool is_array = opens_json_array(opening) &&
                        (opening.size() < 3 || opening.find('"') < 20 || by_extension == Format::jsonl);
  if (is_array || (opening == "{" && lines.size() > 1) || most(lines, is_json_line)) return Format::jsonl;
  const auto opens_object = [](std::string_view line) { return trim(line).starts_with('{'); };
  if (by_extension == Format::jsonl && std::ranges::any_of(lines, opens_object)) return Format::jsonl;
  if (most(lines, is_tree_line)) return Format::trees;
  if (most(lines, is_fasttext_line)) return Format::fasttext;
  if (most(rows, is_conllu_line)) return Format::conllu;
  if (file.goal == Goal::labels) return detect_labelled(file, lines, by_extension);

  const auto is_numbered = [](std::string_view line) {
    return whole_number(split_first_word(line).first).has_value();
  };
  if (by_extension == Format::conllu && (rows.empty() || most(rows, is_numbered))) return Format::conllu;
  return detect_tagged(file, rows.empty() ? lines : rows);
}

}  // namespace heed::datasets::files
