#pragma once

namespace heed {

/// How `linear` multiplies by a weight. Tensors hold float32 values whichever it is.
enum class Precision : unsigned char {
  float32,
  bf16,  ///< both sides rounded to bfloat16, and summed in float32; see ParametersOptions
  int8,  ///< in integers, for prediction only; see `quantize`
};

}  // namespace heed
