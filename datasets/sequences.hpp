#pragma once

#include <heed/core/tensor.hpp>
#include <heed/datasets/batches.hpp>

namespace heed::datasets {

/// An example made of real numbers: the frames of a sound, the patches of an image, or one row of a table.
struct Sequence {
  Tensor values;        // [length, width]
  Id label = no_label;  // a class to predict
  Tensor target{};      // numbers to predict, of any one shape; or absent
};

/// Sequences laid end to end, without padding.
struct SequenceBatch {
  Tensor values;    // [tokens, width]
  Lengths lengths;  // the rows of each sequence
  Ids labels;       // [examples]
  Tensor targets;   // [examples, ...] or absent
  /// Their positions among the sequences given.
  std::vector<Index> examples;

  Index tokens() const { return lengths.total(); }
};

namespace detail {

/// The batches of some sequences, made on demand: a source for optim::train, and a range over all epochs.
class SequenceBatches {
 public:
  /// Shares the tensors. Throws, naming the sequence, if widths or the shapes of targets differ or a number
  /// is not finite; and if an option is out of range.
  SequenceBatches(std::vector<Sequence> sequences, const BatchOptions& options);

  /// The number of batches in an epoch, counted from 0.
  Index count(Index epoch) const { return plan_.count(epoch); }
  /// One rank's share of batch `i`. Throws if there is no such batch or rank.
  SequenceBatch batch(Index epoch, Index i, int rank = 0, int ranks = 1) const;
  /// Changes with the data and every option but `epochs`.
  std::uint64_t fingerprint() const;

  BatchIterator<SequenceBatches, SequenceBatch> begin() const { return {*this, options_.epochs}; }
  static std::default_sentinel_t end() { return {}; }

 private:
  std::vector<Sequence> sequences_;
  BatchOptions options_;
  BatchPlan plan_;
};

}  // namespace detail

inline detail::SequenceBatches batches(std::vector<Sequence> sequences, const BatchOptions& options = {}) {
  return {std::move(sequences), options};
}

/// All the sequences as one batch, in their order. Throws as SequenceBatches does, and if there are none.
SequenceBatch sequence_batch(std::span<const Sequence> sequences);

}  // namespace heed::datasets
