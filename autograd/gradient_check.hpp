#pragma once

#include <functional>
#include <heed/core/tensor.hpp>
#include <string>
#include <vector>

namespace heed {

struct GradientCheckOptions {
  float step = 1e-2F;       // of the central differences; float32 cannot bear a much smaller one
  float tolerance = 1e-2F;  // on |taped − numeric| / max(1, |taped|, |numeric|)
};

struct GradientCheck {
  bool passed = true;
  float worst_error = 0;
  std::string message;  // names the input and element of the worst error, with both values

  explicit operator bool() const { return passed; }
};

/// Compares the taped gradient of `function`, for every element of every input, with finite differences.
/// The result may have any shape. Dropout is off, and parameters that `function` uses count as constants.
GradientCheck check_gradients(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                              const std::vector<Tensor>& inputs, const GradientCheckOptions& options = {});

}  // namespace heed
