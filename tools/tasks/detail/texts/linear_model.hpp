#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <heed/core/archive.hpp>
#include <heed/datasets/features.hpp>
#include <span>
#include <string>
#include <vector>

namespace heed::tasks::detail {

/// The distinct n-grams of a text. Each kind makes a vector of length 1/√2, so a text's length does not
/// change its scores, and its many character n-grams do not outweigh its words.
struct NgramSet {
  std::vector<Id> ids;  // words and pairs of words, then character n-grams
  Index words = 0;      // how many are of the first kind

  /// Calls `visit(ids, value)` for each kind, with the value that each of its n-grams has.
  void for_each_kind(const auto& visit) const {
    for (const auto kind : {std::span(ids).first(words), std::span(ids).subspan(words)}) {
      if (!kind.empty()) visit(kind, 1 / std::sqrt(2 * static_cast<float>(kind.size())));
    }
  }
};

/// A weight for each n-gram and label, most of them 0. It reads a whole text at once, whatever its length.
class LinearModel {
 public:
  struct Weight {
    Id ngram;
    Id label;
    float value;
  };
  /// The id of the bias, a feature that every text has with the value 1.
  static constexpr Id bias = 0;

  /// One whose weights are all 0.
  explicit LinearModel(Id labels);
  /// From the group "linear" of a checkpoint. Throws if it is unsound.
  LinearModel(const Archive& checkpoint, Id labels);
  void store(Archive& checkpoint) const;

  /// The same with the weights in int8.
  void store_quantized(Archive& checkpoint) const;

  /// In the order of the n-grams.
  std::vector<Weight> weights() const;
  /// Those of the same n-gram and label add up.
  void set_weights(std::vector<Weight> weights);
  void erase_if(const std::function<bool(const Weight&)>& is_dropped);
  /// Adds labels, whose weights are all 0, until there are so many.
  void grow(Id labels);

  NgramSet ngrams(std::span<const std::string> forms) const;
  /// → `[labels]`
  std::vector<float> scores(std::span<const std::string> forms) const;

 private:
  void index_keys();

  Id labels_;
  std::array<datasets::FeatureOptions, 2> kinds_;
  std::vector<std::int64_t> keys_;  // n-gram × labels + label, in order
  Tensor values_;                   // for each key
  struct Entry {
    Id ngram;
    std::uint32_t first_key;
  };
  /// One for each n-gram, in order. That of an n-gram is at `starts_[n-gram >> shift_]`, or soon after.
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> starts_;
  int shift_ = 0;
};

}  // namespace heed::tasks::detail
