#include <algorithm>
#include <heed/core/detail/storage.hpp>
#include <heed/core/kernels/int8_matrix.hpp>
#include <heed/core/threads.hpp>

namespace heed::detail {
namespace {
constexpr Index values_per_piece = 1 << 16;
}

void Storage::allocate() {
  buffer_ = std::make_shared<Buffer>(size_);
  values_.store(buffer_->data(), std::memory_order_release);
}

const float* Storage::fill() {
  const std::scoped_lock lock(buffer_mutex_);
  if (buffer_ != nullptr) return buffer_->data();
  const auto buffer = std::make_shared<Buffer>(size_);
  float* values = buffer->data();
  if (int8 == nullptr) {
    parallel_for(size_, values_per_piece,
                 [&](Index begin, Index end) { std::fill(values + begin, values + end, 0.0F); });
  } else {
    parallel_for(int8->rows, 64, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) int8->expand_row(row, values + (row * int8->columns));
    });
  }
  buffer_ = buffer;
  values_.store(values, std::memory_order_release);
  return values;
}

float* Storage::write() {
  const float* old = read();
  const std::scoped_lock lock(packed_mutex);
  if (buffer_.use_count() > 1) {
    const std::shared_ptr<Buffer> shared = buffer_;
    allocate();
    parallel_for(size_, values_per_piece,
                 [&](Index begin, Index end) { std::copy(old + begin, old + end, buffer_->data() + begin); });
  }
  packed.reset();
  int8.reset();
  is_unset = false;
  ++version;
  return buffer_->data();
}

float* Storage::expose() {
  is_exposed.store(true, std::memory_order_relaxed);
  return write();
}

bool Storage::borrow(Storage& source) {
  if (&source == this || (buffer_ != nullptr && buffer_ == source.buffer_)) return true;
  if (buffer_ != nullptr) return false;
  const std::scoped_lock lock(source.buffer_mutex_);
  buffer_ = source.buffer_;
  values_ = source.values_.load();
  int8 = source.int8;
  packed.reset();
  is_unset = false;
  return true;
}

}  // namespace heed::detail
