#pragma once

#include <heed/core/lengths.hpp>
#include <heed/core/tensor.hpp>

namespace heed::detail {

/// The recurrent part of an LSTM. With D = 2 directions, the second runs backwards over each sequence.
/// from_input `[tokens, D·4·width]`, weight `[D·4·width, width]` → `[tokens, D·width]`
Tensor lstm_recurrence(const Tensor& from_input, const Tensor& weight, const Lengths& lengths);

}  // namespace heed::detail
