#include <heed/core/host.hpp>
#include <heed/core/ranks.hpp>
#include <heed/tasks/audit.hpp>
#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/multi_label/model.hpp>
#include <heed/tasks/detail/regressor/model.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/detail/training/folds.hpp>

namespace heed::tasks {
namespace {

using datasets::TaggedSentence;
using datasets::TextExample;

/// `audit_fold(train, held_out, options)` returns a FoldAudit.
template <class Example>
Audit cross_validate(std::span<const Example> examples, int folds, TrainOptions options,
                     const auto& audit_fold) {
  const std::vector<std::vector<std::size_t>> groups = detail::copies_in(examples);
  if (folds < 2 || folds > std::ssize(groups))
    throw Error("audit: {} folds do not suit {} different texts", folds, groups.size());
  Audit result;
  for (const std::vector<std::size_t>& group : groups) {
    const std::string answer = detail::answer_key(examples[group[0]]);
    if (std::ranges::any_of(group, [&](std::size_t i) { return detail::answer_key(examples[i]) != answer; }))
      result.conflicts.push_back(group);
  }
  const std::vector<std::size_t> fold_of = detail::deal_into_folds(examples, folds, options.seed);

  const bool is_verbose = std::exchange(options.verbose, false) && this_rank() == 0;
  options.out.clear();
  options.resume = false;
  options.warn = nullptr;
  detail::FoldAudit::Suspects suspects;
  for (int fold = 0; fold < folds; ++fold) {
    if (is_verbose)
      heed::detail::write_progress(fmt::format("training for fold {} of {}\n", fold + 1, folds));
    std::array<std::vector<Example>, 2> parts;
    for (std::size_t i = 0; i < examples.size(); ++i)
      parts[std::cmp_equal(fold_of[i], fold) ? 1 : 0].push_back(examples[i]);
    detail::FoldAudit found = audit_fold(parts[0], parts[1], options);
    result.scores.resize(found.metrics.size());
    for (auto scores = result.scores.begin(); const char* name : found.metrics) {
      scores->first = name;
      (scores++)->second.push_back(found.report[name]);
    }
    std::ranges::move(found.suspects, std::back_inserter(suspects));
  }
  std::ranges::sort(suspects, {},
                    [](const auto& entry) { return std::pair(-entry.first, entry.second.line); });
  for (auto& [doubt, mistake] : suspects) result.suspects.push_back(std::move(mistake));
  return result;
}

}  // namespace

Audit audit(std::span<const TextExample> examples, datasets::Target target, int folds,
            const TrainOptions& options) {
  using enum datasets::Target;
  Audit result = cross_validate(examples, folds, options,
                                target == label    ? detail::audit_classifier
                                : target == labels ? detail::audit_multi_label
                                                   : detail::audit_regressor);
  if (target == value) result.suspects.resize((examples.size() + 9) / 10);
  return result;
}

Audit audit(std::span<const TaggedSentence> sentences, int folds, const TrainOptions& options) {
  return cross_validate(sentences, folds, options, detail::audit_tagger);
}

}  // namespace heed::tasks
