#pragma once

#include <cstdint>
#include <heed/autograd/parameters.hpp>
#include <heed/core/ids.hpp>
#include <heed/core/tensor.hpp>
#include <string>
#include <vector>

namespace heed::detail {

/// A sum of gradients. It is absent, or dense, or (for a table that only lookups used) a list of touched
/// rows.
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

  /// Adopts `gradient` if it is the first.
  void add(const Tensor& gradient);
  /// Dense memory of this sum's own. `holds_values` tells whether to add to it or to overwrite it.
  float* writable(const Shape& shape, bool& holds_values);
  /// Adds row `sources[i]` of `gradient` (row i if `sources` is empty) to row `rows[i]`.
  void add_rows(const Shape& shape, const Ids& rows, const std::vector<Id>& sources, const float* gradient);
  /// A dense copy, times `scale`.
  Tensor read(const Shape& shape, float scale) const;
  void clear();

 private:
  void forget_rows();

  Tensor dense_;
  std::vector<Id> rows_;
  std::vector<Id> slots_;  // for each row of the table, its place in rows_, or -1
  std::vector<float> row_values_;
  Index width_ = 0;
};

/// What a tensor needs to receive a gradient.
struct Variable {
  Shape shape;
  GradientSum gradient;
  std::uint64_t tape = 0;  // the tape that made it, or 0 for a parameter
  std::uint64_t set = 0;   // the Parameters that hold it, if it is a parameter
  bool frozen = false;
};

struct ParameterState {
  std::string path;
  Tensor value;
  std::shared_ptr<Variable> variable;
  std::shared_ptr<const double> loss_weight;  // the set's
};

struct ParameterSet {
  ParametersOptions options;
  std::uint64_t id = 0;
  std::vector<Parameter> all;
  std::uint64_t tape_count = 0;  // of training tapes; saved, so that dropout resumes exactly
  int rank = 0;                  // whose share of a batch is being learnt; each rank draws other noise
  /// Gradients are sums of weight × the gradient of each loss. This is the sum of the weights.
  std::shared_ptr<double> loss_weight = std::make_shared<double>(0);
};

}  // namespace heed::detail
