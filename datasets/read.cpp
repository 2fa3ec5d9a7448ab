#include <algorithm>
#include <array>
#include <heed/datasets/detail/formats/folders.hpp>
#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/guess/detect.hpp>
#include <heed/datasets/detail/guess/labels.hpp>
#include <heed/datasets/detail/io/limits.hpp>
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

std::unique_ptr<Parser> open_parser(Input& input) {
  // Blank lines at the top would crowd out the sample that the format is told from.
  while (input.peek() != nullptr && is_blank(input.peek()->text)) {
    const std::size_t line = input.take().number;
    if (input.goal == Goal::labels) count_skipped(input.summary, empty_row, line);
  }
  const bool detected = input.options.format == Format::automatic;
  const Format format = detected ? detect_format(input) : input.options.format;
  if (format == Format::text) input.fail("the format text has no labels");
  const bool tagged = format == Format::conllu || format == Format::conll || format == Format::word_tag;
  const bool is_table = format == Format::csv || format == Format::tsv || format == Format::jsonl;
  if (!is_table && tagged != (input.goal == Goal::tags)) {
    input.fail(fmt::format("the format {} has {}{}", format_name(format),
                           tagged ? "a tag for each token, which is for a tagger"
                                  : "a label for each text, which is for a classifier",
                           detected ? "; if the file has another format, name it with --format" : ""));
  }
  return make_parser(input, format);
}

Dataset<LabelledText> read_texts(const std::string& path, const ReadOptions& options) try {
  if ((options.format == Format::automatic || options.format == Format::folders) && is_folder(path)) {
    return read_folders(path, options);
  }
  Input input(path, options, Goal::labels);
  const auto parser = open_parser(input);
  std::vector<LabelledText> texts;
  while (auto entry = parser->next()) {
    if (entry->text.size() > limits::tokens) input.check_tokens(split_words(entry->text).size(), entry->line);
    if (entry->skip == nullptr && entry->text.empty()) entry->skip = "no text";
    if (entry->skip == nullptr && entry->label.empty()) entry->skip = "no label";
    if (entry->skip != nullptr) {
      count_skipped(input.summary, entry->skip, entry->line);
    } else {
      texts.push_back({.text = std::move(entry->text), .label = std::move(entry->label)});
    }
    std::ranges::move(entry->phrases, std::back_inserter(texts));
  }
  return {.examples = std::move(texts), .summary = input.report()};
} catch (const SeveralFiles& archive) {
  return read_folders(path, options, archive.members.get());
}

[[noreturn]] void refuse_for_memory(const std::string& path) {
  throw Error("{}: there is not enough memory to hold its examples", path);
}

}  // namespace
}  // namespace files

std::string_view format_name(Format format) {
  return files::format_names.at(static_cast<std::size_t>(format));
}

Format format_named(std::string_view name) {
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
                           const std::vector<std::string>& known) {
  files::Input input(path, options, files::Goal::tags);
  const auto parser = files::open_parser(input);
  TaggedFile file;
  std::unordered_map<std::string, std::size_t> counts;
  while (auto entry = parser->next()) {
    if (entry->skip != nullptr) files::count_skipped(input.summary, entry->skip, entry->line);
    if (entry->tokens.empty()) continue;
    ++input.summary.examples;
    input.summary.tokens += entry->tokens.size();
    for (std::string& tag : entry->tags) {
      if (tag.starts_with('-') || !options.tag_names.empty()) files::name_tag(input, tag, entry->line);
      ++counts[tag];
    }
    file.has_fine_tags =
        file.has_fine_tags || std::ranges::count(entry->fine_tags, "_") < std::ssize(entry->fine_tags);
    visit({.tokens = std::move(entry->tokens),
           .tags = std::move(entry->tags),
           .text = std::move(entry->text),
           .fine_tags = std::move(entry->fine_tags)});
  }
  counts.erase("_");
  file.summary = input.report();
  file.summary.labels = {counts.begin(), counts.end()};
  file.respellings = files::settle_tags(file.summary, options, known);
  return file;
}

Dataset<TaggedSentence> read_tagged(const std::string& path, const ReadOptions& options) try {
  std::vector<TaggedSentence> sentences;
  TaggedFile file = for_each_tagged(
      path, options, [&](TaggedSentence&& sentence) { sentences.push_back(std::move(sentence)); });
  for (TaggedSentence& sentence : sentences) {
    files::respell(sentence.tags, file.respellings);
    if (!file.has_fine_tags) sentence.fine_tags = std::vector<std::string>();
  }
  return {.examples = std::move(sentences), .summary = std::move(file.summary)};
} catch (const std::bad_alloc&) {
  files::refuse_for_memory(path);
}

Dataset<LabelledText> read_labelled(const std::string& path, const ReadOptions& options) try {
  Dataset<LabelledText> data = files::read_texts(path, options);
  files::settle_labels(data, options);
  return data;
} catch (const std::bad_alloc&) {
  files::refuse_for_memory(path);
}

std::string to_string(const ReadSummary& summary) {
  using files::counted;
  const bool tagged = summary.tokens > 0;
  std::string text = fmt::format("{}: {}", files::printable(summary.path),
                                 counted(summary.examples, tagged ? "sentence" : "example"));
  if (tagged) text += ", " + counted(summary.tokens, "token");
  text += fmt::format(" ({}, {}{}{})\n", format_name(summary.format), summary.gzipped ? "gzip, " : "",
                      summary.encoding,
                      summary.encoding_guessed ? ", which is a guess: --encoding sets another" : "");
  if (!summary.columns.empty()) text += fmt::format("  {}\n", summary.columns);

  if (!summary.labels.empty()) {
    constexpr std::size_t most_shown = 50;
    std::vector<std::pair<std::string_view, std::size_t>> labels(summary.labels.begin(),
                                                                 summary.labels.end());
    std::ranges::sort(labels, [](const auto& a, const auto& b) {
      return std::tie(b.second, a.first) < std::tie(a.second, b.first);
    });
    text += fmt::format("  {}:", counted(labels.size(), tagged ? "tag" : "label"));
    for (std::size_t i = 0; i < std::min(labels.size(), most_shown); ++i) {
      text += fmt::format("{} {} {}", i == 0 ? "" : ",", files::shown(labels[i].first), labels[i].second);
    }
    text += labels.size() > most_shown ? ", ...\n" : "\n";
  }
  for (const auto& [reason, count, line] : summary.skipped) {
    text += fmt::format("  skipped {}: {}", count, reason);
    text += line == 0 ? "\n" : fmt::format(" ({}line {})\n", count > 1 ? "first at " : "", line);
  }
  for (const std::string& note : summary.notes) text += fmt::format("  note: {}\n", note);
  return text;
}

}  // namespace heed::datasets
