#pragma once

#include <heed/tasks/detail/backbones/hashed/hashed.hpp>

namespace heed::tasks::detail {

/// Reads the run's file of word vectors, and adds to `words` those that have one. → `[words, vector width]`
/// Throws if no word of the corpus has one.
Tensor add_word_vectors(datasets::Vocabulary& words, const datasets::Corpus& corpus,
                        const datasets::Vocabulary& storable, const HashedConfig& config, TrainingRun& run);

}  // namespace heed::tasks::detail
