#pragma once

#include <heed/autograd/detail/variable.hpp>
#include <heed/optim/detail/moments.hpp>
#include <heed/optim/detail/moving_average.hpp>
#include <heed/optim/detail/update_rule.hpp>
#include <optional>
#include <string>
#include <vector>

namespace heed::optim::detail {

/// Applies an UpdateRule to parameters, in one parallel loop for the gradient's norm and one for the updates.
class Updater {
 public:
  Updater(Parameters& parameters, UpdateRule rule);

  /// Both take a step and clear the gradients. If the norm is not finite, they update nothing and return the
  /// path of the parameter at fault. The loop has one optimiser, and always checks the norm. A manual step
  /// may be one of several optimisers', and checks the norm only when it clips.
  [[nodiscard]] std::optional<std::string> step_in_loop(float rate_factor);
  [[nodiscard]] std::optional<std::string> manual_step();

  bool averages() const { return rule_.options.average_decay > 0; }
  void swap_in_average();
  void swap_out_average() noexcept;

  Archive state() const;
  void restore(const Archive& state);

  Parameters& parameters() const { return parameters_; }
  UpdateRule& rule() { return rule_; }

 private:
  /// Its tensors are allocated at the first update, so a frozen parameter costs nothing.
  struct ParameterState {
    Index updates = 0;
    Moments moments;
    MovingAverage average;
  };

  /// One parameter's part in the present step.
  struct Update {
    const Parameter* parameter;
    ParameterState* state;
    const heed::detail::GradientSum* gradient;
    Rows rows;
    bool touched_rows_only = false;
    kernels::AdamStep step{};
    float *w = nullptr, *m = nullptr, *v = nullptr, *a = nullptr;  // weights, moments, average
  };

  /// One thread's work at a time: rows [begin, end) of a parameter, or of its list of touched rows.
  struct Piece {
    const Update* update;
    Index begin;
    Index end;
    float sum_of_squares = 0;
  };

  bool holds(const Parameter& parameter) const;
  void find_gradients();
  /// Throws if the gradients are missing by a mistake: another model's tape, or another optimiser's step.
  void explain_missing_gradients() const;
  /// Updates the parameters of `updates_`. `weight` is the total weight of the losses in their gradients.
  std::optional<std::string> apply_gradients(double weight, float rate_factor, bool check);
  void add_pieces(const Update& update, Index rows);
  /// The squared norm of all gradients' sums. If it is not finite, `non_finite` is set.
  double sum_of_squares(std::optional<std::string>& non_finite);
  void prepare(Update& update, float learning_rate, float gradient_scale);
  void update_all(float learning_rate, float gradient_scale);
  void update_piece(const Piece& piece) const;
  void prefetch_row(const Update& update, Index row) const;
  void update_rows(const Update& update, Index begin, Index end, const float* gradient) const;

  Parameters& parameters_;
  UpdateRule rule_;
  std::uint64_t id_ = 0;
  Index steps_ = 0;
  double clock_ = 0;                    // see MovingAverage
  std::vector<ParameterState> states_;  // in the order of the parameters

  std::vector<Update> updates_;  // these two keep their capacity from step to step
  std::vector<Piece> pieces_;

  int average_users_ = 0;
  std::vector<std::pair<std::size_t, Tensor>> raw_weights_;  // by number, while the average is swapped in
};

}  // namespace heed::optim::detail
