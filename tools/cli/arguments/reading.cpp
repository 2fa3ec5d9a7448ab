#include "reading.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <heed/core/ranks.hpp>
#include <heed/tasks/model_files.hpp>
#include <sstream>

namespace heed::cli {
namespace {

/// The names between commas, or else the lines of the file that `given` names.
Names tag_names_in(const std::string& given, const std::string& encoding) {
  Names names;
  std::string name;
  if (!given.empty() && given.find(',') == std::string::npos) {
    for (datasets::LineReader file(given, encoding); file.next(name);) names.push_back(name);
    while (!names.empty() && names.back().empty()) names.pop_back();
  } else {
    for (std::istringstream list(given); std::getline(list, name, ',');) names.push_back(name);
  }
  for (std::string& padded : names) {
    padded.erase(0, padded.find_first_not_of(" \t")).erase(padded.find_last_not_of(" \t") + 1);
    if (padded.empty() || padded.find(',') != std::string::npos)
      throw UsageError("--tag-names has a name that is empty or holds a comma");
  }
  return names;
}

/// Each column's name with its entry in a checkpoint.
auto entries_of(auto& columns) {
  return std::array{std::pair("text_column_name", &columns.text),
                    std::pair("label_column_name", &columns.label),
                    std::pair("tag_column_name", &columns.tag), std::pair("pair_column_name", &columns.pair)};
}

}  // namespace

Flags ReadingFlags::flags(bool formats_suit_all) {
  using enum Trait;
  const auto of_formats = [&](const Flag& flag) {
    return formats_suit_all ? flag : only_for(reads_examples, flag);
  };
  const Flags flags{
      {"--encoding", &options_.encoding, "Of all text files, by a name that iconv knows (default: UTF-8)",
       "NAME"},
      of_formats({"--format", &format_,
                  "conllu, conll, word-tag, csv, tsv, xlsx, json, jsonl, fasttext, label-text, trees, "
                  "folders or text",
                  "NAME"}),
      of_formats({"--sheet", &options_.sheet, "Which sheet of a workbook (default: the first)", "NAME|N"}),
      of_formats({"--text-column", &options_.text_column, "Where the text is, counting from 1", "NAME|N"}),
      only_for(reads_whole_texts,
               {"--pair-column", &options_.pair_column, "Where the second text of a pair is", "NAME|N"}),
      only_for(has_answer_column, {"--label-column", &options_.label_column,
                                   "Where the answer is; A,B,C are a 0/1 column for each label", "NAME|N"}),
      only_for(has_several_labels, {"--label-separator", &options_.label_separator,
                                    "What stands between the labels in a cell (default: detected)", "TEXT"}),
      only_for(tags_words,
               {"--tag-column", &options_.tag_column,
                "Where the tag is (default: as the model learned, or detected)", "upos|xpos|NAME|N"}),
      only_for(tags_words,
               {"--tag-names", &tag_names_, "What the tags 0, 1, 2... stand for", "O,B-PER,...|FILE"}),
      of_formats(opposing("--no-header", {"--header", &header_, "The first row names the columns"})),
      of_formats({"--no-header", &no_header_, "The first row is an example"}),
      of_formats({"--skip-invalid", &options_.skip_invalid, "Skip and count malformed examples"}),
      only_for(has_labels, {"--exact-labels", &options_.exact_labels,
                            "Make a class of each label just as it is written"}),
      only_for(reads_whole_texts,
               choice_flag("--tree-classes", &tree_classes_,
                           "Trees: keep five classes, or make two and skip the neutral one", {"2", "5"})),
      only_for(reads_whole_texts,
               {"--all-phrases", &options_.all_phrases, "Trees: every phrase is an example"})};
  return under("Reading files", flags);
}

datasets::ReadOptions ReadingFlags::options() const {
  datasets::ReadOptions options = options_;
  if (header_ || no_header_) options.header = header_;
  if (tree_classes_ == "2") options.tree_classes = 2;
  options.tag_names = tag_names_in(tag_names_, options_.encoding);
  try {
    if (!format_.empty()) options.format = datasets::format_named(format_);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return options;
}

bool ReadingFlags::implies_several_labels() const {
  const std::string& columns = options_.label_column;  // one column's name may hold a comma, as prose does
  return !options_.label_separator.empty() ||
         (columns.find(',') != std::string::npos && columns.find(", ") == std::string::npos);
}

Settings ReadingFlags::annotations(const datasets::ReadSummary& summary) const {
  const datasets::Format format = summary.format;
  Settings settings;
  if (!options_.tag_column.empty()) settings["tag_column"] = options_.tag_column;
  if (format == datasets::Format::trees && tree_classes_ == "2") settings["tree_classes"] = std::int64_t{2};
  if (!settings.empty()) settings["data_format"] = std::string(datasets::format_name(format));
  for (const auto& [entry, name] : entries_of(summary.column_names)) {
    if (!name->empty() && name->size() <= 100'000) settings[entry] = *name;
  }
  if (!summary.label_separator.empty()) settings["label_separator"] = summary.label_separator;
  if (!tag_names_.empty()) settings["tag_names"] = joined(tag_names_in(tag_names_, options_.encoding), ",");
  return settings;
}

datasets::detail::ColumnNames usual_columns_of(const Archive& checkpoint) {
  datasets::detail::ColumnNames columns;
  for (const auto& [entry, name] : entries_of(columns)) {
    if (const std::string path = fmt::format("config/{}", entry); checkpoint.contains(path))
      *name = checkpoint.text(path);
  }
  return columns;
}

void ReadingFlags::follow(const Archive& checkpoint, const std::function<datasets::Format()>& format) {
  if (tree_classes_.empty() && checkpoint.contains("config/tree_classes")) {
    tree_classes_ = std::to_string(checkpoint.integer("config/tree_classes"));
  }
  options_.usual_columns = usual_columns_of(checkpoint);
  if (options_.usual_columns.pair.empty() && checkpoint.contains("config/pairs") &&
      checkpoint.integer("config/pairs") != 0)
    options_.usual_columns.pair = "pair";
  if (options_.label_separator.empty() && checkpoint.contains("config/label_separator"))
    options_.label_separator = checkpoint.text("config/label_separator");
  if (tag_names_.empty() && checkpoint.contains("config/tag_names"))
    tag_names_ = checkpoint.text("config/tag_names") + ',';  // so that it is never a file's name
  if (!options_.tag_column.empty() || !checkpoint.contains("config/tag_column")) return;
  if (!checkpoint.contains("config/data_format")) return;
  const datasets::Format found = format();
  const std::string& own = checkpoint.text("config/data_format");
  const bool is_table = found == datasets::Format::csv || found == datasets::Format::tsv;
  if (found == datasets::Format::automatic || datasets::format_name(found) == own ||
      (is_table && own == "conll")) {
    options_.tag_column = checkpoint.text("config/tag_column");
  }
}

void announce(const datasets::ReadSummary& summary) {
  if (this_rank() == 0) std::fputs(datasets::to_string(summary).c_str(), stderr);
}

void check_output_is_elsewhere(const std::string& input) {
  struct stat from{};
  struct stat to{};
  const bool is_known = (input == "-" ? fstat(STDIN_FILENO, &from) : stat(input.c_str(), &from)) == 0 &&
                        fstat(STDOUT_FILENO, &to) == 0;
  if (is_known && S_ISREG(to.st_mode) && from.st_dev == to.st_dev && from.st_ino == to.st_ino)
    throw UsageError("the output goes into the input file{}; send it to another",
                     input == "-" ? "" : ' ' + input);
}

void check_not_an_input(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    Names files = tasks::model_files_in(input);  // if it is a model's folder
    files.push_back(input);
    for (const auto& file : files) {
      if (std::error_code missing; std::filesystem::equivalent(output, file, missing))
        throw UsageError("writing {} would replace the input {}", output, file);
    }
  }
}

}  // namespace heed::cli
