#pragma once

#include <functional>
#include <heed/core/archive.hpp>
#include <heed/core/ids.hpp>
#include <heed/core/lengths.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/datasets/features.hpp>
#include <heed/datasets/packed_sentences.hpp>
#include <heed/datasets/read.hpp>
#include <heed/datasets/tokenizer.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace heed::datasets {

/// All that stands between raw text and a model's ids. A checkpoint stores it beside the weights.
struct Lexicon {
  using Lists = std::map<std::string, std::vector<std::string>>;

  Tokenizer tokenizer;
  Vocabulary words{Vocabulary::Unknown::yes};
  Vocabulary labels;
  FeatureOptions features;

  /// The lists "tokenizer", "words", "labels" and "features".
  Lists lists() const;
  /// From a checkpoint that was saved with `lists()`. Throws if one is missing or malformed.
  static Lexicon from_checkpoint(const Archive& checkpoint);
  /// Passes over other lists. Throws if one of the four is missing or malformed.
  static Lexicon from_lists(Lists lists);
};

/// Examples as numbers, with the lexicon that made them.
struct Corpus : Lexicon {
  bool tagged = false;  // a label for each token, rather than for each example
  Lengths lengths;      // the tokens of each example

  Vocabulary forms;              // every distinct token, in `words` or not
  std::vector<Id> word_of_form;  // ids in `words`
  std::vector<Id> tokens;        // ids in `forms`, example after example
  std::vector<Id> targets;       // ids in `labels`, or `no_label`
  /// How many labels the model knows. Those that only this corpus has follow them in `labels`.
  Id known_labels = 0;

  /// The second tags of tagged training data; both are empty if it has none.
  Vocabulary fine_labels;
  std::vector<Id> fine_targets;

  /// For each token, if the examples are pairs of texts; see Batch.
  std::vector<Id> segments;
};

struct IndexOptions {
  Index min_count = 1;  // rarer words are unknown
  FeatureOptions features{};
  std::optional<Tokenizer> tokenizer{};  // learned from the examples unless given
};

/// A lexicon or a corpus. A plain reference would make braces given to `index` ambiguous.
using LexiconReference = std::reference_wrapper<const Lexicon>;

/// Indexes training data. Words are numbered by frequency and labels in alphabetical order.
/// Throws if a sentence has more or fewer tags than tokens.
Corpus index(std::span<const TaggedSentence> sentences, const IndexOptions& options = {});
Corpus index(std::span<const LabelledText> texts, const IndexOptions& options = {});
Corpus index(const PackedSentences& sentences, const IndexOptions& options = {});

/// Indexes other data with the lexicon of the training data, which may be its corpus.
Corpus index(std::span<const TaggedSentence> sentences, LexiconReference lexicon);
Corpus index(std::span<const LabelledText> texts, LexiconReference lexicon);

}  // namespace heed::datasets
