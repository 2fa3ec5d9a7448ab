#pragma once

#include <heed/core/shape.hpp>

namespace heed::kernels {

/// Keeps the multiply-add units full for some rounds, and returns the number of floating-point operations
/// done.
Index multiply_add_idly(Index rounds);

}  // namespace heed::kernels
