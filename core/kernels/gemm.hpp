#pragma once

#include <functional>
#include <heed/core/detail/pool.hpp>
#include <heed/core/kernels/matrix.hpp>

// Matrix products on all threads. Every element is summed in an order that depends on the depth alone, so a
// row's result is the same whatever other rows it is multiplied beside, and however the tiles are dealt to
// threads.
namespace heed::kernels {

/// The right operand of a product, [depth, columns], in the order that the micro-kernel reads it.
class PackedMatrix {
 public:
  explicit PackedMatrix(const Matrix& source);

  Index depth() const { return depth_; }
  Index columns() const { return columns_; }
  /// The depth is cut into slabs of this many rows, so that a panel stays in the first-level cache.
  Index slab_depth() const { return slab_depth_; }
  float* panel(Index slab, Index number) const;

 private:
  Index depth_;
  Index columns_;
  Index slab_depth_;
  Index panels_;
  detail::Buffer buffer_;
};

struct Tile {
  Index first_row;
  Index rows;
  Index first_column;
  Index columns;
};

/// c (+)= a·b. `finish`, if given, gets each tile of c once, when it is complete and still in cache.
void gemm(const Matrix& a, const PackedMatrix& b, const Output& c,
          const std::function<void(const Tile&)>& finish = {});
void gemm(const Matrix& a, const Matrix& b, const Output& c);

}  // namespace heed::kernels
