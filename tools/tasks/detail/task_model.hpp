#pragma once

#include <heed/tasks/detail/report/report_data.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/model.hpp>

namespace heed::tasks::detail {

/// The implementation of a tasks::Model. Training and loading build it in the same way, from the description
/// in a checkpoint.
class TaskModel {
 public:
  TaskModel(const Archive& description, const ParametersOptions& options);
  virtual ~TaskModel() = default;

  static const TaskModel& of(const Model& model) { return *model.model_; }

  virtual Explanation explain(std::string_view text, Input input) const = 0;

  /// Makes a report with this model's training curves, and its `kind` for the page's subtitle.
  Report reported(ReportData data, std::string kind) const;

  Parameters parameters;
  optim::History history;
  Index examples = 0;                // that it learned from; 0 if unknown
  bool curve_is_of_network = false;  // see ReportData
  std::optional<Report> dev_report;

  /// A cache of the backbone's outputs. It is set only while a run scores its dev set.
  std::shared_ptr<class EncodedBatches> encoded;
};

/// Throws, naming the file, and saying what it holds in place of a model for `wanted`.
[[noreturn]] void refuse_task(const Archive& checkpoint, std::string_view wanted);

/// Returns `checkpoint` if it holds a model for the task `wanted`, and else throws.
inline const Archive& of_task(const Archive& checkpoint, std::string_view wanted) {
  if (checkpoint.text("task") != wanted) refuse_task(checkpoint, wanted);
  return checkpoint;  // NOLINT(bugprone-return-const-ref-from-parameter): for use within one expression
}

/// What `with_precision` has asked for.
struct ChosenPrecision {
  std::string name;

  Fields fields() { return {{"predicts_in", &name}}; }
};

/// A model that was trained in 16 bits predicts in them where that is faster. One of Heed 0.2 never does.
Precision precision_for_predicting(const Archive& checkpoint);

/// Throws, naming the file, unless it holds a sound model of this kind.
template <class Own>
std::shared_ptr<Own> load_model(const Archive& checkpoint) {
  return naming_source(checkpoint, [&] {
    auto model = std::make_shared<Own>(
        checkpoint,
        ParametersOptions{.initialize = false, .precision = precision_for_predicting(checkpoint)});
    model->load_weights(checkpoint);
    return model;
  });
}

}  // namespace heed::tasks::detail
