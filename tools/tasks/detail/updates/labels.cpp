#include <fmt/ranges.h>

#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {

datasets::Vocabulary in_natural_order(std::vector<std::string> labels) {
  const bool are_numbers = std::ranges::all_of(labels, [](const std::string& label) {
    return label.find_first_not_of("0123456789") == std::string::npos;
  });
  std::ranges::sort(labels, {}, [&](const std::string& label) {
    return std::pair(are_numbers ? label.size() : 0, std::string_view(label));
  });
  return datasets::Vocabulary(std::move(labels));
}

datasets::Vocabulary labels_for(const TrainingRun& run, const datasets::Vocabulary& of_examples,
                                const std::string& name) {
  const bool is_fixed = run.began_in_0_2() || run.is_fold();
  if (!run.updates() && !is_fixed) return of_examples;
  datasets::Vocabulary labels(list_in(is_fixed ? *run.stopped() : *run.parent(), name));
  const Id old = labels.size();
  const auto is_shared = [&](const std::string& label) { return label != "O" && labels.contains(label); };
  const auto is_new = [&](const std::string& label) { return !labels.contains(label); };
  const std::vector<std::string>& own = of_examples;
  if (!is_fixed && old > 0 && std::ranges::any_of(own, is_new) && std::ranges::none_of(own, is_shared) &&
      !run.options().keep_labels && run.stopped() == nullptr) {
    refuse_unclear_update(run, fmt::format("the training data has none of its {} {} ({}), but {}", old, name,
                                           some_of(labels.entries()), some_of(own)));
  }
  for (const std::string& label : own) labels.add(label);
  if (!is_fixed && !run.has_finished() && labels.size() > 0)
    run.note(fmt::format(
        "updating {}: kept its {} {}, and added {}{}", run.options().from, old, name, labels.size() - old,
        labels.size() > old ? " (" + some_of(std::span(labels.entries()).subspan(old)) + ")" : ""));
  return labels;
}

void refuse_other_tag_set(const TrainingRun& run, const datasets::Vocabulary& tags, const std::string& name) {
  if (!run.updates() || run.options().keep_labels || run.stopped() != nullptr) return;
  const datasets::Vocabulary old(list_in(*run.parent(), name));
  Index lead_of_new = 0;
  for (Id id = 0; id < tags.size(); ++id)
    lead_of_new += old.contains(tags[id]) ? -tags.count(id) : tags.count(id);
  if (old.size() == 0 || lead_of_new <= 0) return;
  refuse_unclear_update(
      run, fmt::format("most words of the training data have {} ({}) that are not among its {} ({})", name,
                       some_of(tags.entries()), old.size(), some_of(old.entries())));
}

void refuse_unclear_update(const TrainingRun& run, const std::string& difference) {
  throw Error(
      "{}: {}. To add to what it knows, give --keep-labels; to start another job from it, --replace-labels",
      run.options().from, difference);
}

std::string some_of(std::span<const std::string> labels) {
  const auto shown = labels.first(std::min<std::size_t>(labels.size(), 3));
  return fmt::format("'{:.40}'{}", fmt::join(shown, "', '"), labels.size() > 3 ? ", ..." : "");
}

}  // namespace heed::tasks::detail
