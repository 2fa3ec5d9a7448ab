#pragma once

#include <functional>
#include <heed/core/detail/pool.hpp>
#include <heed/core/kernels/low_precision.hpp>
#include <heed/core/kernels/micro_kernel.hpp>
#include <memory>
#include <optional>

// Matrix products on all threads. The order of each sum depends on the depth alone, so a row's result does
// not depend on the other rows or on the number of threads.
namespace heed::kernels {

/// The right operand of a product, [depth, columns], in the order that the micro-kernel reads it.
class PackedMatrix {
 public:
  /// For a 16-bit kernel, or without one for BLIS's.
  explicit PackedMatrix(const Matrix& source, const std::optional<LowPrecisionKernel>& kernel = {});
  /// The transpose of `weights`, for an int8 kernel. The rows of the left operand must then be contiguous.
  PackedMatrix(const Int8Matrix& weights, const LowPrecisionKernel& kernel);

  const std::optional<LowPrecisionKernel>& low_precision_kernel() const { return kernel_; }
  Precision precision() const { return kernel_ ? kernel_->precision : Precision::float32; }
  const MicroTile& tile() const { return tile_; }

  Index depth() const { return depth_; }
  Index columns() const { return columns_; }
  /// The depth is cut into slabs of this many rows, so that a panel stays in the first-level cache.
  Index slab_depth() const { return slab_depth_; }
  float* panel(Index slab, Index number) const;
  /// Shares the panels. `first` is a multiple of the tile's columns.
  PackedMatrix some_columns(Index first, Index count) const;

 private:
  /// Gives the words of `part`, which lies within one slab, as [words, columns]. It may use `scratch`.
  using Source = std::function<Matrix(const Tile& part, float* scratch)>;

  PackedMatrix(Index depth, Index columns, const std::optional<LowPrecisionKernel>& kernel,
               const Source& source);
  Index panel_size(Index depth) const;

  std::optional<LowPrecisionKernel> kernel_;
  MicroTile tile_;
  Index depth_;
  Index columns_;
  Index slab_depth_;
  Index panels_;
  Index first_panel_ = 0;
  std::shared_ptr<detail::Buffer> buffer_;
};

/// c (+)= a·b. `finish`, if given, gets each tile of c once, when it is complete and still in cache.
void gemm(const Matrix& a, const PackedMatrix& b, const Output& c,
          const std::function<void(const Tile&)>& finish = {});
void gemm(const Matrix& a, const Matrix& b, const Output& c,
          const std::optional<LowPrecisionKernel>& kernel = {});

/// The fastest that this CPU has; none for float32.
std::optional<LowPrecisionKernel> kernel_for(Precision precision);

}  // namespace heed::kernels
