#include <heed/tasks/detail/regressor/model.hpp>
#include <heed/tasks/detail/texts/teaching.hpp>

namespace heed::tasks::detail {
namespace {

/// Throws unless the values are finite, and differ.
void describe_values(Examples examples, Archive& description) {
  const auto count = static_cast<double>(examples.size());
  double mean = 0;
  double variance = 0;
  for (const datasets::TextExample& example : examples) mean += example.value / count;
  for (const datasets::TextExample& example : examples)
    variance += (example.value - mean) * (example.value - mean) / count;
  if (!std::isfinite(variance)) throw Error("a value of the training data is not finite");
  if (std::ranges::all_of(examples,
                          [&](const auto& example) { return example.value == examples[0].value; })) {
    throw Error("a regressor needs values that differ, and all of the training data has {}",
                examples[0].value);
  }
  description.set("config/value_mean", mean);
  description.set("config/value_deviation", std::sqrt(variance));
}

/// Throws if the teacher's scale is surely another, and warns if it may be.
void check_scale_of_teacher(Examples labelled, Examples taught, const TrainingRun& run) {
  if (taught.empty() || labelled.empty()) return;
  const auto [least, most] = std::ranges::minmax_element(labelled, {}, &datasets::TextExample::value);
  const auto [lowest, highest] = std::ranges::minmax_element(taught, {}, &datasets::TextExample::value);
  const std::string ranges =
      fmt::format("its answers run from {:.4g} to {:.4g}, and the training data from {} to {}", lowest->value,
                  highest->value, least->value, most->value);
  const double ratio = (highest->value - lowest->value) / (most->value - least->value);
  if (highest->value < least->value || lowest->value > most->value || ratio > 5)
    throw Error("{}: the teacher has another scale: {}", run.options().teacher, ranges);
  if (ratio < 0.5 || ratio > 1.5) run.warn("the teacher may have another scale: " + ranges);
}

/// What to multiply the network's and the linear model's answers by, and what to add: least squares, drawn
/// towards `usual` by as much as a few texts.
std::array<double, 3> mixture_of(const std::vector<PartsOfAnswer>& parts, const ValueHead& head,
                                 const std::array<double, 3>& usual) {
  constexpr double prior = 3;
  std::array<std::array<double, 3>, 3> products{};
  std::array<double, 3> with_value{};
  for (const PartsOfAnswer& text : parts) {
    const std::array<double, 3> terms{text.logits[0][0], text.logits[1][0], 1};
    for (std::size_t i = 0; i < 3; ++i) {
      with_value[i] += terms[i] * head.logit(text.example->value);
      for (std::size_t j = 0; j < 3; ++j) products[i][j] += terms[i] * terms[j];
    }
  }
  std::array<double, 3> factors = usual;
  for (std::size_t step = 0; step < 3000; ++step) {  // of Gauss and Seidel
    const std::size_t i = step % 3;
    const double others =
        (products[i][(i + 1) % 3] * factors[(i + 1) % 3]) + (products[i][(i + 2) % 3] * factors[(i + 2) % 3]);
    factors[i] = (with_value[i] + (prior * usual[i]) - others) / (products[i][i] + prior);
  }
  return factors;
}

std::shared_ptr<const RegressorModel> fit_regressor(TrainingRun& run, Examples examples, Examples dev) {
  const auto teach = [](const RegressorModel& teacher, std::span<const float> logits,
                        const std::vector<std::string>&, datasets::TextExample& example) {
    example.value = teacher.head.value(logits[0]);
    return std::array<double, 0>();
  };
  const auto data = TaughtExamples::of<RegressorModel>(run, examples, dev, teach);
  TextTraining training(run, data.all(), data.taught,
                        datasets::Vocabulary(std::vector<std::string>{"value"}));
  describe_values(examples, training.description);
  check_scale_of_teacher(examples, data.all().last(data.taught.count), training.run);
  if (!run.began_in_0_2()) training.description.erase("linear");  // another model's is on another scale
  RegressorModel model(training.description, training.run.parameters_options(training.hyperparameters));
  const auto target = [&](std::size_t i) { return model.head.logit(data.all()[i].value); };

  SupervisedTraining::Job job =
      training.job_for(model, dev, [&](const Tensor& logits, const Ids& numbers, const CrossEntropyOptions&) {
        Tensor targets = Tensor::empty(logits.shape());
        std::ranges::transform(numbers, targets.mutable_data(), target);
        return squared_error(logits, targets);
      });
  job.score = [&](const Progress& progress) {
    return headline_of(model.evaluate(dev, Input::raw, progress));
  };
  job.amend = [&](Archive& best) {
    training.fit_linear_model(
        model, {}, [&](std::size_t i, SvmProblem& problem) { problem.values.push_back(target(i)); });
    const auto usual = model.linear ? std::array{0.5, 0.5, 0.0} : std::array{1.0, 0.0, 0.0};
    const auto [of_network, of_linear, offset] = mixture_of(training.parts_on(model, dev), model.head, usual);
    adjust_output(model, std::array{of_network}, std::array{offset}, best);
    store_linear_model(model, of_linear, best);
  };
  std::shared_ptr<const RegressorModel> finished;
  job.conclude = conclude_with(finished, [&](const RegressorModel& saved, const Progress& progress) {
    return saved.evaluate(dev, Input::raw, progress);
  });
  training.train(model, std::move(job));
  return finished;
}

}  // namespace

std::shared_ptr<const RegressorModel> train_regressor(Examples examples, Examples dev,
                                                      const TrainOptions& options) {
  TrainingRun run(regressor_task, options, fingerprint_of(examples));
  return with_dev_set(run, examples, dev, fit_regressor);
}

}  // namespace heed::tasks::detail
