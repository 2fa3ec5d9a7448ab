#pragma once

#include <heed/autograd/detail/variable.hpp>
#include <heed/optim/detail/moments.hpp>
#include <heed/optim/detail/moving_average.hpp>
#include <heed/optim/detail/update_rule.hpp>
#include <optional>
#include <string>
#include <vector>

namespace heed::optim::detail {

/// The norm of a mean gradient.
struct GradientNorm {
  double value = 0;
  std::optional<std::string> non_finite;  // the path of the parameter at fault
};

/// Applies an UpdateRule to parameters, in one parallel loop for the gradient's norm and one for the updates.
class Updater {
 public:
  Updater(Parameters& parameters, UpdateRule rule);

  /// The loop's step in two halves, so that no optimiser moves until all gradients are known to be finite.
  /// Neither clears them.
  GradientNorm measure_in_loop();
  void step_in_loop(double norm);
  /// Takes a step and clears the gradients. It measures the norm only to clip. If that is not finite, it
  /// updates nothing and returns the path of the parameter at fault.
  [[nodiscard]] std::optional<std::string> manual_step();

  bool averages() const { return rule_.options.average_decay > 0; }
  void swap_in_average();
  void swap_out_average() noexcept;

  Archive state() const;
  void restore(const Archive& state);

  Parameters& parameters() const { return parameters_; }
  UpdateRule& rule() { return rule_; }
  bool holds(const Parameter& parameter) const;

  /// The schedule's, while the loop runs.
  float rate_factor = 1;
  bool is_in_loop = false;

 private:
  /// Its tensors are allocated at the first update, so a frozen parameter costs nothing.
  struct ParameterState {
    Index updates = 0;
    Moments moments;
    MovingAverage average;
    std::map<std::string, Tensor> of_own_rule;
  };

  /// One parameter's part in the present step.
  struct ParameterUpdate {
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
    const ParameterUpdate* update;
    Index begin;
    Index end;
    float sum_of_squares = 0;
  };

  void find_gradients();
  /// Throws if the gradients are missing by a mistake: no backward pass, another model's tape, or another
  /// optimiser's step.
  void explain_missing_gradients() const;
  /// Updates the parameters of `updates_`. `weight` is the total weight of the losses in their gradients.
  void apply_gradients(double weight, double norm);
  void add_pieces(const ParameterUpdate& update, Index rows);
  GradientNorm measure(double weight);
  /// The direction that a script's rule gives.
  Tensor run_own_rule(const ParameterUpdate& update, float learning_rate, float gradient_scale) const;
  void prepare(ParameterUpdate& update, float learning_rate, float gradient_scale);
  void update_all(float learning_rate, float gradient_scale);
  void update_piece(const Piece& piece) const;
  void prefetch_row(const ParameterUpdate& update, Index row) const;
  void update_rows(const ParameterUpdate& update, Index begin, Index end, const float* gradient) const;

  Parameters& parameters_;
  UpdateRule rule_;
  std::uint64_t id_ = 0;
  Index steps_ = 0;
  double clock_ = 0;                    // see MovingAverage
  std::vector<ParameterState> states_;  // in the order of the parameters

  std::vector<ParameterUpdate> updates_;  // these two keep their capacity from step to step
  std::vector<Piece> pieces_;

  int average_users_ = 0;
  std::vector<std::pair<std::size_t, Tensor>> raw_weights_;  // by number, while the average is swapped in
};

}  // namespace heed::optim::detail
