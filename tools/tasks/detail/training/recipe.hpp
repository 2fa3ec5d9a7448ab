#pragma once

#include <heed/datasets/corpus.hpp>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/backbones/scratch/scratch.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

namespace heed::tasks::detail {

/// The kinds of examples in a corpus, in their order.
struct ExampleCounts {
  std::size_t own = 0;
  std::size_t repeated = 0;   // copies of those
  std::size_t distilled = 0;  // labelled by a teacher
  std::size_t rehearsed = 0;  // generated, and labelled by the parent

  std::size_t labelled() const { return own + repeated; }
  std::size_t real() const { return labelled() + distilled; }
};

struct RecipeInput {
  const datasets::Corpus& corpus;
  const TrainingRun& run;
  const ExampleCounts& counts;
};

struct ScratchDefaults {
  ScratchConfig config;
  SupervisedHyperparameters learning;
  // Of a small update: its epochs, and what its learning rate is divided by.
  int update_epochs = 2;
  float update_slowdown = 1;
};

/// Facts about the encoder to fine-tune and the corpus, for a recipe.
struct PretrainedFacts {
  double words;  // in the corpus
  int layers;
  bool is_sentence_encoder;
  bool is_unspaced;  // the corpus's language
};

/// A task's default settings for each kind of backbone, scaled to the corpus.
struct Recipe {
  ScratchDefaults (*from_scratch)(const RecipeInput&);
  /// Changes `fine_tuning_defaults`. It may be null.
  void (*fine_tuning)(const RecipeInput&, const PretrainedFacts&, SupervisedHyperparameters&) = nullptr;
};

/// Defaults for any task that answers for each word.
ScratchDefaults defaults_for_words(const datasets::Corpus& corpus);

/// As Devlin et al. fine-tune, scaled to the sizes of the model and the corpus.
SupervisedHyperparameters fine_tuning_defaults(const datasets::Corpus& corpus, const BertConfig& model,
                                               double words);

/// `standard` for a corpus of 200,000 tokens, and more for a smaller one, up to `most`.
double scaled(Index tokens, double standard, double power, double most);
int rounded(double value, int least);

/// A small corpus gets small batches, or it would have too few steps.
int batch_tokens_for(Index tokens, Index most);

}  // namespace heed::tasks::detail
