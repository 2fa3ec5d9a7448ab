#pragma once

#include <heed/autograd/ops.hpp>
#include <vector>

namespace heed::nn {

/// The keys and values that one layer has seen, so that a further token costs one row of work. It grows in
/// place. Its sequences, as many as the first call brings, all have the same length.
class KeyValueCache {
 public:
  /// The tokens that each sequence has so far, which is the place of its next.
  Index length() const { return length_; }
  /// Adds the keys and values of further tokens, and attends from their queries to all that there then are.
  /// Throws unless every sequence gets the same number.
  Tensor attend(const Tensor& q, const Tensor& k, const Tensor& v, const Lengths& lengths,
                const AttentionOptions& options);
  /// Goes on with these sequences, in this order and with repeats. Throws if one is out of range.
  void select(const Ids& sequences);

 private:
  void reserve(Index slots, Index capacity);

  Tensor keys_;  // [slots · capacity, width]
  Tensor values_;
  std::vector<Id> slots_;  // of each sequence
  Index slot_count_ = 0;
  Index capacity_ = 0;
  Index length_ = 0;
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
  /// The tokens that each sequence has so far, which is the position of its next.
  Index length() const { return length_; }

  /// Goes on with these sequences, in this order and with repeats. Throws if one is out of range.
  void select(const Ids& sequences);

 private:
  friend struct Encoder;
  friend struct Decoder;
  struct Layer {
    KeyValueCache own;
    KeysAndValues memory;
  };

  void select_memories(const Ids& sequences);

  std::vector<Layer> layers_;
  Lengths memory_lengths_;
  Lengths queries_;  // for each sequence of the memory, how many neighbouring sequences share it
  Index length_ = 0;
};

using EncoderCache = DecoderCache;

}  // namespace heed::nn
