#pragma once

#include <heed/datasets/corpus.hpp>
#include <heed/tasks/detail/backbones/scratch/scratch.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

namespace heed::tasks::detail {

/// Reads the run's file of word vectors, and adds to `words` those that have one. → `[words, vector width]`
/// Throws if no word of the corpus has one.
Tensor add_word_vectors(datasets::Vocabulary& words, const datasets::Corpus& corpus,
                        const datasets::Vocabulary& storable, const ScratchConfig& config, TrainingRun& run);

}  // namespace heed::tasks::detail
