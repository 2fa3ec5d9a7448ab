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
  /// For a label that the other model lacks: `no_opinion` leaves it out of the loss, and `ruled_out` gives it
  /// the probability 0.
  static constexpr float no_opinion = std::numeric_limits<float>::quiet_NaN();
  static constexpr float ruled_out = -std::numeric_limits<float>::infinity();

  explicit SoftTargets(Id labels) : labels_(labels) {}

  /// Adds and returns a row. `ids` maps the other model's `logits` to our labels; the rest get `of_the_rest`.
  std::span<float> add(std::span<const float> logits, std::span<const Id> ids, float of_the_rest);
  Id size() const { return static_cast<Id>(logits_.size() / labels_); }
  std::span<const float> operator[](std::size_t row) const {
    return std::span(logits_).subspan(row * labels_, labels_);
  }

  /// The head's own loss, if it has one. Otherwise the cross-entropy with a row of this table where `rows`
  /// names one, and with the label elsewhere.
  Tensor loss(const Head& head, const Tensor& logits, const Head::Targets& targets, const Ids& rows,
              const CrossEntropyOptions& scoring) const;

 private:
  Id labels_;
  std::vector<float> logits_;
};

}  // namespace heed::tasks::detail
