#include <heed/autograd/tape.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/training/hyperparameters.hpp>

namespace heed::tasks {

detail::TaskModel::TaskModel(const Archive& description, const ParametersOptions& options)
    : parameters(options), history(read_history(description)) {
  if (description.contains("origin/examples")) examples = description.integer("origin/examples");
  curve_is_of_network = description.contains("linear") && !description.contains("history/scores_whole_model");
}

Report detail::TaskModel::reported(ReportData data, std::string kind) const {
  data.kind = std::move(kind);
  data.history = history;
  data.curve_is_of_network = curve_is_of_network;
  return Report(std::move(data));
}

Precision detail::precision_for_predicting(const Archive& checkpoint) {
  if (const std::string chosen = restored<ChosenPrecision>(checkpoint).name; !chosen.empty())
    return heed::detail::precision_named(chosen);
  const auto trained = restored<Hyperparameters>(checkpoint);
  if (!checkpoint.contains("origin") || trained.precision() == Precision::float32) return Precision::float32;
  if (heed::detail::is_fast(trained.precision())) return trained.precision();
  return heed::detail::is_fast(Precision::int16) ? Precision::int16 : Precision::float32;
}

Explanation Model::explain(std::string_view text, Input input) const {
  const NoTape predicting;
  return model_->explain(text, input);
}

const optim::History& Model::history() const {
  return model_->history;
}

const std::optional<Report>& Model::dev_report() const {
  return model_->dev_report;
}

}  // namespace heed::tasks
