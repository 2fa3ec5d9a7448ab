// Step t of all sequences is one matrix product. They are sorted by length, so those that are still running
// are the first rows, and no row is padding.
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/detail/recurrence.hpp>
#include <heed/core/kernels/gemm.hpp>
#include <numeric>

namespace heed {
namespace {

class Recurrence {
 public:
  Recurrence(const Tensor& from_input, const Tensor& weight, const Lengths& lengths)
      : weight_(weight),
        lengths_(lengths),
        width_(weight.shape()[1]),
        directions_(weight.shape()[0] / (4 * width_)),
        gates_(Tensor::empty(from_input.shape())),
        cells_(Tensor::empty({lengths.total(), directions_ * width_})),
        states_(Tensor::empty(cells_.shape())),
        zeros_(Tensor::zeros({width_})) {
    float* states = states_.mutable_data();
    for_each_lane([&](const Lane& lane) { run_forward(lane, from_input.data(), states); });
  }

  const Tensor& states() const { return states_; }

  void operator()(Backward& pass) {
    Tensor previous = Tensor::empty(states_.shape());  // the state before each token
    float* previous_states = previous.mutable_data();
    for_each_lane([&](const Lane& lane) { run_backward(lane, pass.gradient().data(), previous_states); });
    if (pass.wants(1)) {
      const kernels::Output d_weight = detail::destination(pass, 1, weight_.shape(), width_);
      for (Index direction = 0; direction < directions_; ++direction) {
        kernels::gemm(columns_of(gates_, direction).transposed(), columns_of(previous, direction),
                      d_weight.from(direction * 4 * width_, 0));
      }
    }
    pass.add(0, gates_);
  }

 private:
  /// Some sequences in one direction: a thread's work.
  struct Lane {
    Index direction;
    std::vector<Index> sequences;  // the longest first
  };

  /// Rows are computed independently, so the results do not depend on the number of lanes.
  template <class Body>
  void for_each_lane(const Body& body) const {
    std::vector<Index> order(lengths_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Index i) { return std::pair(-lengths_[i], i); });
    const Index groups = std::min(lengths_.size(), std::max<Index>(1, threads() / directions_));
    parallel_for(groups * directions_, 1, [&](Index number, Index /*end*/) {
      Lane lane{.direction = number % directions_};
      for (Index i = number / directions_; i < lengths_.size(); i += groups)
        lane.sequences.push_back(order[i]);
      body(lane);
    });
  }

  Index running(const Lane& lane, Index step) const {
    return std::ranges::partition_point(lane.sequences, [&](Index i) { return lengths_[i] > step; }) -
           lane.sequences.begin();
  }

  /// The offset of a step's cell and state. Its gates lie at four times this offset.
  Index offset(const Lane& lane, Index i, Index step) const {
    const Index sequence = lane.sequences[i];
    const Index token =
        lane.direction == 0 ? lengths_.start(sequence) + step : lengths_.start(sequence + 1) - 1 - step;
    return ((token * directions_) + lane.direction) * width_;
  }

  kernels::LstmCell cell(const Lane& lane, Index i, Index step) const {
    const Index at = offset(lane, i, step);
    return {gate_values_ + (4 * at), step == 0 ? zeros_.data() : cell_values_ + offset(lane, i, step - 1),
            cell_values_ + at, width_};
  }

  kernels::Matrix weight_of(const Lane& lane) const {
    return kernels::Matrix::dense(weight_.data() + (lane.direction * 4 * width_ * width_), 4 * width_,
                                  width_);
  }

  kernels::Matrix columns_of(const Tensor& x, Index direction) const {
    const Index count = x.shape()[1] / directions_;
    return kernels::Matrix::dense(x.data(), x.shape()[0], x.shape()[1])
        .some_columns(direction * count, count);
  }

  void run_forward(const Lane& lane, const float* from_input, float* states) const {
    const kernels::PackedMatrix weight(weight_of(lane).transposed());
    Tensor state_rows = Tensor::empty({std::ssize(lane.sequences), width_});
    Tensor product_rows = Tensor::zeros({std::ssize(lane.sequences), 4 * width_});
    const kernels::Output state{state_rows.mutable_data(), width_};
    const kernels::Output from_state{product_rows.mutable_data(), 4 * width_};
    for (Index step = 0; step < lengths_[lane.sequences.front()]; ++step) {
      const Index rows = running(lane, step);
      if (step > 0) kernels::gemm(kernels::Matrix::dense(state.data, rows, width_), weight, from_state);
      for (Index i = 0; i < rows; ++i) {
        const Index at = offset(lane, i, step);
        kernels::lstm_step(from_input + (4 * at), from_state.row(i), cell(lane, i, step), state.row(i));
        std::copy_n(state.row(i), width_, states + at);
      }
    }
  }

  void run_backward(const Lane& lane, const float* d_states, float* previous_states) const {
    const kernels::PackedMatrix weight(weight_of(lane));
    Tensor carried =
        Tensor::zeros({std::ssize(lane.sequences), 2 * width_});  // of the state, then of the cell
    Tensor gate_rows = Tensor::empty({std::ssize(lane.sequences), 4 * width_});
    const kernels::Output d_state{carried.mutable_data(), 2 * width_};
    const kernels::Output d_gates{gate_rows.mutable_data(), 4 * width_};
    for (Index step = lengths_[lane.sequences.front()] - 1; step >= 0; --step) {
      const Index rows = running(lane, step);
      for (Index i = 0; i < rows; ++i) {
        const Index at = offset(lane, i, step);
        kernels::lstm_step_backward(cell(lane, i, step), d_states + at, d_state.row(i),
                                    d_state.row(i) + width_);
        std::copy_n(gate_values_ + (4 * at), 4 * width_, d_gates.row(i));
        std::copy_n(step == 0 ? zeros_.data() : states_.data() + offset(lane, i, step - 1), width_,
                    previous_states + at);
      }
      if (step > 0) kernels::gemm(kernels::Matrix::dense(d_gates.data, rows, 4 * width_), weight, d_state);
    }
  }

  Tensor weight_;
  Lengths lengths_;
  Index width_;
  Index directions_;
  Tensor gates_;  // the backward pass overwrites them with their gradients
  Tensor cells_;
  Tensor states_;
  Tensor zeros_;
  float* gate_values_ = gates_.mutable_data();
  float* cell_values_ = cells_.mutable_data();
};

}  // namespace

Tensor detail::lstm_recurrence(const Tensor& from_input, const Tensor& weight, const Lengths& lengths) {
  require_sequences("lstm", from_input, lengths);
  require_matrix("lstm", "recurrent weight", weight);
  const Index gates = weight.shape()[0];
  if (weight.size() == 0 || from_input.shape()[1] != gates ||
      (gates != 4 * weight.shape()[1] && gates != 8 * weight.shape()[1])) {
    throw Error("lstm: the recurrent weight {} does not fit gates {}", weight.shape().str(),
                from_input.shape().str());
  }
  Recurrence recurrence(from_input, weight, lengths);
  const Tensor states = recurrence.states();
  return record("lstm", states, {from_input, weight}, std::move(recurrence));
}

}  // namespace heed
