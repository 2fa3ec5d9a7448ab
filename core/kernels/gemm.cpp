#include <algorithm>
#include <bit>
#include <cstring>
#include <heed/core/host.hpp>
#include <heed/core/kernels/gemm.hpp>
#include <heed/core/kernels/pack.hpp>
#include <heed/core/threads.hpp>
#include <numeric>

namespace heed::kernels {
namespace {

constexpr Index finished_columns = 512;  // at a time
constexpr Index min_work = 1 << 17;      // multiply-adds that are worth another thread

constexpr Index cached_values = 1 << 18;  // of a B that stays in a core's cache through a product
constexpr Index short_text_rows = 72;     // rows

/// Whether B is a weight of a model too large to stay in cache from one short text to the next.
bool is_streamed(Index rows, const PackedMatrix& b) {
  return rows <= short_text_rows && b.depth() * b.columns() > cached_values / 2;
}

/// A panel of B should fill most of the first-level cache. In int8, each slab of a row has one scale.
Index even_slab_depth(Index depth, Precision precision, Index panel_columns) {
  const Index max_depth =
      precision == Precision::float32 && panel_columns <= 16 ? 384 : max_words;  // in 32-bit words
  const Index slabs = ceil_divide(depth, max_depth * values_per_word(precision));
  return depth == 0 ? 1 : round_up(ceil_divide(depth, slabs), 4 * values_per_word(precision));
}

/// Part `part` of `parts` nearly equal ones starts here, on a multiple of `unit`.
Index boundary(Index count, Index unit, Index part, Index parts) {
  return std::min(count, ceil_divide(count, unit) * part / parts * unit);
}

/// Packing A pays off only when B is large.
bool reads_in_place(const Matrix& a, const PackedMatrix& b) {
  return b.tile().in_place && a.column_stride == 1 && b.columns() % b.tile().columns == 0 &&
         (is_streamed(a.rows, b) || b.depth() * b.columns() < cached_values);
}

/// The rows in a block of C, which is one thread's piece of work.
struct BlockRows {
  Index min;  // below this, columns are split instead
  Index max;
  Index unit;
};

/// Every block reads all of B. While B stays in cache, small blocks cost nothing and let threads end
/// together. Otherwise a block is as tall as the second-level cache allows, and for a single text each thread
/// takes its own columns, so that it alone fetches their weights from memory.
BlockRows block_rows(const Matrix& a, const PackedMatrix& b) {
  const Index tile_rows = b.tile().rows;
  if (is_streamed(a.rows, b)) return {.min = short_text_rows, .max = short_text_rows, .unit = tile_rows};
  if (b.depth() * b.columns() >= cached_values) return {.min = 18, .max = 192, .unit = tile_rows};
  if (!reads_in_place(a, b)) return {.min = 18, .max = 8 * tile_rows, .unit = tile_rows};
  // This kernel wastes nothing on a part of a tile, so a sentence can be cut at any even row, and its rows
  // stay with their threads from op to op.
  constexpr Index max = 24;
  return {.min = 8, .max = max, .unit = a.rows > 2 * max ? tile_rows : 2};
}

/// The rows of A in one block and one slab, in the form that the micro-kernel reads.
class LeftOperand {
 public:
  LeftOperand(const Matrix& whole, const Matrix& part, const PackedMatrix& b)
      : b_(b), a_(part), in_place_(reads_in_place(whole, b)), is_streamed_(is_streamed(whole.rows, b)) {
    if (b.low_precision_kernel()) {
      const Index size = word_scratch_size(part.rows);
      float* scratch = detail::thread_scratch(size + panels_size(max_words + 2));
      a_ = to_words(b.precision(), part, scratch);
      in_place_ = a_.row_stride != 1;
      if (!in_place_) pack_into(scratch + size);
    } else if (!in_place_) {
      pack_into(detail::thread_scratch(panels_size(part.columns)));
    }
  }

  void multiply(const float* panel, Index columns, const Output& c) const {
    if (b_.low_precision_kernel()) return multiply_words(*b_.low_precision_kernel(), panel, columns, c);
    if (in_place_) return multiply_in_place_and_fetch(panel, c);
    multiply_panels(a_.data, panel_stride(a_.columns, b_.tile().rows), a_.rows, panel, columns, a_.columns,
                    c);
  }

 private:
  Index panels_size(Index depth) const {
    return ceil_divide(a_.rows, b_.tile().rows) * panel_stride(depth, b_.tile().rows);
  }

  void pack_into(float* panels) {
    pack(a_.transposed(), b_.tile().rows, panels);
    a_.data = panels;
  }

  void multiply_words(const LowPrecisionKernel& kernel, const float* panel, Index columns,
                      const Output& c) const {
    if (in_place_) return kernel.multiply(a_, panel, columns, c);
    const float* tile = a_.data;
    for (Index row = 0; row < a_.rows; row += kernel.rows, tile += panel_stride(a_.columns, kernel.rows))
      kernel.multiply({tile, std::min(kernel.rows, a_.rows - row), a_.columns, 1, kernel.rows}, panel,
                      columns, c.from(row, 0));
  }

  /// With few rows, waiting for a panel from memory takes longer than multiplying by it. So each tile of rows
  /// prefetches a part of the next panel.
  void multiply_in_place_and_fetch(const float* panel, const Output& c) const {
    if (!is_streamed_) return multiply_in_place(a_, panel, c);
    const Index size = panel_stride(a_.columns, b_.tile().columns);
    const Index tiles = ceil_divide(a_.rows, b_.tile().rows);
    for (Index tile = 0, row = 0, fetched = 0; tile < tiles; ++tile) {
      for (; fetched < size * (tile + 1) / tiles; fetched += 16)
        __builtin_prefetch(panel + size + fetched, 0, 2);
      const Index rows = std::min(b_.tile().rows, a_.rows - row);
      multiply_in_place(a_.some_rows(row, rows), panel, c.from(row, 0));
      row += rows;
    }
  }

  const PackedMatrix& b_;
  Matrix a_;
  bool in_place_;
  bool is_streamed_;
};

void multiply_block(const Matrix& a, const PackedMatrix& b, const Output& c, const Tile& block,
                    const std::function<void(const Tile&)>& finish) {
  const MicroTile& tile = b.tile();
  const Index end_column = block.first_column + block.columns;
  for (Index slab = 0, first = 0; first < b.depth(); ++slab, first += b.slab_depth()) {
    const Index depth = std::min(b.slab_depth(), b.depth() - first);
    const bool finishing = finish && first + depth == b.depth();
    const LeftOperand left(a, a.some_rows(block.first_row, block.rows).some_columns(first, depth), b);
    Index unfinished = block.first_column;
    for (Index column = block.first_column; column < end_column;) {
      const Index columns = std::min(tile.columns, end_column - column);
      left.multiply(b.panel(slab, column / tile.columns), columns,
                    {c.row(block.first_row) + column, c.stride, c.accumulate || slab > 0});
      column += columns;
      if (finishing && (column - unfinished >= finished_columns || column == end_column)) {
        finish({block.first_row, block.rows, unfinished, column - unfinished});
        unfinished = column;
      }
    }
  }
}

/// The words of a part of the transpose of `weights`, with their scales and sums: [words, columns].
Matrix int8_words(const Int8Matrix& weights, const Tile& part, float* scratch) {
  const Index count = words_in_row(Precision::int8, part.rows);
  std::fill_n(scratch, part.columns * count, 0.0F);
  for (Index i = 0; i < part.columns; ++i) {
    const std::int8_t* numbers =
        weights.numbers.data() + ((part.first_column + i) * weights.columns) + part.first_row;
    float* row = scratch + (i * count);
    std::memcpy(row, numbers, part.rows);
    row[count - 2] = weights.scales[part.first_column + i];
    row[count - 1] = std::bit_cast<float>(std::accumulate(numbers, numbers + part.rows, 0));
  }
  return Matrix::dense(scratch, part.columns, count).transposed();
}

}  // namespace

std::optional<LowPrecisionKernel> kernel_for(Precision precision) {
  for (const LowPrecisionKernel& kernel : low_precision_kernels()) {
    if (kernel.precision == precision) return kernel;
  }
  return std::nullopt;
}

PackedMatrix::PackedMatrix(const Matrix& source, const std::optional<LowPrecisionKernel>& kernel)
    : PackedMatrix(source.rows, source.columns, kernel, [&](const Tile& part, float* scratch) {
        const Matrix values =
            source.some_rows(part.first_row, part.rows).some_columns(part.first_column, part.columns);
        return kernel ? to_words(kernel->precision, values.transposed(), scratch).transposed() : values;
      }) {}

PackedMatrix::PackedMatrix(const Int8Matrix& weights, const LowPrecisionKernel& kernel)
    : PackedMatrix(weights.columns, weights.rows, kernel, std::bind_front(int8_words, std::cref(weights))) {}

PackedMatrix::PackedMatrix(Index depth, Index columns, const std::optional<LowPrecisionKernel>& kernel,
                           const Source& source)
    : kernel_(kernel),
      tile_(kernel ? MicroTile{kernel->rows, kernel->columns, false} : micro_tile()),
      depth_(depth),
      columns_(columns),
      slab_depth_(even_slab_depth(depth_, precision(), tile_.columns)),
      panels_(ceil_divide(columns_, tile_.columns)),
      // With room for one more panel, which the last one prefetches.
      buffer_(std::make_shared<detail::Buffer>(((ceil_divide(depth_, slab_depth_) * panels_) + 1) *
                                               panel_size(slab_depth_))) {
  const Index slabs = ceil_divide(depth_, slab_depth_);
  // Panels for each piece of work: neighbours share cache lines, but every thread should get some.
  const Index group = std::clamp<Index>(slabs * panels_ / threads(), 1, 4);
  const Index width = group * tile_.columns;
  const Index groups = ceil_divide(panels_, group);
  const Index scratch_size = word_scratch_size(width);
  parallel_for(slabs * groups, ceil_divide(2048, slab_depth_ * width), [&](Index begin, Index end) {
    float* scratch = kernel ? detail::thread_scratch(scratch_size) : nullptr;
    for (Index piece = begin; piece < end; ++piece) {
      const Index slab = piece / groups;
      const Index row = slab * slab_depth_;
      const Index column = piece % groups * width;
      const Tile part{row, std::min(slab_depth_, depth_ - row), column, std::min(width, columns_ - column)};
      pack(source(part, scratch), tile_.columns, panel(slab, column / tile_.columns));
    }
  });
}

Index PackedMatrix::panel_size(Index depth) const {
  return panel_stride(words_in_row(precision(), depth), tile_.columns);
}

float* PackedMatrix::panel(Index slab, Index number) const {
  const Index depth = std::min(slab_depth_, depth_ - (slab * slab_depth_));
  return buffer_->data() + (slab * panels_ * panel_size(slab_depth_)) +
         ((first_panel_ + number) * panel_size(depth));
}

PackedMatrix PackedMatrix::some_columns(Index first, Index count) const {
  PackedMatrix part = *this;
  part.first_panel_ += first / tile_.columns;
  part.columns_ = count;
  return part;
}

void gemm(const Matrix& a, const PackedMatrix& b, const Output& c,
          const std::function<void(const Tile&)>& finish) {
  const Index rows = a.rows;
  const Index columns = b.columns();
  if (rows == 0 || columns == 0) return;
  detail::poll_host();
  if (b.depth() == 0) {
    for (Index row = 0; row < rows && !c.accumulate; ++row) std::fill_n(c.row(row), columns, 0.0F);
    if (finish) finish({0, rows, 0, columns});
    return;
  }

  // Equal blocks, in a multiple of the number of threads. How C is cut up changes no arithmetic.
  const MicroTile& tile = b.tile();
  const Index team = std::clamp<Index>(rows * columns * b.depth() / min_work, 1, threads());
  const BlockRows height = block_rows(a, b);
  const Index fewest = ceil_divide(rows, height.max);
  Index row_blocks = std::min(round_up(fewest, team), ceil_divide(rows, height.min));
  while (row_blocks > fewest && row_blocks < team && team % row_blocks != 0) --row_blocks;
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

void gemm(const Matrix& a, const Matrix& b, const Output& c,
          const std::optional<LowPrecisionKernel>& kernel) {
  gemm(a, PackedMatrix(b, kernel), c);
}

}  // namespace heed::kernels
