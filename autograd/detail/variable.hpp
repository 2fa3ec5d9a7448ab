#pragma once

#include <atomic>
#include <cstdint>
#include <heed/autograd/parameters.hpp>
#include <heed/core/archive.hpp>
#include <heed/core/ids.hpp>
#include <heed/core/kernels/matrix.hpp>
#include <heed/core/tensor.hpp>
#include <string>
#include <vector>

namespace heed::detail {

/// A sum of gradients: absent, dense, or sparse (the touched rows of a table that only lookups used).
class GradientSum {
 public:
  bool is_dense() const { return dense_.defined(); }
  bool is_absent() const { return !is_dense() && rows_.empty(); }
  const Tensor& dense() const { return dense_; }

  /// The touched rows, in order of first touch. Empty when dense.
  const std::vector<Id>& rows() const { return rows_; }
  /// `[rows().size(), width]`
  const float* row_values() const { return row_values_.data(); }
  /// The gradient of one row, or null if it is untouched.
  const float* row(Index row) const {
    return rows_.empty() || slots_[row] < 0 ? nullptr : row_values_.data() + (slots_[row] * width_);
  }

  /// The first gradient is adopted without a copy.
  void add(const Tensor& gradient);
  /// Dense memory to write to. The result says whether to add to it or to overwrite it.
  kernels::Output writable(const Shape& shape, Index stride = 0);
  /// Adds row `sources[i]` of `gradient` (row i if `sources` is empty) to row `rows[i]`.
  void add_rows(const Shape& shape, const Ids& rows, const std::vector<Id>& sources, const float* gradient);
  /// A dense copy, times `scale`.
  Tensor read(const Shape& shape, float scale) const;
  void clear();

 private:
  void forget_rows();

  Tensor dense_;
  std::vector<Id> rows_;
  std::vector<Id> slots_;  // for each row of the table, its index in rows_, or -1
  std::vector<float> row_values_;
  Index width_ = 0;
};

/// Whether a loss says how many items it is the mean of.
enum class LossKind { none, weighted, unweighted };

/// What a loss weighs in its backward pass: its `loss_weight`, or 1 if it has no items but some other term.
double backward_weight(const Tensor& loss);

/// The backward passes that have added to the gradients of one Parameters since its last optimiser step.
struct Accumulation {
  /// Gradients are sums of weight × the gradient of each loss. This is the sum of the weights.
  double loss_weight = 0;
  LossKind kind = LossKind::none;    // of the losses since any optimiser's step
  bool is_stepped_by_scope = false;  // if so, each parameter's own `loss_weight` applies instead
  bool awaits_backward = true;       // no backward pass has run yet, or none since the latest tape began
  std::uint64_t last_optimizer = 0;  // that has stepped since the latest backward pass, or 0
  std::atomic<std::uint64_t> other_tape = 0;  // a tape that has since used the parameters as constants, or 0
};

/// What a tensor needs to receive a gradient.
struct Variable {
  Shape shape;
  GradientSum gradient;
  std::uint64_t tape = 0;     // the tape that made it, or 0 for a parameter
  std::uint64_t version = 0;  // of its values when an op made them; 0 if none did
  bool is_watched = false;    // its gradient outlasts the backward pass

  // The rest is for parameters.
  std::string path{};
  std::shared_ptr<Accumulation> accumulation{};
  Initializer deferred{};  // runs only if a load leaves this parameter out
  bool frozen = false;
  double loss_weight = 0;            // of the losses that have added to its gradient since its last step
  std::uint64_t last_tape = 0;       // the latest tape that `loss_weight` counts
  std::uint64_t last_optimizer = 0;  // the latest to update it
  bool is_stale = false;             // an optimiser of other scopes has stepped since it got its gradient

  bool is_parameter() const { return accumulation != nullptr; }
  /// A dense copy of the gradient, divided by the weight of the losses in it.
  Tensor mean_gradient(double weight) const {
    return gradient.read(shape, weight > 0 ? static_cast<float>(1 / weight) : 0);
  }
  void clear_gradient() {
    is_stale = false;
    gradient.clear();
    loss_weight = 0;
  }
};

struct ParameterSet {
  ParametersOptions options;
  std::vector<Parameter> all;
  Archive architecture;          // see Scope::setting
  std::uint64_t noise_seed = 0;  // the seed of the options, or of the run that was restored
  std::uint64_t tape_count = 0;  // of training tapes; saved, so that dropout resumes exactly
  int rank = 0;                  // whose shard of a batch is being trained on; each rank draws its own noise
  std::shared_ptr<Accumulation> accumulation = std::make_shared<Accumulation>();
};

/// Initialises the parameters that a load left out, and turns initialisation on for those created later.
void initialize_the_rest(Parameters& parameters);

}  // namespace heed::detail
