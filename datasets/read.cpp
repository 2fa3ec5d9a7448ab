#include <algorithm>
#include <array>
#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/guess/labels.hpp>
#include <heed/datasets/read.hpp>
#include <tuple>
#include <unordered_map>

namespace heed::datasets {
namespace files {
namespace {

/// In the order of the enumeration.
constexpr std::array<std::string_view, 12> format_names{"auto",     "text",       "conllu", "conll",
                                                        "word-tag", "csv",        "tsv",    "jsonl",
                                                        "fasttext", "label-text", "trees",  "folders"};

std::unique_ptr<FormatReader> open_reader(OpenFile& file) {
  // Blank lines at the top would fill the sample that the format is detected from.
  while (file.peek() != nullptr && is_blank(file.peek()->text)) {
    const std::size_t line = file.take().number;
    if (file.goal == Goal::labels) count_skipped(file.summary, empty_row, line);
  }
  const bool detected = file.options.format == Format::automatic;
  const Format format = detected ? detect_format(file) : file.options.format;
  if (format == Format::text) file.fail("the format text has no labels");
  const bool tagged = format == Format::conllu || format == Format::conll || format == Format::word_tag;
  const bool is_table = format == Format::csv || format == Format::tsv || format == Format::jsonl;
  if (!is_table && tagged != (file.goal == Goal::tags)) {
    file.fail(fmt::format("the format {} has {}{}", detail::format_name(format),
                          tagged ? "a tag for each token, which is for a tagger"
                                 : "a label for each text, which is for a classifier",
                          detected ? "; if the file has another format, name it with --format" : ""));
  }
  return make_reader(file, format);
}

void refuse_disagreement(const OpenFile& file, const std::vector<TextExample>& rows) {
  std::map<std::pair<std::string_view, std::string_view>, const TextExample*> firsts;
  for (const TextExample& row : rows) {
    const TextExample& first = *firsts.try_emplace({row.text, row.pair}, &row).first->second;
    if (label_key(first.labels[0]) == label_key(row.labels[0])) continue;
    file.fail(row.line, fmt::format("the annotator disagrees with that of {} {}; keep one row for each "
                                    "text, or export JSON, where the majority counts",
                                    file.summary.unit, first.line));
  }
}

/// The examples, with their answers still as they were written. For each that comes from a row or a line,
/// `is_cell` gets whether its answer was one piece of text rather than a list.
Dataset<TextExample> read_as_written(const std::string& path, Target target, const ReadOptions& options,
                                     std::vector<bool>& is_cell) try {
  if ((options.format == Format::automatic || options.format == Format::folders) && is_folder(path)) {
    if (wants_pairs(options)) throw Error("{}: a folder has no pairs of texts", path);
    return read_folders(path, options);
  }
  OpenFile file(path, options, Goal::labels);
  file.target = target;
  const auto reader = open_reader(file);
  std::vector<TextExample> examples;
  while (auto entry = reader->next()) {
    file.check_text(entry->text, entry->line);
    file.check_text(entry->pair, entry->line);
    if (entry->skip == nullptr && entry->text.empty()) entry->skip = "no text";
    if (entry->skip == nullptr && entry->label.empty() && target != Target::labels) entry->skip = "no label";
    if (entry->skip != nullptr) {
      count_skipped(file.summary, entry->skip, entry->line);
    } else {
      TextExample example{.text = std::move(entry->text),
                          .pair = std::move(entry->pair),
                          .labels = entry->labels.value_or(std::vector<std::string>()),
                          .line = entry->line};
      if (!entry->label.empty()) example.labels.push_back(std::move(entry->label));
      examples.push_back(std::move(example));
      is_cell.push_back(!entry->labels);
    }
    for (auto& [text, label] : entry->phrases)
      examples.push_back({.text = std::move(text), .labels = {std::move(label)}, .line = entry->line});
    is_cell.resize(examples.size(), true);
  }
  if (file.names_annotators && target == Target::label) refuse_disagreement(file, examples);
  return {std::move(examples), file.report()};
} catch (const SeveralFiles& archive) {
  return read_folders(path, options, archive.members.get());
}

[[noreturn]] void refuse_for_memory(const std::string& path) {
  throw Error("{}: there is not enough memory to hold its examples", path);
}

}  // namespace
}  // namespace files

std::string_view detail::format_name(Format format) {
  return files::format_names.at(static_cast<std::size_t>(format));
}

Format detail::format_named(std::string_view name) {
  const auto& names = files::format_names;
  std::string wanted = files::fold(name);
  std::ranges::replace(wanted, '_', '-');
  if (wanted == "json") return Format::jsonl;
  if (wanted == "xlsx") return Format::csv;
  const auto position = std::ranges::find(names, wanted) - names.begin();
  if (position == std::ssize(names)) {
    throw Error("the format {} is none of: {}", files::shown(name),
                files::join({names.begin(), names.end()}, ", "));
  }
  return static_cast<Format>(position);
}

TaggedFile for_each_tagged(const std::string& path, const ReadOptions& options,
                           const std::function<void(TaggedSentence&&)>& visit,
                           const std::vector<std::string>& known) try {
  if (files::is_folder(path)) throw Error("{}: is a folder, but {}", path, files::brat_advice);
  files::OpenFile file(path, options, files::Goal::tags);
  const auto reader = files::open_reader(file);
  TaggedFile tagged_file;
  std::unordered_map<std::string, std::size_t> counts;
  while (auto entry = reader->next()) {
    if (entry->skip != nullptr) files::count_skipped(file.summary, entry->skip, entry->line);
    if (entry->tokens.empty()) continue;
    ++file.summary.examples;
    file.summary.tokens += entry->tokens.size();
    for (std::string& tag : entry->tags) {
      if (tag.starts_with('-') || !options.tag_names.empty()) files::name_tag(file, tag, entry->line);
      ++counts[tag];
    }
    tagged_file.has_fine_tags =
        tagged_file.has_fine_tags || std::ranges::count(entry->fine_tags, "_") < std::ssize(entry->fine_tags);
    visit({.tokens = std::move(entry->tokens),
           .tags = std::move(entry->tags),
           .text = std::move(entry->text),
           .fine_tags = std::move(entry->fine_tags),
           .line = entry->line,
           .is_raw = entry->is_raw});
  }
  counts.erase("_");
  tagged_file.summary = file.report();
  tagged_file.summary.labels = {counts.begin(), counts.end()};
  tagged_file.respellings = files::resolve_tags(tagged_file.summary, options, known);
  return tagged_file;
} catch (const files::SeveralFiles& archive) {
  throw Error("{}; {}", archive.what(), files::brat_advice);
}

Dataset<TaggedSentence> read_tagged(const std::string& path, const ReadOptions& options) try {
  std::vector<TaggedSentence> sentences;
  TaggedFile tagged_file = for_each_tagged(
      path, options, [&](TaggedSentence&& sentence) { sentences.push_back(std::move(sentence)); });
  for (TaggedSentence& sentence : sentences) {
    files::respell(sentence.tags, tagged_file.respellings);
    if (!tagged_file.has_fine_tags) sentence.fine_tags = std::vector<std::string>();
  }
  return {.examples = std::move(sentences), .summary = std::move(tagged_file.summary)};
} catch (const std::bad_alloc&) {
  files::refuse_for_memory(path);
}

Dataset<TextExample> read_labelled(const std::string& path, const ReadOptions& options) {
  Dataset<TextExample> texts = read_texts(path, Target::label, options);
  if (!texts.summary.column_names.pair.empty())
    throw Error("{}: it holds pairs of texts, which read_texts reads", texts.summary.path);
  return texts;
}

Dataset<TextExample> read_texts(const std::string& path, Target target, const ReadOptions& options) try {
  std::vector<bool> is_cell;
  Dataset<TextExample> data = files::read_as_written(path, target, options, is_cell);
  if (target == Target::labels) {
    is_cell.resize(data.examples.size(), true);  // for the names of folders
    files::split_joined_labels(data, is_cell, options);
    files::merge_rows_of_texts(data);
  }
  files::resolve_answers(data, target, options);
  return data;
} catch (const std::bad_alloc&) {
  files::refuse_for_memory(path);
}

std::string detail::ReadDetails::place(std::size_t line) const {
  return line == 0 ? path : fmt::format("{}:{}{}", path, unit == "record" ? " record " : "", line);
}

std::string to_string(const ReadSummary& summary) {
  using files::counted;
  const bool tagged = summary.tokens > 0;
  std::string text = fmt::format("{}: {}", files::printable(summary.path),
                                 counted(summary.examples, tagged ? "sentence" : "example"));
  if (tagged) text += ", " + counted(summary.tokens, "token");
  text += fmt::format(" ({}, {}{})\n", detail::format_name(summary.format), summary.gzipped ? "gzip, " : "",
                      summary.encoding);
  if (!summary.columns.empty()) text += fmt::format("  {}\n", summary.columns);

  if (!summary.labels.empty()) {
    constexpr std::size_t most_bytes = 200;
    std::vector<std::pair<std::string_view, std::size_t>> labels(summary.labels.begin(),
                                                                 summary.labels.end());
    std::ranges::sort(labels, [](const auto& a, const auto& b) {
      return std::tie(b.second, a.first) < std::tie(a.second, b.first);
    });
    text += fmt::format("  {}:", counted(labels.size(), tagged ? "tag" : "label"));
    std::size_t shown = 0;
    for (const std::size_t start = text.size(); shown < labels.size() && text.size() - start < most_bytes;
         ++shown)
      text += fmt::format("{} {} {}", shown == 0 ? "" : ",", files::shown(labels[shown].first),
                          labels[shown].second);
    if (shown < labels.size())
      text += fmt::format(", ... down to {} {}", files::shown(labels.back().first), labels.back().second);
    text += '\n';
  }
  for (const auto& [reason, count, line] : summary.skipped) {
    text += fmt::format("  skipped {}: {}", count, reason);
    text += line == 0 ? "\n" : fmt::format(" ({}{} {})\n", count > 1 ? "first at " : "", summary.unit, line);
  }
  for (const std::string& note : summary.notes) text += fmt::format("  note: {}\n", note);
  return text;
}

}  // namespace heed::datasets
