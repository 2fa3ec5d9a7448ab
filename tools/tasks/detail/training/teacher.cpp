#include <fmt/ranges.h>

#include <heed/autograd/tape.hpp>
#include <heed/datasets/tokenizer.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/detail/training/teacher.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks::detail {
namespace {

/// The same for texts that differ only in case and spacing.
std::string bare_spelling(std::string_view text) {
  static const datasets::Tokenizer lower = datasets::Tokenizer().lower_cased();
  std::string bare = lower.form(text);
  std::erase(bare, ' ');
  return bare;
}

}  // namespace

void Taught::copy_answer(std::size_t i, const std::vector<Id>& own, float* row) const {
  for (std::size_t label = 0; label < own.size(); ++label)
    row[own[label]] = answers[(i * own.size()) + label];
}

std::vector<Id> Taught::ids_in(const datasets::Vocabulary& own) const {
  std::vector<Id> ids(labels.size());
  std::ranges::transform(labels, ids.begin(), [&](const std::string& label) { return own.id(label); });
  return ids;
}

Teacher::Teacher(const TrainingRun& run, const std::vector<std::string>& dev_texts) : run_(run) {
  const TrainOptions& options = run.options();
  if (options.teacher.empty() != options.unlabelled.empty())
    throw Error("distilling needs both a teacher and unlabelled text");
  if (options.teacher.empty()) return;
  if (options.class_weights) throw Error("a teacher's probabilities cannot be combined with class weights");
  checkpoint = read_model(options.teacher);
  of_task(checkpoint, run.task());

  datasets::Vocabulary held_out;
  for (const std::string& text : dev_texts) held_out.add(bare_spelling(text));
  std::uint64_t fingerprint = fingerprint_of_tensors(checkpoint.group("parameters"));
  for (const datasets::TextExample& example : options.unlabelled) {
    if (example.text.empty() || held_out.contains(bare_spelling(example.text + example.pair))) continue;
    texts.push_back({.text = example.text, .pair = example.pair});
    fingerprint = fnv1a(example.pair, fnv1a(example.text, fingerprint));
  }
  if (texts.empty()) throw Error("all of the unlabelled text is empty, or also in the dev set");
  if (texts.size() < options.unlabelled.size()) {
    run_.note(fmt::format("left out {} unlabelled texts that are empty or in the dev set",
                          options.unlabelled.size() - texts.size()));
  }
  taught = {.count = texts.size(),
            .labels = list_in(checkpoint, "labels"),
            .run_settings = {{"teacher", in_hex(fingerprint)}}};
}

void Teacher::match_labels(const datasets::Vocabulary& training) {
  std::vector<std::string>& theirs = taught.labels;
  std::map<std::string, std::string> by_name;
  for (const std::string& label : training.entries()) by_name[bare_spelling(label)] = label;
  std::vector<std::string> matched;
  for (const std::string& label : theirs) {
    const auto found = by_name.find(bare_spelling(label));
    if (training.contains(label) || found != by_name.end())
      matched.push_back(training.contains(label) ? label : found->second);
  }
  // Only a published model's labels are in the order of their numbers.
  if (matched.size() < theirs.size() && !checkpoint.contains("history") &&
      std::ssize(theirs) == training.size()) {
    matched.clear();
    while (matched.size() < theirs.size() && training.contains(std::to_string(matched.size())))
      matched.push_back(std::to_string(matched.size()));
    if (matched.size() == theirs.size())
      run_.note(fmt::format("taking the teacher's labels {} for {}", fmt::join(theirs, ", "),
                            fmt::join(matched, ", ")));
  }
  if (matched.size() < theirs.size()) {
    throw Error(
        "{}: the teacher's labels ({:.200}) are not all among those of the training data ({:.200}); spell "
        "them as the teacher does",
        checkpoint.source(), fmt::format("{}", fmt::join(theirs, ", ")),
        fmt::format("{}", fmt::join(training.entries(), ", ")));
  }
  theirs = std::move(matched);
}

Tensor TaughtLoss::operator()(const Tensor& logits, const Ids& targets,
                              const CrossEntropyOptions& scoring) const {
  if (taught_->count == 0) return cross_entropy(logits, targets, scoring);
  const Index labels = logits.shape()[1];
  Tensor shares = Tensor::zeros(logits.shape());
  float* row = shares.mutable_data();
  float count = 0;
  for (const Id target : targets) {
    if (target >= labels) {
      taught_->copy_answer(target - labels, ids_, row);
    } else if (target != no_label) {
      std::fill_n(row, labels, scoring.smoothing / static_cast<float>(labels));
      row[target] += 1 - scoring.smoothing;
    }
    count += target == no_label ? 0 : 1;
    row += labels;
  }
  return with_loss_weight(sum(shares * log_softmax(logits)) / -std::max(count, 1.0F), count);
}

}  // namespace heed::tasks::detail
