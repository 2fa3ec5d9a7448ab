#include <algorithm>
#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/guess/detect.hpp>
#include <heed/datasets/detail/guess/layout.hpp>

namespace heed::datasets::files {
namespace {

/// Formats are told by a vote of the lines, so that a damaged line is reported as damage to its format.
template <class Test>
bool most(const Views& lines, Test holds) {
  return !lines.empty() && 2 * std::ranges::count_if(lines, holds) >= std::ssize(lines);
}

bool is_json_line(std::string_view line) {
  line = trim(line);
  if (line.starts_with('[')) line = trim(line.substr(1));
  return line.starts_with('{') && trim(line.substr(1)).starts_with('"');
}

bool is_tree_line(std::string_view line) {
  line = trim(line);
  return line.starts_with('(') && line.ends_with(')') && whole_number(split_first_word(line.substr(1)).first);
}

bool is_fasttext_line(std::string_view line) {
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

bool names_a_text_column(std::string_view line) {
  if (line.size() > 200) return false;
  return std::ranges::any_of(std::string_view(",;"), [&](char separator) {
    const Views cells = split_at(line, separator);
    return cells.size() > 1 && std::ranges::any_of(cells, is_text_name) &&
           std::ranges::any_of(cells, is_label_name);
  });
}

Format detect_tagged(Input& input, const Views& lines) {
  if (most(lines, is_word_tag_line)) return Format::word_tag;
  const auto holds_phrase = [](std::string_view line) {
    const bool tabs = trim(line).find('\t') != std::string_view::npos;
    if (!tabs) return split_words(line).size() > 6;
    return std::ranges::any_of(split_at(line, '\t'),
                               [](auto cell) { return std::ranges::count(cell, ' ') > 1; });
  };
  if (most(lines, holds_phrase) || names_a_text_column(lines.front())) {
    input.fail(
        "does not look like tagged tokens (CoNLL-U, CoNLL columns, word/TAG or JSON Lines), but like whole "
        "texts, which are for a classifier; if it is tagged, name its format with --format");
  }
  return Format::conll;
}

Format detect_labelled(Input& input, const Views& lines, Format by_extension) {
  const TableSample table = sample_table(input, ",;\t");
  const bool tabs = table.dialect.delimiter == '\t';
  const Format as_table = tabs ? Format::tsv : Format::csv;
  if (table.header && table.width > 1) return as_table;
  if (lines.size() < input.look_ahead() && lines.size() > 5 && std::ranges::all_of(lines, is_bio_line))
    return Format::conll;
  if (!input.options.text_column.empty() || !input.options.label_column.empty()) return as_table;
  const bool regular = table.width > 1 && table.regularity >= 0.5;
  const bool named_as_table = by_extension == Format::csv || by_extension == Format::tsv;
  if (regular && (tabs || named_as_table)) return as_table;
  if (regular && table.regularity >= 0.75 && table.has_labels) return as_table;
  if (!table.header && starts_with_labels(lines, regular)) return Format::label_text;
  if (regular || named_as_table) return as_table;
  if (most(lines, is_word_tag_line)) return Format::word_tag;
  input.fail(
      "cannot tell where the labels are: it is not CSV, TSV, JSON Lines, fastText or trees, and its lines "
      "do not start with recurring labels; name the format with --format, such as --format label-text");
}

}  // namespace

Format format_by_extension(std::string_view path) {
  std::string name = fold(path);
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  if (name.ends_with(".ndjson")) return Format::jsonl;
  for (const Format format : {Format::conllu, Format::conll, Format::csv, Format::tsv, Format::jsonl}) {
    if (name.ends_with(fmt::format(".{}", format_name(format)))) return format;
  }
  return Format::text;
}

Format detect_format(Input& input) {
  const Views lines = input.sample();
  Views rows = lines;
  std::erase_if(rows, [](std::string_view line) { return line.starts_with('#'); });
  const Format by_extension = format_by_extension(input.summary.path);
  if (lines.empty()) return input.goal == Goal::tags ? Format::conllu : Format::label_text;

  const std::string_view opening = trim(lines.front());
  const bool spread_json = (opening == "[" || opening == "{") && lines.size() > 1;
  if (spread_json || most(lines, is_json_line)) return Format::jsonl;
  if (most(lines, is_tree_line)) return Format::trees;
  if (most(lines, is_fasttext_line)) return Format::fasttext;
  if (most(rows, is_conllu_line)) return Format::conllu;
  if (input.goal == Goal::labels) return detect_labelled(input, lines, by_extension);

  const auto is_numbered = [](std::string_view line) {
    return whole_number(split_first_word(line).first).has_value();
  };
  if (by_extension == Format::conllu && (rows.empty() || most(rows, is_numbered))) return Format::conllu;
  return detect_tagged(input, rows.empty() ? lines : rows);
}

}  // namespace heed::datasets::files
