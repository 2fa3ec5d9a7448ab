#pragma once

#include <concepts>
#include <functional>
#include <heed/autograd/parameters.hpp>
#include <heed/core/ids.hpp>
#include <heed/core/lengths.hpp>
#include <memory>

namespace heed::tasks {

/// Turns a backbone's vectors into a task's logits. A row is a token for a tagger, and a text otherwise.
/// Several threads may use one at once.
class Head {
 public:
  /// The right answers for the rows of a batch.
  struct Targets {
    Ids labels{};     // [rows], if each has one; `no_label` where a token has none
    Tensor values{};  // or else [rows, outputs]: from 0 to 1 for each label, or a standardised number
    Lengths lengths{};
  };

  virtual ~Head() = default;

  /// `[rows, width] → [rows, outputs]`. `lengths` has the rows of each sentence; a text is one row.
  virtual Tensor logits(const Tensor& vectors, const Lengths& lengths) const = 0;

  /// The mean loss over the rows. Return an undefined tensor to use the task's own loss.
  virtual Tensor loss(const Tensor& /*logits*/, const Targets& /*targets*/) const { return {}; }

  /// The scores to predict from, if not the logits: the logarithms of a CRF's marginals, say. The task
  /// calibrates the result.
  virtual Tensor decode(const Tensor& logits, const Lengths& /*lengths*/) const { return logits; }
};

/// Lets `TrainOptions::head` name a head of yours, and lets the checkpoints that hold it load. Throws if the
/// name is empty or taken.
void register_head(
    const std::string& name,
    const std::function<std::unique_ptr<Head>(const Scope&, Index width, Index outputs)>& make);

/// The same for a head whose constructor is `Own(scope, width, outputs)`.
template <std::derived_from<Head> Own>
void register_head(const std::string& name) {
  register_head(name, [](const Scope& scope, Index width, Index outputs) {
    return std::make_unique<Own>(scope, width, outputs);
  });
}

}  // namespace heed::tasks
