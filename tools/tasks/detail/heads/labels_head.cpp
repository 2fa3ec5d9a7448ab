#include <heed/datasets/metrics.hpp>
#include <heed/tasks/detail/heads/labels_head.hpp>

namespace heed::tasks::detail {

LabelsHead::LabelsHead(const Archive& description, Id labels)
    : thresholds(description.contains("config/thresholds") ? description.reals("config/thresholds")
                                                           : std::vector<double>(labels, 0.5)) {
  if (std::ssize(thresholds) != labels ||
      !std::ranges::all_of(thresholds, [](double each) { return each >= 0 && each <= 1; })) {
    throw Error("config/thresholds is not a probability for each label");
  }
}

std::vector<Answer> LabelsHead::chosen(std::span<const float> logits) const {
  std::vector<Answer> answers;
  for (Id label = 0; label < std::ssize(logits); ++label) {
    if (const double chance = logistic(logits[label]); chance >= thresholds[label])
      answers.push_back({label, chance});
  }
  std::ranges::stable_sort(answers, std::greater(), &Answer::probability);
  return answers;
}

// For calibrated probabilities, an F1 is best with the threshold F1/2 (Lipton et al., 2014). A decision moves
// both scores, each in inverse proportion to what it counts, so the best threshold is a weighted mean of two.
// Unlike a search for each label's best cut, this cannot chase the few dev texts of a rare label.
double LabelsHead::fit_thresholds(const LabelDecisions& decisions) {
  const std::size_t labels = decisions.labels;
  std::vector<double> chances(decisions.logits.size());
  std::ranges::transform(decisions.logits, chances.begin(), logistic);
  thresholds.assign(labels, 0.25);
  for (int round = 0;; ++round) {
    std::vector<datasets::Matches> of_labels(labels);
    datasets::Matches total;
    for (std::size_t i = 0; i < chances.size(); ++i) {
      const bool is_chosen = chances[i] >= thresholds[i % labels];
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
      constexpr double doubt = 10;  // a label's own F1 is drawn towards the overall one by so many decisions
      const double count = counted(of_labels[label]);
      const double own = ((of_labels[label].f1() * count) + (total.f1() * doubt)) / (count + doubt);
      const double weight = counted(total) / (static_cast<double>(labels) * (count + doubt));
      thresholds[label] = std::max(0.05, (total.f1() + (weight * own)) / (2 * (1 + weight)));
    }
  }
}

std::vector<double> fitted_offsets(const LabelDecisions& decisions) {
  constexpr double prior = 4;  // the precision of a normal prior around 0
  std::vector<double> offsets(decisions.labels);
  for (int round = 0; round < 8; ++round) {  // of Newton's method
    std::vector<double> slopes(decisions.labels);
    std::vector<double> curvatures(decisions.labels, prior);
    for (std::size_t i = 0; i < decisions.logits.size(); ++i) {
      const std::size_t label = i % decisions.labels;
      const double chance = logistic(decisions.logits[i] + offsets[label]);
      slopes[label] += chance - (decisions.truth[i] ? 1 : 0);
      curvatures[label] += chance * (1 - chance);
    }
    for (std::size_t label = 0; label < offsets.size(); ++label) {
      offsets[label] -= std::clamp((slopes[label] + (prior * offsets[label])) / curvatures[label], -1.0, 1.0);
    }
  }
  return offsets;
}

}  // namespace heed::tasks::detail
