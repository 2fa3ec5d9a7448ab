#pragma once

#include <heed/autograd/ops.hpp>
#include <heed/tasks/head.hpp>
#include <limits>
#include <span>
#include <vector>

namespace heed::tasks::detail {

/// The logits of a teacher or a parent, to be learned in place of labels: a row for each text or word.
class SoftTargets {
 public:
  /// What stands for a label that the other model lacks. It may apply or not, as far as a teacher knows.
  static constexpr float no_opinion = std::numeric_limits<float>::quiet_NaN();
  static constexpr float ruled_out = -std::numeric_limits<float>::infinity();

  explicit SoftTargets(Id labels) : labels_(labels) {}

  /// `ids` are our labels for the other model's `logits`. Returns the new row.
  std::span<float> add(std::span<const float> logits, std::span<const Id> ids, float of_the_rest);
  Id size() const { return static_cast<Id>(logits_.size() / labels_); }
  std::span<const float> operator[](std::size_t row) const {
    return std::span(logits_).subspan(row * labels_, labels_);
  }

  /// The head's own loss, if it has one. Else the cross-entropy with the labels; but with the logits of this
  /// table, where `rows` has one.
  Tensor loss(const Head& head, const Tensor& logits, const Head::Targets& targets, const Ids& rows,
              const CrossEntropyOptions& scoring) const;

 private:
  Id labels_;
  std::vector<float> logits_;
};

}  // namespace heed::tasks::detail
