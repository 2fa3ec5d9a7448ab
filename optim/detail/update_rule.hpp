#pragma once

#include <heed/autograd/checkpoint.hpp>
#include <heed/core/kernels/updates.hpp>
#include <heed/optim/optimizer.hpp>

namespace heed::optim::detail {

/// What the options and their groups come to for one parameter.
struct GroupSettings {
  float learning_rate_factor = 1;
  float weight_decay = 0;
  bool lazy = false;
};

/// The arithmetic of one optimiser. It knows nothing of rows, threads or averages.
struct UpdateRule {
  enum class Kind { adam, adamw, sgd, own };

  Kind kind;
  AdamOptions options;  // SGD's momentum is beta1
  /// A script's rule. Its directions are then applied as gradients are by SGD without momentum.
  std::string own_name{};
  std::function<Tensor(const Update&)> own{};

  const char* name() const;
  bool is_adam() const { return kind == Kind::adam || kind == Kind::adamw; }
  /// Adam has a first and a second moment, and SGD a first if it has momentum.
  int moment_count() const { return is_adam() ? 2 : kind == Kind::sgd && options.beta1 > 0 ? 1 : 0; }

  /// Throws on an option out of range.
  void validate() const;
  void require_non_negative(const char* option, float value) const;
  /// Every option by name, to compare on resuming.
  Settings settings() const;

  GroupSettings settings_of(const Parameter& parameter) const;

  /// The coefficients of a parameter's update number `update`, from 1.
  kernels::AdamStep coefficients(Index update, float learning_rate, float weight_decay,
                                 float gradient_scale) const;
  /// Updates `count` weights and their moments. A null gradient reads as zeros.
  void apply(const kernels::AdamStep& step, const float* gradient, float* w, float* m, float* v,
             Index count) const;
};

}  // namespace heed::optim::detail
