#pragma once

#include <string_view>

namespace heed {

/// How `linear` multiplies by a weight. Tensors hold float32 values whichever it is.
enum class Precision : unsigned char {
  float32,
  bf16,   ///< both sides rounded to bfloat16, and summed in float32; see ParametersOptions
  int8,   ///< in integers, for prediction only; see `quantize`
  int16,  ///< each row of both sides scaled and rounded to 16-bit integers, which is finer than bf16
};

/// For training on this CPU: bf16, int16 or float32. The choice goes by the kind of CPU and never by a
/// timing, so that a seed gives the same bits on one machine.
Precision fastest_precision();

namespace detail {

/// As above, like "bf16".
std::string_view name_of(Precision precision);
/// The reverse. Throws for any other name.
Precision precision_named(std::string_view name);

/// Whether this kind of CPU multiplies faster in `precision` than in float32. Nothing is timed.
bool is_fast(Precision precision);

}  // namespace detail
}  // namespace heed
