#pragma once

#include <array>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/parameters.hpp>
#include <optional>

// A module is a plain struct: its constructor creates parameters in a scope, and a call runs ops. So input
// that does not fit throws the Error of the op that meets it, with the layer's path.
namespace heed::nn {

namespace detail {
inline constexpr std::array<std::string_view, 5> activation_names{"none", "relu", "gelu", "silu",
                                                                  "gelu_tanh"};
}

/// `x·weightᵀ + bias`: `[..., in] → [..., out]`
struct Linear {
  Tensor weight;  // [out, in]
  Tensor bias;    // [out], or absent

  enum class Bias : bool { no, yes };
  /// No layer at all.
  Linear() = default;
  Linear(const Scope& scope, Index in, Index out, Bias with_bias = Bias::yes);
  /// Shares `tied_weight` with another module. Throws unless it has two axes.
  Linear(const Scope& scope, Tensor tied_weight, Bias with_bias = Bias::yes);

  Tensor operator()(const Tensor& x, const LinearOptions& options = {}) const;
};

/// A learned vector for each id.
struct Embedding {
  Tensor weight;  // [rows, width]

  /// No table at all.
  Embedding() = default;
  Embedding(const Scope& scope, Index rows, Index width,
            const Initializer& initializer = init::normal(0.02F));

  /// → `[ids, width]`
  Tensor operator()(const Ids& ids) const;
  /// The sum of each bag of ids → `[bags, width]`
  Tensor operator()(const Ids& ids, const Lengths& bags) const;
};

/// Gives each row mean 0 and variance 1, then a learned scale and shift: `[..., width] → [..., width]`
struct LayerNorm {
  Tensor weight;  // [width]
  Tensor bias;    // [width], or absent

  /// No norm: it returns its input.
  LayerNorm() = default;
  LayerNorm(const Scope& scope, Index width, float epsilon = 1e-5F,
            Linear::Bias with_bias = Linear::Bias::yes);

  Tensor operator()(const Tensor& x) const;

 protected:
  float epsilon_ = 0;
  bool centres_ = true;
};

/// Divides each row by its root mean square, then gives it a learned scale: `[..., width] → [..., width]`
struct RmsNorm : LayerNorm {
  RmsNorm(const Scope& scope, Index width, float epsilon = 1e-6F);
};

struct FeedForwardOptions {
  Index width = 128;
  Index hidden = 0;  // 0 means 4·width
  Activation activation = Activation::gelu;
  float dropout = 0;  // on the result
  /// The activation goes to a third layer, `gate`, which multiplies `expand`. With `silu` that is SwiGLU
  /// (Shazeer, 2020).
  bool gated = false;
  bool bias = true;
};

/// Two linear layers, for each token alone: `[tokens, width] → [tokens, width]`
struct FeedForward {
  Linear expand;
  Linear contract;
  float dropout;
  std::optional<Linear> gate;

  FeedForward(const Scope& scope, const FeedForwardOptions& options);

  /// `residual`, if given, is added to the result in the same pass.
  Tensor operator()(const Tensor& x, const Tensor& residual = {}) const;

 private:
  Activation activation_;
};

}  // namespace heed::nn
