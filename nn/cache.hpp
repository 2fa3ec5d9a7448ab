#pragma once

#include <algorithm>
#include <heed/autograd/ops.hpp>
#include <vector>

namespace heed::nn {

/// The keys and values that one layer has seen, so that a further token costs one row of work. It grows in
/// place. It has as many sequences as the first call brings, and their lengths may differ.
class KeyValueCache {
 public:
  /// The tokens that the longest sequence has so far, which is the position of its next.
  Index length() const { return lengths_.empty() ? 0 : std::ranges::max(lengths_); }
  /// The position of each token, if so many more were added to each sequence.
  Ids positions(const Lengths& added) const;
  /// Adds the keys and values of further tokens, and attends from their queries to all that there then are.
  Tensor attend(const Tensor& q, const Tensor& k, const Tensor& v, const Lengths& lengths,
                const AttentionOptions& options);
  /// Goes on with these sequences, in this order and with repeats. Throws if one is out of range.
  void select(const Ids& sequences);
  /// Empties one sequence, which then starts again at position 0. Throws if it is out of range.
  void clear(Id sequence);

 private:
  void check_sequence(Id sequence) const;
  void reserve(Index slots, Index capacity);

  Tensor keys_;  // [slots · capacity, width]
  Tensor values_;
  std::vector<Id> slots_;  // of each sequence
  std::vector<Index> lengths_;
  Index slot_count_ = 0;
  Index capacity_ = 0;
};

/// What queries can attend to: both tensors are `[tokens, width]`.
struct KeysAndValues {
  Tensor keys;
  Tensor values;
  Lengths lengths;
};

/// The same for a stack of blocks. An Encoder's starts empty; `Decoder::start` makes one that also holds the
/// memory.
class DecoderCache {
 public:
  /// These four are as for one layer.
  Index length() const { return lowest().length(); }
  Ids positions(const Lengths& added) const { return lowest().positions(added); }
  void select(const Ids& sequences);
  void clear(Id sequence);

 private:
  friend struct Encoder;
  friend struct Decoder;
  struct Layer {
    KeyValueCache own;
    KeysAndValues memory;
  };

  const KeyValueCache& lowest() const;
  void select_memories(const Ids& sequences);

  std::vector<Layer> layers_;
  Lengths memory_lengths_;
  Lengths queries_;  // for each sequence of the memory, how many neighbouring sequences share it
};

using EncoderCache = DecoderCache;

}  // namespace heed::nn
