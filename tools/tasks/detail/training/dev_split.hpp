#pragma once

#include <heed/datasets/split.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

namespace heed::tasks::detail {

/// Returns `train(examples, dev)`, with a part of `examples` held out if `dev` is empty.
template <class Examples>
auto with_dev_set(const TrainingRun& run, const Examples& examples, const Examples& dev, const auto& train) {
  if (!dev.empty()) {
    if (const Index repeated = datasets::count_overlap(examples, dev); repeated > 0)
      run.warn(fmt::format("{} of the {} dev texts also occur in training", repeated, dev.size()));
    return train(examples, dev);
  }
  const auto split = [&] {
    const datasets::SplitOptions options{.seed = run.options().seed};
    if constexpr (std::ranges::range<Examples>) {
      return datasets::hold_out(std::vector(examples.begin(), examples.end()), options);
    } else {
      return datasets::hold_out(examples, options);
    }
  }();
  run.note(fmt::format("no --dev: holding out {} of the {} training examples", split.held_out.size(),
                       examples.size()));
  return train(split.train, split.held_out);
}

}  // namespace heed::tasks::detail
