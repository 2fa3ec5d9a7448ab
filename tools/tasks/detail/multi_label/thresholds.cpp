#include <heed/datasets/metrics.hpp>
#include <heed/tasks/detail/multi_label/thresholds.hpp>

namespace heed::tasks::detail {

Thresholds::Thresholds(const Archive& description, Id labels) : thresholds(labels, 0.5) {
  restore(fields(), description);
  if (std::ssize(thresholds) != labels ||
      !std::ranges::all_of(thresholds, [](double each) { return each >= 0 && each <= 1; })) {
    throw Error("config/thresholds is not a probability for each label");
  }
}

std::vector<Answer> Thresholds::chosen(std::span<const float> logits) const {
  std::vector<Answer> answers;
  for (Id label = 0; label < std::ssize(logits); ++label) {
    if (const double probability = logistic(logits[label]); probability >= thresholds[label])
      answers.push_back({label, probability});
  }
  std::ranges::sort(answers, {},
                    [](const Answer& answer) { return std::pair(-answer.probability, answer.label); });
  return answers;
}

// For calibrated probabilities, the threshold that maximises an F1 is F1/2 (Lipton et al., 2014). A decision
// affects micro-F1 and its label's F1, each in inverse proportion to its count, so the best threshold is a
// weighted mean of the two. Unlike a search for each label's best cut, this cannot overfit a rare label.
double Thresholds::fit(const LabelDecisions& decisions) {
  const std::size_t labels = decisions.labels;
  std::vector<double> probabilities(decisions.logits.size());
  std::ranges::transform(decisions.logits, probabilities.begin(), logistic);
  thresholds.assign(labels, 0.25);
  for (int round = 0;; ++round) {
    std::vector<datasets::Matches> of_labels(labels);
    datasets::Matches total;
    for (std::size_t i = 0; i < probabilities.size(); ++i) {
      const bool is_chosen = probabilities[i] >= thresholds[i % labels];
      of_labels[i % labels] +=
          {decisions.truth[i] ? 1 : 0, is_chosen ? 1 : 0, is_chosen && decisions.truth[i] ? 1 : 0};
    }
    double macro = 0;
    for (const datasets::Matches& matches : of_labels) {
      total += matches;
      macro += matches.f1() / static_cast<double>(labels);
    }
    if (round == 6) return (total.f1() + macro) / 2;
    const auto counted = [](const datasets::Matches& matches) {
      return static_cast<double>(matches.expected + matches.predicted);
    };
    for (std::size_t label = 0; label < labels; ++label) {
      constexpr double prior_count =
          10;  // a label's own F1 is drawn towards the overall one by so many decisions
      const double count = counted(of_labels[label]);
      const double own =
          ((of_labels[label].f1() * count) + (total.f1() * prior_count)) / (count + prior_count);
      const double weight = counted(total) / (static_cast<double>(labels) * (count + prior_count));
      thresholds[label] = std::max(0.05, (total.f1() + (weight * own)) / (2 * (1 + weight)));
    }
  }
}

LabelCalibration calibrate_labels(LabelDecisions& decisions) {
  constexpr double slope_prior = 4;  // the precisions of normal priors, around 1 and around 0
  constexpr double shift_prior = 1;
  auto& [labels, logits, truth] = decisions;
  LabelCalibration fitted;
  for (std::size_t label = 0; label < labels; ++label) {
    double mean = 0;
    for (std::size_t i = label; i < logits.size(); i += labels)
      mean += logits[i] * static_cast<double>(labels) / static_cast<double>(logits.size());
    double slope = 1;  // about the mean
    double shift = 0;
    for (int round = 0; round < 30; ++round) {  // of Newton's method
      std::array gradient{slope_prior * (slope - 1), shift_prior * shift};
      std::array curvature{slope_prior, 0.0, shift_prior};  // of the slope, of both, of the shift
      for (std::size_t i = label; i < logits.size(); i += labels) {
        const double x = logits[i] - mean;
        const double probability = logistic(mean + (slope * x) + shift);
        const double error = probability - (truth[i] ? 1 : 0);
        const double spread = probability * (1 - probability);
        gradient = {gradient[0] + (error * x), gradient[1] + error};
        curvature = {curvature[0] + (spread * x * x), curvature[1] + (spread * x), curvature[2] + spread};
      }
      const double determinant = (curvature[0] * curvature[2]) - (curvature[1] * curvature[1]);
      const double of_slope = ((curvature[2] * gradient[0]) - (curvature[1] * gradient[1])) / determinant;
      const double of_shift = ((curvature[0] * gradient[1]) - (curvature[1] * gradient[0])) / determinant;
      const double damping = std::max({1.0, 4 * std::abs(of_slope), 2 * std::abs(of_shift)});
      slope = std::max(0.1, slope - (of_slope / damping));
      shift -= of_shift / damping;
    }
    fitted.slopes.push_back(slope);
    fitted.offsets.push_back(shift + ((1 - slope) * mean));
    for (std::size_t i = label; i < logits.size(); i += labels)
      logits[i] = static_cast<float>((slope * logits[i]) + fitted.offsets.back());
  }
  return fitted;
}

}  // namespace heed::tasks::detail
