#pragma once

#include <heed/nn/layers.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/head.hpp>

namespace heed::tasks::detail {

/// Which head a checkpoint has.
struct HeadConfig {
  std::string name{};  // of a script's own; empty for a linear layer
  // The calibration of each output of a script's head. A linear layer has it folded into its weights.
  std::vector<double> scales{};
  std::vector<double> offsets{};

  Fields fields() {
    return {{"head", &name, ConfigField::omitted},
            {"head_scales", &scales, ConfigField::omitted},
            {"head_offsets", &offsets, ConfigField::omitted}};
  }
};

/// A head with a logit for each label: one linear layer, or a script's own head.
class OutputHead : public Head {
 public:
  /// A script's head lies under "own_head", whatever the `scope`. Throws if it is not registered.
  OutputHead(Parameters& parameters, std::string_view scope, Index width, Index outputs,
             HeadConfig config = {});

  /// Without `lengths`, each row is a sequence.
  Tensor logits(const Tensor& vectors, const Lengths& lengths = {}) const override;
  Tensor loss(const Tensor& logits, const Targets& targets) const override;

  /// The logits for prediction, decoded by a script's head.
  Tensor predict(const Tensor& vectors, const Lengths& lengths = {}) const;

  /// Changes a checkpoint of the model so that its logits are multiplied by `scales`, and then get `offsets`.
  void store_calibration(std::span<const double> scales, std::span<const double> offsets,
                         Archive& checkpoint) const;

  nn::Linear linear;  // absent under a script's head

 private:
  Tensor own_logits(const Tensor& vectors, const Lengths& lengths) const;
  Tensor calibrated(const Tensor& logits) const;

  HeadConfig config_;
  Index outputs_;
  std::shared_ptr<const Head> own_;
};

}  // namespace heed::tasks::detail
