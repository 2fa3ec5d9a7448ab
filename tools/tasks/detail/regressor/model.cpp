#include <heed/tasks/detail/prediction/interval.hpp>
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

std::vector<double> values_of(Examples examples) {
  std::vector<double> values;
  for (const datasets::TextExample& example : examples) {
    if (!std::isfinite(values.emplace_back(example.value)))
      throw Error("the value of example {} is not finite", values.size());
  }
  return values;
}

DevScore as_dev_score(double pearson, Index count) {
  return {.name = "Pearson correlation", .value = pearson, .items = count, .is_correlation = true};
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
                                            const OnProgress& progress) const {
  std::vector<double> values(texts.size());
  predict_logits(
      texts, input, [&](std::size_t i, std::span<float> logits) { values[i] = head.value(logits[0]); },
      progress);
  return values;
}

Report RegressorModel::evaluate(Examples examples, Input input, const OnProgress& progress) const {
  if (examples.empty()) throw Error("there is nothing labelled to score");
  ReportData result{.count = std::ssize(examples),
                    .items = "texts",
                    .expected = values_of(examples),
                    .predicted = predict(views_of(examples), input, progress)};
  const auto count = static_cast<double>(examples.size());
  double mae = 0;
  double mse = 0;
  double variance = 0;
  const double mean = std::accumulate(result.expected.begin(), result.expected.end(), 0.0) / count;
  WorstMistakes mistakes;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const datasets::TextExample& example = examples[i];
    const double error = std::abs(result.predicted[i] - example.value);
    mae += error / count;
    mse += error * error / count;
    variance += (example.value - mean) * (example.value - mean) / count;
    mistakes.add(error, [&] { return wrong_value(example, result.predicted[i]); });
  }
  const double rmse = std::sqrt(mse);
  const double baseline = std::sqrt(variance);
  const Bootstrap sums = sums_of_pairs(result.expected, result.predicted);
  const double pearson = correlation_of(sums.total());
  const double spearman =
      correlation_of(sums_of_pairs(ranks_of(result.expected), ranks_of(result.predicted)).total());

  result.main = as_dev_score(pearson, result.count);
  result.headline =
      fmt::format("Pearson {:.4f}, Spearman {:.4f}, RMSE {:.4g} ({} texts, RMSE of the mean {:.4g})", pearson,
                  spearman, rmse, result.count, baseline);
  result.add("pearson", {"Pearson", pearson, fmt::format("of {} texts", result.count), "{:.4f}",
                         sums.interval(correlation_of)});
  result.add("spearman", {"Spearman", spearman, "", "{:.4f}"});
  result.add("rmse", {"RMSE", rmse, "", "{:.4g}"});
  result.add("baseline_rmse", {"RMSE of the mean", baseline, "", "{:.4g}"});
  result.add("mae", {"MAE", mae, "", "{:.4g}"});
  result.json["count"] = result.count;
  result.mistakes = {{"Mistakes", fmt::format("The largest first.{}", about_wrong_labels),
                      std::move(mistakes.all), "raise the value"}};
  return reported(std::move(result), regressor_name);
}

DevScore RegressorModel::correlation(Examples examples, const OnProgress& progress) const {
  const Bootstrap sums =
      sums_of_pairs(values_of(examples), predict(views_of(examples), Input::raw, progress));
  return as_dev_score(correlation_of(sums.total()), std::ssize(examples));
}

}  // namespace heed::tasks::detail
