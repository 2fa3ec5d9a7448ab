#include <cmath>
#include <heed/tasks/detail/training/batches.hpp>
#include <numeric>

namespace heed::tasks::detail {

TrainingData::TrainingData(const datasets::Corpus& corpus, const datasets::Corpus* characters,
                           const SupervisedHyperparameters& hyperparameters, Index window, std::uint64_t seed)
    : hyperparameters_(hyperparameters),
      batches_(corpus, {.tokens = hyperparameters.batch_tokens,
                        .seed = seed,
                        .max_length = window,
                        .word_dropout = hyperparameters.word_dropout}),
      scoring_{.smoothing = hyperparameters.smoothing} {
  if (const Id labels = corpus.labels.size(); hyperparameters.class_weights) {
    std::vector<Id> given = corpus.targets;  // without the soft targets
    for (std::size_t i = 0; i < corpus.target_rows.size(); ++i) {
      if (corpus.target_rows[i] != no_label) given[i] = no_label;
    }
    scoring_.class_weights = Tensor({labels}, balancing_weights(given, labels));
  }
  if (characters == nullptr) return;
  const double share = hyperparameters.segment_share > 0 ? hyperparameters.segment_share : 0.5;
  const auto tokens = static_cast<Index>(std::ceil(share * hyperparameters.batch_tokens));
  characters_ =
      datasets::detail::Batches(*characters, {.tokens = tokens, .seed = seed + 1, .max_length = window});
}

TrainingBatch TrainingData::batch(Index epoch, Index i, int rank, int ranks) const {
  TrainingBatch batch{batches_.batch(epoch, i, rank, ranks), scoring_};
  if (characters_) batch.characters = characters_->batch(epoch, i % characters_->count(epoch), rank, ranks);

  // The noise grows over the run, since at first it would drown the small embeddings.
  const SupervisedHyperparameters& chosen = hyperparameters_;
  const float epochs = static_cast<float>(epoch) + (static_cast<float>(i) / static_cast<float>(count(epoch)));
  const float grown = ((epochs / static_cast<float>(chosen.epochs)) - chosen.adversarial_from) /
                      (chosen.adversarial_full - chosen.adversarial_from);
  batch.adversarial = chosen.adversarial * std::clamp(grown, 0.0F, 1.0F);
  batch.frozen =
      std::max(chosen.frozen_at_start,
               chosen.frozen_by_end * ((1.5F * epochs / static_cast<float>(chosen.epochs)) - 0.5F));
  return batch;
}

std::vector<float> balancing_weights(std::span<const Id> targets, Id labels) {
  std::vector<Index> counts(labels);
  for (const Id target : targets) {
    if (target != no_label) ++counts[target];
  }
  const float mean =
      static_cast<float>(std::reduce(counts.begin(), counts.end())) / static_cast<float>(labels);
  std::vector<float> weights;
  weights.reserve(counts.size());
  for (const Index count : counts) weights.push_back(count > 0 ? mean / static_cast<float>(count) : 1);
  return weights;
}

}  // namespace heed::tasks::detail
