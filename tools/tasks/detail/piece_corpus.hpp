#pragma once

#include <heed/datasets/corpus.hpp>
#include <heed/datasets/word_piece.hpp>

// Training data for a BERT: a corpus whose tokens are pieces, which is dealt into batches and cut into
// windows like any other. `labels` must have every label of the examples.
namespace heed::tasks::detail {

/// A word's tag is on its first piece, and the other pieces have none.
datasets::Corpus piece_corpus(std::span<const datasets::TaggedSentence> sentences,
                              const datasets::WordPiece& pieces, const datasets::Vocabulary& labels);
datasets::Corpus piece_corpus(std::span<const datasets::LabelledText> texts,
                              const datasets::WordPiece& pieces, const datasets::Vocabulary& labels);

}  // namespace heed::tasks::detail
