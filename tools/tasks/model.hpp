#pragma once

#include <heed/tasks/options.hpp>
#include <heed/tasks/report.hpp>

namespace heed::tasks {

namespace detail {
class TaskModel;
}

/// What the model of every task has. Immutable: copies share one model, and any number of threads may use it.
class Model {
 public:
  /// The answer and the attention weights for one text, for `attention_page`. A model of pairs takes two
  /// texts with a tab between them.
  Explanation explain(std::string_view text, Input input = Input::raw) const;

  /// Empty for a model from a folder.
  const optim::History& history() const;

  /// Of a model that `train` has just returned, on rank 0, if it had a dev set.
  const std::optional<Report>& dev_report() const;

 protected:
  explicit Model(std::shared_ptr<const detail::TaskModel> model) : model_(std::move(model)) {}

  template <class Own>
  const Own& as() const {
    return static_cast<const Own&>(*model_);
  }

 private:
  friend class detail::TaskModel;
  std::shared_ptr<const detail::TaskModel> model_;
};

}  // namespace heed::tasks
