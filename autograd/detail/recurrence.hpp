#pragma once

#include <heed/core/lengths.hpp>
#include <heed/core/tensor.hpp>

namespace heed::detail {

/// The part of an LSTM that goes from token to token. A second direction, if any, runs from each sequence's
/// end. from_input `[tokens, directions·4·width]`, weight `[directions·4·width, width]` → `[tokens,
/// directions·width]`
Tensor lstm_recurrence(const Tensor& from_input, const Tensor& weight, const Lengths& lengths);

}  // namespace heed::detail
