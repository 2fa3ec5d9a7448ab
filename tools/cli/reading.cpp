#include "reading.hpp"

#include <cstdio>
#include <filesystem>

namespace heed::cli {

std::vector<Flag> ReadingFlags::after(std::vector<Flag> flags) {
  flags.insert(
      flags.end(),
      {{"--format", &format_,
        "conllu, conll, word-tag, csv, tsv, jsonl, fasttext, label-text, trees, folders or text", "NAME"},
       {"--encoding", &options_.encoding, "Any encoding that iconv knows (default: detected)", "NAME"},
       {"--text-column", &options_.text_column, "Where the text is, counting from 1", "NAME|N"},
       {"--label-column", &options_.label_column, "Where the label is, counting from 1", "NAME|N"},
       {"--tag-column", &options_.tag_column, "Where the tag is (default: upos, or the last column)",
        "upos|xpos|N"},
       {.name = "--header", .target = &header_, .help = "The first row of a table names its columns", .opposite = "--no-header"},
       {.name = "--no-header", .target = &no_header_, .help = "The first row of a table is an example", .opposite = "--header"},
       {"--skip-invalid", &options_.skip_invalid, "Skip and count malformed rows and sentences"},
       {"--exact-labels", &options_.exact_labels, "Keep labels apart that differ only in case or form"},
       {.name = "--tree-classes",
        .target = &tree_classes_,
        .help = "Trees: keep five classes, or make two and skip the neutral one",
        .choices = {"2", "5"}},
       {"--all-phrases", &options_.all_phrases, "Trees: every phrase is an example, not only sentences"}});
  return flags;
}

datasets::ReadOptions ReadingFlags::options() const {
  if (header_ && no_header_) throw UsageError("--header and --no-header contradict each other");
  datasets::ReadOptions options = options_;
  if (header_ || no_header_) options.header = header_;
  options.tree_classes = std::stoi(tree_classes_);
  try {
    if (!format_.empty()) options.format = datasets::format_named(format_);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return options;
}

void announce(const datasets::ReadSummary& summary) {
  std::fputs(datasets::to_string(summary).c_str(), stderr);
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
