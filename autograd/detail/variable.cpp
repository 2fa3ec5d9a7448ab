#include <algorithm>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/detail/variable.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/kernels/updates.hpp>

namespace heed::detail {

void GradientSum::add(const Tensor& gradient) {
  if (is_absent()) {
    dense_ = TensorAccess::view(gradient, gradient.shape());
    return;
  }
  float* sum = writable(gradient.shape()).data;
  parallel_for(gradient.size(), element_grain, [&](Index begin, Index end) {
    kernels::scale_add(1, gradient.data() + begin, 1, sum + begin, end - begin);
  });
}

kernels::Output GradientSum::writable(const Shape& shape, Index stride) {
  const bool holds_values = !is_absent();
  if (!holds_values) {
    dense_ = Tensor::empty(shape);
  } else if (!is_dense() || !TensorAccess::is_sole_owner(dense_)) {  // an adopted gradient may be shared
    dense_ = read(shape, 1);
    forget_rows();
  }
  return {dense_.mutable_data(), stride, holds_values};
}

void GradientSum::add_rows(const Shape& shape, const Ids& rows, const std::vector<Id>& sources,
                           const float* gradient) {
  width_ = shape[1];
  const bool to_dense = is_dense();
  const Index old_slots = std::ssize(rows_);
  float* sums = nullptr;
  if (to_dense) {
    sums = writable(shape).data;
  } else {
    slots_.resize(shape[0], -1);
    for (const Id row : rows) {
      if (slots_[row] >= 0) continue;
      slots_[row] = static_cast<Id>(rows_.size());
      rows_.push_back(row);
    }
    row_values_.resize(std::max(row_values_.size(), rows_.size() * width_));
    sums = row_values_.data();
  }

  // Each thread owns a range of the sums and scans all the ids, so a row is summed in the order of its uses.
  const Index slots = to_dense ? shape[0] : std::ssize(rows_);
  const Index pieces = std::clamp<Index>(rows.size() * width_ / element_grain, 1, threads());
  parallel_for(slots, (slots / pieces) + 1, [&](Index begin, Index end) {
    // New slots are numbered in order of first use, and that use overwrites them.
    Index unwritten = to_dense ? slots : std::max(begin, old_slots);
    for (Index i = 0; i < rows.size(); ++i) {
      const Index slot = to_dense ? rows[i] : slots_[rows[i]];
      if (slot < begin || slot >= end) continue;
      const bool is_first = slot == unwritten;
      unwritten += is_first ? 1 : 0;
      kernels::scale_add(1, gradient + ((sources.empty() ? i : sources[i]) * width_), is_first ? 0 : 1,
                         sums + (slot * width_), width_);
    }
  });
}

Tensor GradientSum::read(const Shape& shape, float scale) const {
  Tensor result = is_dense() ? Tensor::empty(shape) : Tensor::zeros(shape);
  float* values = result.mutable_data();
  parallel_for(dense_.size(), element_grain, [&](Index begin, Index end) {
    kernels::scale_add(scale, dense_.data() + begin, 0, values + begin, end - begin);
  });
  for (const Id touched : rows_)
    kernels::scale_add(scale, row(touched), 0, values + (touched * width_), width_);
  return result;
}

void GradientSum::clear() {
  dense_ = {};
  forget_rows();
}

void GradientSum::forget_rows() {
  for (const Id row : rows_) slots_[row] = -1;
  rows_.clear();
}

}  // namespace heed::detail
