#pragma once

#include <atomic>
#include <heed/core/detail/pool.hpp>
#include <heed/core/tensor.hpp>
#include <memory>
#include <mutex>

namespace heed::kernels {
class PackedMatrix;
struct Int8Matrix;
}  // namespace heed::kernels

namespace heed::detail {

/// A tensor's values. Memory is allocated on first use, and filled with zeros or from `int8`.
class Storage {
 public:
  explicit Storage(Index size) : size_(size) {}

  const float* read() {
    const float* values = values_.load(std::memory_order_acquire);
    return values != nullptr ? values : fill();
  }
  /// Copies borrowed values first, and drops the packed and int8 forms.
  float* write();
  /// The same, for a caller who may keep the pointer and write through it at any time.
  float* expose();
  /// Memory whose values are not set.
  void allocate();
  /// Shares the values of `source`, copy-on-write. False if this has memory already, which may be pointed to.
  bool borrow(Storage& source);

  /// A weight in the form that GEMM reads, kept between predictions until the values change.
  std::shared_ptr<const kernels::PackedMatrix> packed;
  std::mutex packed_mutex;
  Precision precision = Precision::float32;  // unless it has `int8`
  std::uint64_t version = 1;                 // goes up with each write
  std::atomic<bool> is_exposed = false;      // if so, a packed copy could go stale unseen
  bool is_unset = false;                     // of a parameter that was neither initialised nor written to
  std::shared_ptr<const kernels::Int8Matrix> int8;  // what the values are made from, until they change

 private:
  const float* fill();

  Index size_;
  std::shared_ptr<Buffer> buffer_;
  std::atomic<float*> values_ = nullptr;
  std::mutex buffer_mutex_;
};

/// How `clone` and `assign` reach the tape, which core does not know. A thread's first Tape sets it.
struct TapeHooks {
  bool (*is_recorded)(const Tensor& tensor);
  Tensor (*record_clone)(const Tensor& copy, const Tensor& source);
};
inline thread_local const TapeHooks* tape_hooks = nullptr;

/// The library's way into a tensor's private parts.
struct TensorAccess {
  static Storage& storage(const Tensor& tensor) { return *tensor.storage_; }
  static const std::shared_ptr<Storage>& shared_storage(const Tensor& tensor) { return tensor.storage_; }
  /// As `mutable_data`, for a pointer that is dropped before any op reads the tensor.
  static float* write(const Tensor& tensor) { return tensor.storage_->write(); }
  static bool is_sole_owner(const Tensor& tensor) { return tensor.storage_.use_count() == 1; }
  static const std::shared_ptr<Variable>& variable(const Tensor& tensor) { return tensor.variable_; }
  static void set_variable(Tensor& tensor, std::shared_ptr<Variable> variable) {
    tensor.variable_ = std::move(variable);
    tensor.mark_ = {};
  }
  static ParameterMark& mark(Tensor& tensor) { return tensor.mark_; }
  static double loss_weight(const Tensor& tensor) { return tensor.loss_weight_; }
  static void set_loss_weight(Tensor& tensor, double weight) { tensor.loss_weight_ = weight; }

  /// Zeros that take no memory yet.
  static Tensor unallocated(const Shape& shape) {
    Tensor result;
    result.shape_ = shape;
    result.storage_ = std::make_shared<Storage>(shape.size());
    return result;
  }
  /// As `assign`, but an unallocated target borrows the values.
  static void load(Tensor target, const Tensor& source) {
    if (target.shape_ != source.shape_ || !target.storage_->borrow(*source.storage_))
      target.assign(view(source, source.shape_));
  }

  /// A constant that shares the values, under a shape of the same size.
  static Tensor view(const Tensor& tensor, const Shape& shape) {
    Tensor result;
    result.shape_ = shape;
    result.storage_ = tensor.storage_;
    return result;
  }
};

}  // namespace heed::detail
