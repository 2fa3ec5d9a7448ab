#pragma once

#include <heed/core/kernels/matrix.hpp>

namespace heed::kernels {

/// The distance between panels. The slack takes whole-vector stores and the micro-kernel's look-ahead, and
/// keeps the panels out of each other's cache sets.
constexpr Index panel_stride(Index depth, Index panel_width) {
  return round_up(depth * panel_width, 16) + 48;
}

/// Copies `source` [depth, n] to ⌈n / panel_width⌉ panels, each a contiguous [depth, panel_width], which is
/// the order in which a micro-kernel reads. Columns past n hold zeros or copies of the last one. Reads only
/// within `source`.
void pack(const Matrix& source, Index panel_width, float* panels);

}  // namespace heed::kernels
