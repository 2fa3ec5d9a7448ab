#pragma once

#include <heed/autograd/ops.hpp>
#include <heed/datasets/batches.hpp>
#include <heed/tasks/detail/training/hyperparameters.hpp>
#include <optional>

namespace heed::tasks::detail {

/// What one step of a backbone and its heads learns from.
struct TrainingBatch : datasets::Batch {
  CrossEntropyOptions scoring;                // for `labels`
  std::optional<datasets::Batch> characters;  // running text, for a head that finds its words
  float adversarial = 0;                      // the size of the adversarial noise at this step
  float frozen = 0;                           // the share of the layers that are frozen by now

  Index tokens() const { return Batch::tokens() + (characters ? characters->tokens() : 0); }
};

/// A source for the training loop: each batch of a corpus, with one of `characters`, if any, beside it.
/// The corpora must outlive it.
class TrainingData {
 public:
  TrainingData(const datasets::Corpus& corpus, const datasets::Corpus* characters,
               const SupervisedHyperparameters& hyperparameters, Index window, std::uint64_t seed);

  Index count(Index epoch) const { return batches_.count(epoch); }
  std::uint64_t fingerprint() const { return batches_.fingerprint(); }
  TrainingBatch batch(Index epoch, Index i, int rank, int ranks) const;

 private:
  SupervisedHyperparameters hyperparameters_;
  datasets::detail::Batches batches_;
  CrossEntropyOptions scoring_;
  std::optional<datasets::detail::Batches> characters_;
};

/// For each label, the weight that gives all of them the same total over `targets`.
std::vector<float> balancing_weights(std::span<const Id> targets, Id labels);

}  // namespace heed::tasks::detail
