#pragma once

#include <heed/core/shape.hpp>
#include <initializer_list>
#include <memory>
#include <vector>

namespace heed {

/// How the rows of a `[tokens, width]` batch divide into sequences, laid end to end with no padding.
/// Immutable; copies share it.
class Lengths {
 public:
  Lengths() : Lengths(std::vector<Index>{}) {}
  /// A length may be 0. Throws on a negative one.
  Lengths(const std::vector<Index>& lengths);
  Lengths(std::initializer_list<Index> lengths) : Lengths(std::vector<Index>(lengths)) {}

  /// The number of sequences.
  Index size() const { return static_cast<Index>(starts_->size()) - 1; }
  /// The rows of a sequence. This and `start` are unchecked.
  Index operator[](Index sequence) const { return start(sequence + 1) - start(sequence); }
  /// The first row of a sequence; `start(size())` is `total()`.
  Index start(Index sequence) const { return starts_->data()[sequence]; }
  /// The rows of all sequences.
  Index total() const { return starts_->back(); }
  Index longest() const { return longest_; }
  bool operator==(const Lengths& other) const { return *starts_ == *other.starts_; }

 private:
  std::shared_ptr<const std::vector<Index>> starts_;
  Index longest_ = 0;
};

}  // namespace heed
