#pragma once

#include <heed/core/archive.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/settings.hpp>

namespace heed::tasks::detail {

/// A model's logits for some texts, and the right decisions: both `[texts, labels]`.
struct LabelDecisions {
  std::size_t labels = 0;
  std::vector<float> logits{};
  std::vector<bool> truth{};
};

/// Any number of labels for each text: those whose probability reaches their threshold.
struct Thresholds {
  std::vector<double> thresholds;

  Thresholds(const Archive& description, Id labels);

  Fields fields() { return {{"thresholds", &thresholds}}; }

  /// The likeliest first.
  std::vector<Answer> chosen(std::span<const float> logits) const;

  /// Sets the thresholds that give the best sum of micro-F1 and macro-F1, and returns the mean of the two.
  double fit(const LabelDecisions& decisions);
};

/// For each label: its logits are multiplied by the slope, and then get the offset.
struct LabelCalibration {
  std::vector<double> slopes;
  std::vector<double> offsets;
};

/// Platt scaling of each label, in place. A rare label had little training, so its logits vary too little.
LabelCalibration calibrate_labels(LabelDecisions& decisions);

}  // namespace heed::tasks::detail
