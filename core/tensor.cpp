#include <algorithm>
#include <heed/core/detail/storage.hpp>
#include <heed/core/error.hpp>
#include <heed/core/kernels/int8_matrix.hpp>
#include <heed/core/tensor.hpp>
#include <heed/core/threads.hpp>

namespace heed {
namespace {

constexpr Index copy_grain = 1 << 16;

bool is_on_tape(const Tensor& tensor) {
  return detail::TensorAccess::variable(tensor) != nullptr && detail::tape_hooks != nullptr &&
         detail::tape_hooks->is_recorded(tensor);
}

}  // namespace

Tensor::Tensor(const Shape& shape, const std::vector<float>& values) {
  if (std::ssize(values) != shape.size()) {
    throw Error("tensor: {} values do not fill shape {}", values.size(), shape.str());
  }
  *this = empty(shape);
  std::ranges::copy(values, mutable_data());
}

void Tensor::check_replacement(const Tensor& other) const {
  using Role = detail::ParameterMark::Role;
  const bool is_last = variable_.use_count() == 2;  // the Parameters hold the other
  if (mark_.role == Role::copy && !is_last) return;
  if (!other.defined() || other.mark_.model == mark_.model || other.mark_.role == Role::declared) return;
  throw Error(
      "assignment: `weight = values` would replace a parameter {} by a tensor that is neither trained nor "
      "saved; write "
      "`weight.assign(values)`, or for one pass change a copy of the tensor or its module",
      shape_.str());
}

Tensor Tensor::empty(const Shape& shape) {
  Tensor result = detail::TensorAccess::unallocated(shape);
  result.storage_->allocate();
  return result;
}

Tensor Tensor::full(const Shape& shape, float value) {
  Tensor result = empty(shape);
  float* values = result.mutable_data();
  parallel_for(shape.size(), copy_grain,
               [&](Index begin, Index end) { std::fill(values + begin, values + end, value); });
  return result;
}

Precision Tensor::precision() const {
  if (rank() != 2 || size() == 0) return Precision::float32;
  if (storage_->int8 != nullptr && storage_->int8->columns == shape_[1]) return Precision::int8;
  return storage_->precision;
}

const float* Tensor::data() const {
  return defined() ? storage_->read() : nullptr;
}

float* Tensor::mutable_data() {
  return defined() ? storage_->expose() : nullptr;
}

float Tensor::item() const {
  if (size() != 1)
    throw Error("item: {} is not a single value", defined() ? shape_.str() : "an absent tensor");
  return *data();
}

float Tensor::at(std::initializer_list<Index> position) const {
  if (!defined()) throw Error("at: the tensor is absent");
  if (std::ssize(position) != rank())
    throw Error("at: {} indices do not fit {}", position.size(), shape_.str());
  Index offset = 0;
  int axis = 0;
  for (const Index i : position) {
    if (i < 0 || i >= shape_[axis])
      throw Error("at: index {} is outside axis {} of {}", i, axis, shape_.str());
    offset = (offset * shape_[axis++]) + i;
  }
  return data()[offset];
}

Tensor Tensor::clone() const {
  if (!defined()) return {};
  Tensor result = empty(shape_);
  result.assign(detail::TensorAccess::view(*this, shape_));
  return is_on_tape(*this) ? detail::tape_hooks->record_clone(result, *this) : result;
}

void Tensor::assign(const Tensor& source) {
  if (!defined() || !source.defined()) throw Error("assign: a tensor is absent");
  if (source.shape_ != shape_) throw Error("assign: {} does not fit {}", source.shape_.str(), shape_.str());
  if (is_on_tape(source)) {
    throw Error(
        "assign: a tape is recording the source {}, whose gradient would be cut; write `target = source` to "
        "keep it, or `target.assign(detach(source))` to copy only the values",
        shape_.str());
  }
  if (source.storage_ == storage_) return;
  const float* values = source.data();
  float* target = storage_->write();
  parallel_for(size(), copy_grain,
               [&](Index begin, Index end) { std::copy(values + begin, values + end, target + begin); });
  storage_->int8 = source.storage_->int8;
}

std::string Tensor::str() const {
  const Index width = rank() == 0 ? 1 : shape_[-1];
  std::string text;
  for (Index i = 0; i < size(); ++i) {
    if (i > 0) text += i % width == 0 ? '\n' : ' ';
    text += fmt::format("{:8.4f}", data()[i]);
  }
  return text;
}

}  // namespace heed
