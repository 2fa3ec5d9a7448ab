#include <fmt/ranges.h>

#include <heed/datasets/split.hpp>
#include <heed/tasks/detail/indices.hpp>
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
  std::map<std::uint64_t, Id> by_name;
  for (Id id = 0; id < labels.size(); ++id) by_name[text_hash(labels[id])] = id;
  std::vector<Id> ids(theirs.size());
  std::ranges::transform(theirs, ids.begin(), [&](const std::string& label) {
    return labels.contains(label) ? labels.id(label)
                                  : by_name.try_emplace(text_hash(label), no_label).first->second;
  });
  if (std::ranges::count(ids, no_label) == 0) return ids;

  for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = labels.id(std::to_string(i));
  // Only a published model's labels are in the order of their numbers.
  if (!is_published(checkpoint) || std::ssize(ids) != labels.size() ||
      std::ranges::count(ids, no_label) > 0) {
    throw Error(
        "{}: the teacher's labels ({:.200}) are not all among those of the training data ({:.200}); spell "
        "them as the teacher does",
        checkpoint.source(), join(theirs, ", "), join(labels, ", "));
  }
  run_.note(fmt::format("taking the teacher's labels {} for {}", join(theirs, ", "),
                        fmt::join(indices(ids.size()), ", ")));
  return ids;
}

}  // namespace heed::tasks::detail
