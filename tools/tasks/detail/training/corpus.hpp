#pragma once

#include <heed/datasets/corpus.hpp>
#include <heed/datasets/packed_sentences.hpp>
#include <heed/tasks/detail/tokenizers/word_tokenizer.hpp>

// Prepares a corpus for batching.
namespace heed::tasks::detail {

/// Indexes with a tokeniser whose vocabulary is fixed. Labels are numbered as they occur; see `relabel`.
datasets::Corpus index_tokens(std::span<const datasets::TextExample> texts, const WordTokenizer& tokenizer);
/// A word's tag is on the row that answers for it, and its other rows have none.
datasets::Corpus index_tokens(const datasets::PackedSentences& sentences, const WordTokenizer& tokenizer);

/// Numbers the targets as `labels` does, which must have them all.
void relabel(datasets::Corpus& corpus, datasets::Vocabulary labels);

/// Makes an example of each window of those that are longer than one. The windows of a text are of like
/// length and all have its label. Those of a sentence overlap, and each tag counts in one.
void split_into_windows(datasets::Corpus& corpus, Index window);

}  // namespace heed::tasks::detail
