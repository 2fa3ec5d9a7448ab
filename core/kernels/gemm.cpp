#include <algorithm>
#include <heed/core/kernels/gemm.hpp>
#include <heed/core/kernels/micro_kernel.hpp>
#include <heed/core/kernels/pack.hpp>
#include <heed/core/threads.hpp>

namespace heed::kernels {
namespace {

constexpr Index deepest_slab = 256;
constexpr Index finished_columns = 512;  // at a time
constexpr Index least_work = 1 << 17;    // multiply-adds that are worth another thread

Index even_slab_depth(Index depth) {
  return depth == 0 ? 1 : round_up(ceil_divide(depth, ceil_divide(depth, deepest_slab)), 4);
}

/// Part `part` of `parts` nearly equal ones starts here, on a multiple of `unit`.
Index boundary(Index count, Index unit, Index part, Index parts) {
  return std::min(count, ceil_divide(count, unit) * part / parts * unit);
}

bool reads_in_place(const Matrix& a, const PackedMatrix& b) {
  const MicroTile& tile = micro_tile();
  return tile.in_place && a.column_stride == 1 && b.columns() % tile.columns == 0;
}

/// The rows in a block of C, which is one thread's piece of work.
struct BlockRows {
  Index least;  // below this, columns are split instead
  Index most;
  Index unit;
};

/// Every block reads all of B. While B stays in cache, small blocks cost nothing and let threads end
/// together. Otherwise a block is as tall as the second-level cache allows.
BlockRows block_rows(const Matrix& a, const PackedMatrix& b) {
  constexpr Index cached_values = 1 << 18;
  const Index tile_rows = micro_tile().rows;
  if (b.depth() * b.columns() > cached_values) return {.least = 24, .most = 144, .unit = tile_rows};
  if (!reads_in_place(a, b)) return {.least = 24, .most = 8 * tile_rows, .unit = tile_rows};
  // This kernel wastes nothing on a part of a tile, so a sentence can be cut at any even row, and its rows
  // stay with their threads from op to op.
  constexpr Index most = 24;
  return {.least = 8, .most = most, .unit = a.rows > 2 * most ? tile_rows : 2};
}

void multiply_block(const Matrix& a, const PackedMatrix& b, const Output& c, const Tile& block,
                    const std::function<void(const Tile&)>& finish) {
  const MicroTile& tile = micro_tile();
  const Index end_column = block.first_column + block.columns;
  const bool in_place = reads_in_place(a, b);
  float* packed_a = in_place ? nullptr
                             : detail::thread_scratch(ceil_divide(block.rows, tile.rows) *
                                                      panel_stride(b.slab_depth(), tile.rows));
  for (Index slab = 0, first = 0; first < b.depth(); ++slab, first += b.slab_depth()) {
    const Index depth = std::min(b.slab_depth(), b.depth() - first);
    const bool finishing = finish && first + depth == b.depth();
    const Matrix part = a.some_rows(block.first_row, block.rows).some_columns(first, depth);
    if (!in_place) pack(part.transposed(), tile.rows, packed_a);
    Index unfinished = block.first_column;
    for (Index column = block.first_column; column < end_column;) {
      const Index columns = std::min(tile.columns, end_column - column);
      const float* panel = b.panel(slab, column / tile.columns);
      const Output out{c.row(block.first_row) + column, c.stride, c.accumulate || slab > 0};
      if (in_place) {
        multiply_in_place(part, panel, out);
      } else {
        multiply_panels(packed_a, panel_stride(depth, tile.rows), block.rows, panel, columns, depth, out);
      }
      column += columns;
      if (finishing && (column - unfinished >= finished_columns || column == end_column)) {
        finish({block.first_row, block.rows, unfinished, column - unfinished});
        unfinished = column;
      }
    }
  }
}

}  // namespace

PackedMatrix::PackedMatrix(const Matrix& source)
    : depth_(source.rows),
      columns_(source.columns),
      slab_depth_(even_slab_depth(depth_)),
      panels_(ceil_divide(columns_, micro_tile().columns)),
      buffer_(ceil_divide(depth_, slab_depth_) * panels_ * panel_stride(slab_depth_, micro_tile().columns)) {
  constexpr Index group = 4;  // panels to a piece
  const MicroTile& tile = micro_tile();
  const Index groups = ceil_divide(panels_, group);
  const Index grain = ceil_divide(4096, slab_depth_ * group * tile.columns);
  parallel_for(ceil_divide(depth_, slab_depth_) * groups, grain, [&](Index begin, Index end) {
    for (Index piece = begin; piece < end; ++piece) {
      const Index slab = piece / groups;
      const Index row = slab * slab_depth_;
      const Index column = piece % groups * group * tile.columns;
      pack(source.some_rows(row, std::min(slab_depth_, depth_ - row))
               .some_columns(column, std::min(group * tile.columns, columns_ - column)),
           tile.columns, panel(slab, column / tile.columns));
    }
  });
}

float* PackedMatrix::panel(Index slab, Index number) const {
  const Index width = micro_tile().columns;
  const Index depth = std::min(slab_depth_, depth_ - (slab * slab_depth_));
  return buffer_.data() + (slab * panels_ * panel_stride(slab_depth_, width)) +
         (number * panel_stride(depth, width));
}

void gemm(const Matrix& a, const PackedMatrix& b, const Output& c,
          const std::function<void(const Tile&)>& finish) {
  const Index rows = a.rows;
  const Index columns = b.columns();
  if (rows == 0 || columns == 0) return;
  if (b.depth() == 0) {
    for (Index row = 0; row < rows && !c.accumulate; ++row) std::fill_n(c.row(row), columns, 0.0F);
    if (finish) finish({0, rows, 0, columns});
    return;
  }

  // Equal blocks, in a multiple of the number of threads. How C is cut up changes no arithmetic.
  const MicroTile& tile = micro_tile();
  const Index team = std::clamp<Index>(rows * columns * b.depth() / least_work, 1, threads());
  const BlockRows height = block_rows(a, b);
  const Index row_blocks =
      std::min(round_up(ceil_divide(rows, height.most), team), ceil_divide(rows, height.least));
  const Index column_blocks = std::min(ceil_divide(team, row_blocks), ceil_divide(columns, tile.columns));
  parallel_for(row_blocks * column_blocks, 1, [&](Index block, Index /*end*/) {
    const Index i = block / column_blocks;
    const Index j = block % column_blocks;
    const Index row = boundary(rows, height.unit, i, row_blocks);
    const Index column = boundary(columns, tile.columns, j, column_blocks);
    multiply_block(a, b, c,
                   {row, boundary(rows, height.unit, i + 1, row_blocks) - row, column,
                    boundary(columns, tile.columns, j + 1, column_blocks) - column},
                   finish);
  });
}

void gemm(const Matrix& a, const Matrix& b, const Output& c) {
  gemm(a, PackedMatrix(b), c);
}

}  // namespace heed::kernels
