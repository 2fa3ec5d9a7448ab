#pragma once

#include <functional>
#include <heed/core/tensor.hpp>
#include <string>
#include <vector>

namespace heed {

/// True if the check passed.
class GradientCheck {
 public:
  explicit GradientCheck(float tolerance) : tolerance_(tolerance) {}
  explicit operator bool() const { return worst_error <= tolerance_; }

  /// |taped − numeric| / max(|taped|, |numeric|), less what the finite differences cannot resolve. An element
  /// that is near 0 is measured against 1% of a typical one.
  float worst_error = 0;
  /// Names the input and element of the worst error, with both values.
  std::string message;

 private:
  float tolerance_;
};

/// Compares the gradient of `function`, for every element of every input, with central differences. float32
/// cannot bear a much smaller `step`. The result of `function` may have any shape. Dropout is off, and the
/// parameters that it uses count as constants.
GradientCheck check_gradients(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                              const std::vector<Tensor>& inputs, float step = 1e-2F, float tolerance = 1e-2F);

}  // namespace heed
