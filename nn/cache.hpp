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

/// The same for a stack of layers. It starts empty.
struct EncoderCache {
  std::vector<KeyValueCache> layers{};

  Index length() const { return layers.empty() ? 0 : layers.front().length(); }
  void select(const Ids& sequences) {
    for (KeyValueCache& layer : layers) layer.select(sequences);
  }
};

}  // namespace heed::nn
