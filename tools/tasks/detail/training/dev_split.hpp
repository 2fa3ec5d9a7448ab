#pragma once

#include <heed/datasets/split.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

namespace heed::tasks::detail {

/// The split ignores the seed, so that runs can be compared, and an update holds out what its parent did.
datasets::SplitOptions split_options_of(const TrainingRun& run);
/// Prints a note on the split, and returns whether it holds out enough examples to be used.
bool accepts_split(const TrainingRun& run, std::size_t held_out, std::size_t all);
/// Warns if some of `all` the texts of a `part`, "dev" or "test", are in the training data or known to the
/// parent.
void warn_of_overlap(const TrainOptions& options, std::string_view part, std::size_t all, Index in_training,
                     double known = 0);

/// Returns `fit(run, examples, dev)`. If `dev` is empty and `holds_out`, a part of `examples` is the dev set.
template <class Examples>
auto with_dev_set(TrainingRun& run, const Examples& examples, const Examples& dev, const auto& fit,
                  bool holds_out = true) {
  using datasets::detail::text_hashes;
  if (!dev.empty())
    warn_of_overlap(run.options(), "dev", dev.size(), datasets::count_overlap(examples, dev),
                    run.seen().count_among(text_hashes(dev)));
  if (dev.empty() && holds_out) {
    const auto split = [&] {
      if constexpr (std::ranges::range<Examples>) {
        return datasets::hold_out(std::vector(examples.begin(), examples.end()), split_options_of(run));
      } else {
        return datasets::hold_out(examples, split_options_of(run));
      }
    }();
    if (accepts_split(run, split.held_out.size(), examples.size())) {
      run.learns_from(text_hashes(split.train));
      return fit(run, split.train, split.held_out);
    }
  }
  run.learns_from(text_hashes(examples));
  return fit(run, examples, dev);
}

}  // namespace heed::tasks::detail
