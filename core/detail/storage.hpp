#pragma once

#include <heed/core/detail/pool.hpp>
#include <heed/core/tensor.hpp>
#include <memory>
#include <mutex>

namespace heed::kernels {
class PackedMatrix;
struct Int8Matrix;
}  // namespace heed::kernels

namespace heed::detail {

struct Storage {
  explicit Storage(Index floats) : buffer(floats) {}

  Buffer buffer;
  /// A weight in the form that GEMM reads, kept between predictions until the values change.
  std::shared_ptr<const kernels::PackedMatrix> packed;
  std::mutex packed_mutex;
  Precision precision = Precision::float32;  // unless it has `int8`
  bool is_unset = false;                     // of a parameter that was neither initialised nor written to
  std::shared_ptr<const kernels::Int8Matrix> int8;  // what the values were made from, until they change
};

/// The library's way into a tensor's private parts.
struct TensorAccess {
  static Storage& storage(const Tensor& tensor) { return *tensor.storage_; }
  static bool is_sole_owner(const Tensor& tensor) { return tensor.storage_.use_count() == 1; }
  static const std::shared_ptr<Variable>& variable(const Tensor& tensor) { return tensor.variable_; }
  static void set_variable(Tensor& tensor, std::shared_ptr<Variable> variable) {
    tensor.variable_ = std::move(variable);
  }
  static double loss_weight(const Tensor& tensor) { return tensor.loss_weight_; }
  static void set_loss_weight(Tensor& tensor, double weight) { tensor.loss_weight_ = weight; }

  /// A constant that shares the values, under a shape of the same size.
  static Tensor view(const Tensor& tensor, const Shape& shape) {
    Tensor result;
    result.shape_ = shape;
    result.data_ = tensor.data_;
    result.storage_ = tensor.storage_;
    return result;
  }
};

}  // namespace heed::detail
