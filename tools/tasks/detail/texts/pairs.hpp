#pragma once

#include <heed/datasets/corpus.hpp>
#include <heed/tasks/detail/tokenizers/word_tokenizer.hpp>

// Two texts as one sequence. A pair that does not fit a window becomes several: each part of the longer text
// beside all of the shorter, or beside its own part of it if that is long too.
namespace heed::tasks::detail {

Encoding joined_pair(const Encoding& first, const Encoding& second, Index window);

/// Makes an example of each window, from a corpus in which the texts of a pair follow each other. It has the
/// target of the first.
void join_pairs(datasets::Corpus& corpus, Index window);

}  // namespace heed::tasks::detail
