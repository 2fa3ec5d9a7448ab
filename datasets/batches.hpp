#pragma once

#include <heed/datasets/corpus.hpp>
#include <heed/datasets/plan.hpp>

namespace heed::datasets {

namespace detail {

/// What only the ready-made tasks put into a batch. Each is empty unless its corpus has it.
struct TaskColumns {
  Ids fine_labels;  // [rows]: a second tag
  /// As `labels`: a row in the task's own table of targets, such as a teacher's logits; or `no_label`.
  Ids target_rows;
  /// [rows], for pairs: 0 in the first text and 1 in the second, plus 2 for a token that both have.
  Ids segments;
  Ids hints;  // [rows]: what a token's id does not show, such as the space before it
};

}  // namespace detail

/// Examples laid end to end, a row for each token. An example longer than the model's limit is cut into
/// several sequences: windows that overlap for tagging, and plain pieces for classifying.
struct Batch : detail::TaskColumns {
  Ids ids;          // [rows] words
  Lengths lengths;  // the rows of each sequence
  Ids features;     // hashed features, row after row
  Lengths bags;     // the features of each row

  /// For the loss: [rows] when tagging, else [examples]. `no_label` also stands for a label that the model
  /// lacks, and for a row that is only context.
  Ids labels;

  /// For scoring: as `labels`, but those that the model lacks keep their ids, and so count as errors.
  Ids truth;

  std::vector<Index> examples;  // their numbers in the corpus
  Lengths example_lengths;      // the tokens of each; a classifier pools over these
  Ids token_rows;               // for each token of the examples, the row that predicts it

  Index tokens() const { return ids.size(); }
};

struct BatchOptions {
  Index tokens = 600;  // the budget of a batch; a longer example gets one of its own
  Index epochs = 1;    // how many the range covers; optim::train has its own count
  bool shuffle = true;
  std::uint64_t seed = 1;
  Index max_length = 512;  // of a sequence; this and the next apply to text alone
  /// With a value of a, a word seen n times in training becomes unknown with probability a / (a + n).
  float word_dropout = 0;
};

namespace detail {

/// The batches of a corpus, made on demand. The corpus must outlive it.
class Batches {
 public:
  /// Throws if an option is out of range.
  Batches(const Corpus& corpus, const BatchOptions& options);
  Batches(const Corpus&&, const BatchOptions&) = delete;

  /// The number of batches in an epoch, counted from 0.
  Index count(Index epoch) const { return plan_.count(epoch); }
  /// One rank's share of batch `i`. Throws if there is no such batch or rank.
  Batch batch(Index epoch, Index i, int rank = 0, int ranks = 1) const;
  /// Changes with the data, the lexicon and every option but `epochs`.
  std::uint64_t fingerprint() const;

  BatchIterator<Batches, Batch> begin() const { return {*this, options_.epochs}; }
  static std::default_sentinel_t end() { return {}; }

 private:
  const Corpus* corpus_;
  BatchOptions options_;
  BatchPlan plan_;
};

}  // namespace detail

/// A source for optim::train, and a range over all epochs: `for (const Batch& batch : batches(corpus))`.
inline detail::Batches batches(const Corpus& corpus, const BatchOptions& options = {}) {
  return {corpus, options};
}
detail::Batches batches(const Corpus&&, const BatchOptions& = {}) = delete;

/// Texts to predict for, as one batch without labels, cut as in training.
Batch tagging_batch(const Lexicon& lexicon, std::span<const Tokens> texts, Index max_length = 512);
Batch classifying_batch(const Lexicon& lexicon, std::span<const Tokens> texts, Index max_length = 512);

namespace detail {

/// What a batch needs to know about one token.
struct TokenRow {
  std::string_view form;
  Id word = 0;
  bool dropped = false;
  Id target = no_label;
  Id fine_target = no_label;
  Id target_row = no_label;
  Id segment = 0;
  Id hint = 0;
};

/// A batch with an example for each of the `sequences` of `rows`, none of them cut.
Batch unlabelled_batch(std::span<const TokenRow> rows, const Lengths& sequences,
                       const FeatureOptions& features);

}  // namespace detail

}  // namespace heed::datasets
