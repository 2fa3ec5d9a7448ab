#pragma once

#include <cstdint>
#include <functional>
#include <heed/tasks/detail/network.hpp>
#include <heed/tasks/detail/run.hpp>

namespace heed::tasks::detail {

/// What a task brings to a run.
struct Course {
  const datasets::Corpus& corpus;
  const datasets::Corpus* segmentation = nullptr;
  const Network& network;
  std::function<double()> dev_score;  // empty without dev data
  std::uint64_t dev_fingerprint = 0;
  /// Adds to the checkpoint of the best model, whose weights are in the parameters by then.
  std::function<void(Archive&)> amend{};
};

/// Throws if an example is too long to learn from: a step keeps the activations of all its windows.
void check_example_lengths(const datasets::Corpus& corpus, const Blueprint& blueprint);

/// Trains, and returns the checkpoint of the best model.
Archive fit(Parameters& parameters, const Blueprint& blueprint, const Course& course, const Run& run);

}  // namespace heed::tasks::detail
