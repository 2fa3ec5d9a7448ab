#include <fmt/ranges.h>

#include <heed/datasets/split.hpp>
#include <heed/tasks/detail/strings.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/training/teacher.hpp>
#include <heed/tasks/model_files.hpp>
#include <unordered_set>

namespace heed::tasks::detail {

using datasets::detail::text_hash;

Teacher::Teacher(const TrainingRun& run, const std::vector<std::uint64_t>& dev) : run_(run) {
  const TrainOptions& options = run.options();
  if (options.teacher.empty() != options.unlabelled.empty())
    throw Error("distilling needs both a teacher and unlabelled text");
  if (options.teacher.empty()) return;
  if (options.class_weights) throw Error("a teacher's probabilities cannot be combined with class weights");
  checkpoint = read_model(options.teacher);
  of_task(checkpoint, run.task());

  const std::unordered_set held_out(dev.begin(), dev.end());
  std::uint64_t fingerprint = fingerprint_of_tensors(checkpoint.group("parameters"));
  for (const datasets::TextExample& example : options.unlabelled) {
    if (example.text.empty() || held_out.contains(text_hash(example))) continue;
    texts.push_back({.text = example.text, .pair = example.pair});
    fingerprint = fnv1a(example.pair, fnv1a(example.text, fingerprint));
  }
  if (texts.empty()) throw Error("all of the unlabelled text is empty, or also in the dev set");
  if (texts.size() < options.unlabelled.size()) {
    run_.note(fmt::format("left out {} unlabelled texts that are empty or in the dev set",
                          options.unlabelled.size() - texts.size()));
  }
  run_settings = {{"teacher", in_hex(fingerprint)}};
}

std::vector<Id> Teacher::ids_in(const datasets::Vocabulary& labels) const {
  const std::vector<std::string> theirs = list_in(checkpoint, "labels");
  std::map<std::uint64_t, std::string> by_name;
  for (const std::string& label : labels.entries()) by_name[text_hash(label)] = label;
  std::vector<std::string> matched;
  for (const std::string& label : theirs) {
    const auto found = by_name.find(text_hash(label));
    if (labels.contains(label) || found != by_name.end())
      matched.push_back(labels.contains(label) ? label : found->second);
  }
  // Only a published model's labels are in the order of their numbers.
  if (matched.size() < theirs.size() && is_published(checkpoint) && std::ssize(theirs) == labels.size()) {
    matched.clear();
    while (matched.size() < theirs.size() && labels.contains(std::to_string(matched.size())))
      matched.push_back(std::to_string(matched.size()));
    if (matched.size() == theirs.size())
      run_.note(fmt::format("taking the teacher's labels {} for {}", fmt::join(theirs, ", "),
                            fmt::join(matched, ", ")));
  }
  if (matched.size() < theirs.size()) {
    throw Error(
        "{}: the teacher's labels ({:.200}) are not all among those of the training data ({:.200}); spell "
        "them as the teacher does",
        checkpoint.source(), join(theirs, ", "), join(labels.entries(), ", "));
  }
  std::vector<Id> ids(matched.size());
  std::ranges::transform(matched, ids.begin(), [&](const std::string& label) { return labels.id(label); });
  return ids;
}

}  // namespace heed::tasks::detail
