#include <heed/tasks/detail/files/supervised_task.hpp>
#include <unordered_set>

namespace heed::tasks::detail {

std::vector<datasets::TextExample> read_bare_texts(const Request& request, const std::string& file,
                                                   const datasets::ReadOptions& reading) {
  std::vector<datasets::TextExample> texts;
  if (file.empty()) return texts;
  datasets::ReadOptions options{.encoding = reading.encoding};
  options.usual_columns = reading.usual_columns;
  datasets::RecordReader reader(file, options);
  while (auto record = reader.next()) {
    if (!record->text.empty())
      texts.push_back({.text = std::move(record->text), .pair = std::move(record->pair)});
  }
  announce(request, reader.summary());
  if (texts.empty()) throw Error("{}: it has no text", file);
  return texts;
}

std::vector<datasets::TextExample> read_unlabelled(const Request& request,
                                                   const std::vector<std::uint64_t>& test,
                                                   const datasets::ReadOptions& reading) {
  std::vector<datasets::TextExample> texts = read_bare_texts(request, request.unlabelled, reading);
  if (texts.empty()) return texts;
  const std::unordered_set hashes(test.begin(), test.end());
  const auto count = std::erase_if(
      texts, [&](const auto& text) { return hashes.contains(datasets::detail::text_hash(text)); });
  if (texts.empty()) throw Error("all of the unlabelled text is also in the test set");
  if (count > 0) note(request, fmt::format("left out {} unlabelled texts that are in the test set", count));
  return texts;
}

void name_numbered_labels(const Request& request, datasets::Dataset<datasets::TextExample>& data,
                          const Names& labels) {
  std::map<std::string, std::string> names;
  for (std::size_t i = 0; i < labels.size(); ++i) names[std::to_string(i)] = labels[i];
  const auto is_number = [&](const auto& entry) {
    return names.contains(entry.first) && std::ranges::count(labels, entry.first) == 0;
  };
  const auto& found = data.summary.labels;
  // With fewer classes than the model, the numbers would mean something else.
  if (!found.contains("0") || !found.contains(std::to_string(labels.size() - 1)) ||
      !std::ranges::all_of(found, is_number))
    return;
  note(request, fmt::format("taking the labels from 0 on for the model's {:.200}", join(labels, ", ")));
  for (datasets::TextExample& example : data.examples) {
    for (std::string& label : example.labels) label = names.at(label);
  }
}

Report with_warnings(Report report, const Request& request, std::string_view data) {
  for (const auto& warning : ReportData::of(report).warnings) warn(request, warning(data));
  return report;
}

std::vector<TaskFlag> format_flags(const std::string& commands) {
  return shared_flags("--format --sheet --text-column --header --no-header --skip-invalid", commands);
}

std::vector<TaskFlag> answer_column_flags() {
  return shared_flags("target --train-target --dev-target --test-target --label-column");
}

std::vector<TaskFlag> backbone_flags() {
  return format_flags() +
         shared_flags(
             "--keep-labels --replace-labels --keep-private-data --frozen-layers --no-attention --positions "
             "--vectors") +
         shared_flags("--pretokenized", "train audit predict attention");
}

}  // namespace heed::tasks::detail
