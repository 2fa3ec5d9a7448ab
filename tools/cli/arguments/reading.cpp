#include "reading.hpp"

#include <cstdio>
#include <filesystem>
#include <heed/core/ranks.hpp>

namespace heed::cli {

Flags ReadingFlags::flags(bool formats_suit_all) {
  using enum Trait;
  const auto of_formats = [&](const Flag& flag) {
    return formats_suit_all ? flag : only_for(reads_examples, flag);
  };
  const Flags flags{
      {"--encoding", &options_.encoding, "Any encoding that iconv knows (default: detected)", "NAME"},
      of_formats({"--format", &format_,
                  "conllu, conll, word-tag, csv, tsv, jsonl, fasttext, label-text, trees, folders or text",
                  "NAME"}),
      of_formats({"--text-column", &options_.text_column, "Where the text is, counting from 1", "NAME|N"}),
      only_for(has_answer_column,
               {"--label-column", &options_.label_column, "Where the label or the translation is", "NAME|N"}),
      only_for(tags_words,
               {"--tag-column", &options_.tag_column,
                "Where the tag is (default: as the model learned, or upos, or the last)", "upos|xpos|N"}),
      of_formats(opposing("--no-header", {"--header", &header_, "The first row names the columns"})),
      of_formats({"--no-header", &no_header_, "The first row is an example"}),
      of_formats({"--skip-invalid", &options_.skip_invalid, "Skip and count malformed examples"}),
      only_for(has_labels, {"--exact-labels", &options_.exact_labels,
                            "Keep labels apart that differ only in case or form"}),
      only_for(labels_texts,
               choice_flag("--tree-classes", &tree_classes_,
                           "Trees: keep five classes, or make two and skip the neutral one", {"2", "5"})),
      only_for(labels_texts, {"--all-phrases", &options_.all_phrases, "Trees: every phrase is an example"})};
  return under("Reading files", flags);
}

datasets::ReadOptions ReadingFlags::options() const {
  datasets::ReadOptions options = options_;
  if (header_ || no_header_) options.header = header_;
  if (tree_classes_ == "2") options.tree_classes = 2;
  try {
    if (!format_.empty()) options.format = datasets::format_named(format_);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return options;
}

Settings ReadingFlags::annotations(datasets::Format format) const {
  Settings settings;
  if (!options_.tag_column.empty()) settings["tag_column"] = options_.tag_column;
  if (format == datasets::Format::trees && tree_classes_ == "2") settings["tree_classes"] = std::int64_t{2};
  if (!settings.empty()) settings["data_format"] = std::string(datasets::format_name(format));
  return settings;
}

void ReadingFlags::follow(const Archive& checkpoint, const std::function<datasets::Format()>& format) {
  if (tree_classes_.empty() && checkpoint.contains("config/tree_classes")) {
    tree_classes_ = std::to_string(checkpoint.integer("config/tree_classes"));
  }
  if (!options_.tag_column.empty() || !checkpoint.contains("config/tag_column")) return;
  if (!checkpoint.contains("config/data_format")) return;
  const datasets::Format found = format();
  if (found == datasets::Format::automatic ||
      datasets::format_name(found) == checkpoint.text("config/data_format")) {
    options_.tag_column = checkpoint.text("config/tag_column");
  }
}

void announce(const datasets::ReadSummary& summary) {
  if (this_rank() == 0) std::fputs(datasets::to_string(summary).c_str(), stderr);
}

void check_not_an_input(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(output, input, missing)) {
      throw UsageError("writing {} would replace the input {}", output, input);
    }
  }
}

}  // namespace heed::cli
