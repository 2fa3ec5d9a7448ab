#pragma once

#include <functional>
#include <heed/core/shape.hpp>

namespace heed::tasks::detail {

/// Long work calls it several times a second, with how much more is done. It may throw, to stop the work.
using OnProgress = std::function<void(Index done)>;

inline void unobserved(Index /*done*/) {}

}  // namespace heed::tasks::detail
