#include <heed/tasks/detail/files/reading.hpp>
#include <heed/tasks/detail/texts/model.hpp>
#include <sstream>

namespace heed::tasks::detail {

void announce(const Request& request, const datasets::ReadSummary& summary) {
  std::istringstream lines(datasets::to_string(summary));
  for (std::string line; std::getline(lines, line);) note(request.training, line);
}

std::optional<double> flag_of(const Request& request, std::string_view name) {
  const auto found = request.flags.find(name);
  return found == request.flags.end() ? std::nullopt : std::optional(found->second);
}

std::vector<TaskFlag> shared_flags(std::string_view names, const std::string& commands) {
  std::vector<TaskFlag> flags;
  for (const std::string_view name : datasets::files::split_words(names))
    flags.push_back({std::string(name), commands});
  return flags;
}

std::vector<TaskFlag> operator+(std::vector<TaskFlag> first, const std::vector<TaskFlag>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

ReadingMemory ReadingMemory::of(const datasets::ReadOptions& options, const datasets::ReadSummary& summary) {
  ReadingMemory memory{summary.column_names, summary.label_separator, join(options.tag_names, ","),
                       options.tag_column};
  if (summary.format == datasets::Format::trees && options.tree_classes == 2) memory.tree_classes = 2;
  if (!memory.tag_column.empty() || memory.tree_classes != 0)
    memory.format = datasets::detail::format_name(summary.format);
  for (std::string* name :
       {&memory.columns.text, &memory.columns.label, &memory.columns.tag, &memory.columns.pair}) {
    if (name->size() > 100'000) name->clear();
  }
  return memory;
}

Fields ReadingMemory::fields() {
  Fields all{{"text_column_name", &columns.text},
             {"label_column_name", &columns.label},
             {"tag_column_name", &columns.tag},
             {"pair_column_name", &columns.pair},
             {"label_separator", &label_separator},
             {"tag_names", &tag_names},
             {"tag_column", &tag_column},
             {"tree_classes", &tree_classes},
             {"data_format", &format}};
  for (ConfigField& field : all) field.if_absent = ConfigField::omitted;
  return all;
}

TrainOptions training_options(const Request& request) {
  TrainOptions options = request.training;
  options.from_files.vectors_encoding = request.reading.encoding;
  return options;
}

void read_as_in_training(datasets::ReadOptions& options, const Archive& checkpoint) {
  const auto memory = restored<ReadingMemory>(checkpoint);
  if (!options.tree_classes && memory.tree_classes != 0) options.tree_classes = memory.tree_classes;
  options.usual_columns = memory.columns;
  if (memory.columns.pair.empty() && restored<TextConfig>(checkpoint).pairs)
    options.usual_columns.pair = "pair";
  if (options.label_separator.empty()) options.label_separator = memory.label_separator;
  if (!options.tag_names.empty() || memory.tag_names.empty()) return;
  const datasets::files::Views names = datasets::files::split_at(memory.tag_names, ',');
  options.tag_names.assign(names.begin(), names.end());
}

}  // namespace heed::tasks::detail
