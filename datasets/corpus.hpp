#pragma once

#include <heed/core/archive.hpp>
#include <heed/core/lengths.hpp>
#include <heed/datasets/features.hpp>
#include <heed/datasets/packed_sentences.hpp>
#include <heed/datasets/read.hpp>
#include <heed/datasets/tokenizer.hpp>

namespace heed::datasets {

/// Everything that turns raw text into a model's ids. A checkpoint stores it beside the weights.
struct Lexicon {
  Tokenizer tokenizer;
  Vocabulary words{Vocabulary::Unknown::yes};
  Vocabulary labels;
  FeatureOptions features;

  /// The lists "tokenizer", "words", "labels" and "features".
  std::map<std::string, std::vector<std::string>> lists() const;
  /// From a checkpoint that was saved with `lists()`. Throws if one is missing or malformed.
  static Lexicon from_checkpoint(const Archive& checkpoint);
};

namespace detail {

/// What batches are made from.
struct CorpusTokens {
  bool tagged = false;           // a label for each token, rather than for each example
  Vocabulary forms;              // every distinct token, in `words` or not
  std::vector<Id> word_of_form;  // ids in `words`
  std::vector<Id> tokens;        // ids in `forms`, example after example

  /// How many labels the model knows. Those that only this corpus has follow them in `labels`.
  Id known_labels = 0;

  // Each of these is empty, or has what TaskColumns in batches.hpp says.
  Vocabulary fine_labels;
  std::vector<Id> fine_targets;
  std::vector<Id> target_rows;
  std::vector<Id> segments;
  std::vector<Id> hints;
};

}  // namespace detail

/// Examples as numbers, with the lexicon that made them.
struct Corpus : Lexicon, detail::CorpusTokens {
  Lengths lengths;          // the tokens of each example
  std::vector<Id> targets;  // for each token or example: its id in `labels`, or `no_label`
};

struct IndexOptions {
  Index min_count = 1;  // rarer words are unknown
  FeatureOptions features{};
  std::optional<Tokenizer> tokenizer{};  // learned from the examples unless given
};

/// Indexes training data. Words are numbered by frequency and labels in alphabetical order.
/// Throws if a sentence has more or fewer tags than tokens, or a text has several labels or a pair.

Corpus index(std::span<const TextExample> texts, const IndexOptions& options = {});
Corpus index(const PackedSentences& sentences, const IndexOptions& options = {});

/// Indexes other data with the lexicon of the training data, which may be its corpus. With a plain reference,
/// `index(data, {...})` would be ambiguous.
Corpus index(const PackedSentences& sentences, std::reference_wrapper<const Lexicon> lexicon);
Corpus index(std::span<const TextExample> texts, std::reference_wrapper<const Lexicon> lexicon);

}  // namespace heed::datasets
