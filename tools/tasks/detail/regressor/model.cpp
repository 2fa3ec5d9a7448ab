#include <heed/tasks/detail/prediction/interval.hpp>
#include <heed/tasks/detail/prediction/mistakes.hpp>
#include <heed/tasks/detail/regressor/model.hpp>
#include <numeric>

namespace heed::tasks::detail {
namespace {

/// From the sums of 1, x, y, x², y² and xy. It is 0 if either side is constant.
double correlation_of(const Bootstrap::Sums& sums) {
  const auto [n, x, y, xx, yy, xy] = sums;
  const double spread_x = (n * xx) - (x * x);
  const double spread_y = (n * yy) - (y * y);
  if (spread_x <= 1e-12 * n * xx || spread_y <= 1e-12 * n * yy) return 0;
  return std::clamp(((n * xy) - (x * y)) / std::sqrt(spread_x * spread_y), -1.0, 1.0);
}

Bootstrap sums_of_pairs(std::span<const double> xs, std::span<const double> ys) {
  Bootstrap sums;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const double x = xs[i] - xs[0];  // so that large values which vary little keep their digits
    const double y = ys[i] - ys[0];
    sums.add({1, x, y, x * x, y * y, x * y});
  }
  return sums;
}

/// Equal values share the mean of their ranks.
std::vector<double> ranks_of(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  std::vector<double> ranks(values.size());
  std::ranges::transform(values, ranks.begin(), [&](double value) {
    const auto equal = std::ranges::equal_range(sorted, value);
    return static_cast<double>((equal.begin() - sorted.begin()) + (equal.end() - sorted.begin())) / 2;
  });
  return ranks;
}

}  // namespace

std::vector<double> RegressorModel::predict(std::span<const TextView> texts, Input input,
                                            const Progress& progress) const {
  std::vector<double> values(texts.size());
  predict_logits(
      texts, input, [&](std::size_t i, std::span<float> logits) { values[i] = head.value(logits[0]); },
      progress);
  return values;
}

RegressionEvaluation RegressorModel::evaluate(std::span<const datasets::TextExample> examples, Input input,
                                              const Progress& progress) const {
  if (examples.empty()) throw Error("there is nothing labelled to score");
  RegressionEvaluation result{.count = std::ssize(examples),
                              .predicted = predict(views_of(examples), input, progress)};
  const auto count = static_cast<double>(examples.size());
  for (const datasets::TextExample& example : examples) {
    if (!std::isfinite(example.value))
      throw Error("the value of example {} is not finite", result.expected.size() + 1);
    result.expected.push_back(example.value);
  }
  const double mean = std::accumulate(result.expected.begin(), result.expected.end(), 0.0) / count;
  WorstMistakes mistakes;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const datasets::TextExample& example = examples[i];
    const double error = std::abs(result.predicted[i] - example.value);
    result.mae += error / count;
    result.rmse += error * error / count;
    result.baseline_rmse += (example.value - mean) * (example.value - mean) / count;
    mistakes.add(error, [&] {
      return Mistake{.text = example.text,
                     .expected = fmt::format("{}", example.value),
                     .predicted = fmt::format("{:.6g}", result.predicted[i]),
                     .pair = example.pair,
                     .line = example.line};
    });
  }
  result.rmse = std::sqrt(result.rmse);
  result.baseline_rmse = std::sqrt(result.baseline_rmse);
  const Bootstrap sums = sums_of_pairs(result.expected, result.predicted);
  result.pearson = correlation_of(sums.total());
  result.interval = sums.interval(correlation_of);
  result.spearman =
      correlation_of(sums_of_pairs(ranks_of(result.expected), ranks_of(result.predicted)).total());
  result.mistakes = std::move(mistakes.all);
  return result;
}

}  // namespace heed::tasks::detail
