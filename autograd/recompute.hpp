#pragma once

#include <functional>
#include <heed/core/tensor.hpp>

namespace heed {

namespace detail {
Tensor recompute(const std::function<Tensor()>& block);
/// Whether this thread is in the second run of a block.
bool is_recomputing();
}  // namespace detail

/// Gradient checkpointing (Chen et al., 2016). Returns `block(arguments...)`, but keeps none of its
/// activations: `backward` runs it again, with the same dropout, and the gradients have the same bits as
/// without it.
///
/// The tape keeps copies of the block and the arguments. Whatever a lambda captures by reference must last,
/// unchanged, until `backward`, which throws if the second result differs. It also throws if the loss uses a
/// tensor from inside the block other than its result.
template <class Block, class... Arguments>
Tensor recompute(const Block& block, const Arguments&... arguments) {
  return detail::recompute(std::bind_front(block, arguments...));
}

}  // namespace heed
