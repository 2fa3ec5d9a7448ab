#pragma once

#include <cstdint>
#include <functional>
#include <heed/core/error.hpp>
#include <heed/core/random.hpp>
#include <heed/core/tensor.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heed {

class Parameter;
class Parameters;

namespace detail {
struct ParameterSet;
Variable& variable_of(const Parameter& parameter);
ParameterSet& state_of(const Parameters& parameters);
}  // namespace detail

/// Makes a parameter's initial values from random numbers that depend only on the seed and its path.
using Initializer = std::function<Tensor(const Shape&, Random&)>;

namespace init {
Initializer constant(float value);
/// With mean 0.
Initializer normal(float deviation);
/// In [-bound, bound).
Initializer uniform(float bound);
/// A copy of `values`.
Initializer from(const Tensor& values);
}  // namespace init

/// A handle to one named parameter.
class Parameter {
 public:
  /// Like "encoder/layers/0/attention/qkv/weight".
  const std::string& path() const;
  /// Whether the path is `scope` or lies under it. Every path lies under "".
  bool is_under(std::string_view scope) const;
  /// The tensor that the modules hold. `assign` changes its values.
  Tensor value() const;
  /// A copy of the gradient of the weighted mean of the losses since the last step; zeros if there is none.
  Tensor gradient() const;
  bool frozen() const;

 private:
  friend class Scope;
  friend detail::Variable& detail::variable_of(const Parameter& parameter);
  explicit Parameter(Tensor value) : value_(std::move(value)) {}

  Tensor value_;
};

/// A node in the tree of parameter names. Modules take one and create their parameters in it.
class Scope {
 public:
  /// A child scope. Throws if a part of the name is empty or ".".
  Scope operator/(std::string_view name) const;
  Scope operator/(int number) const;

  /// Creates and registers `path()/name`. To tie weights, use the returned tensor twice.
  /// Throws if the path is taken, or the initialiser gives another shape.
  Tensor parameter(std::string_view name, const Shape& shape, const Initializer& initializer) const;
  /// Notes an option that gives the weights their meaning but does not show in their shapes, such as the
  /// number of heads. Checkpoints store it as "architecture/PATH/NAME", and `load` refuses one that has
  /// another value.
  template <class Value>
  void setting(std::string_view name, const Value& value) const {
    note_setting(name, fmt::format("{}", value));
  }
  const std::string& path() const { return path_; }

 private:
  friend class Parameters;
  Scope(std::shared_ptr<detail::ParameterSet> set, std::string path);
  void note_setting(std::string_view name, std::string value) const;

  std::shared_ptr<detail::ParameterSet> set_;
  std::string path_;
};

struct ParametersOptions {
  std::uint64_t seed = 1;
  /// False skips initialisation, for values that are about to be loaded. Until then they are zeros, and an op
  /// that reads one throws. The first `load` initialises what it leaves out, unless the initialiser is a
  /// lambda of your own. Parameters created after that are initialised as normal.
  bool initialize = true;
  /// bf16 and int16 run the products of `linear` with these weights in half the bits, forward and backward.
  /// The weights, their gradients and checkpoints stay float32. See `fastest_precision`.
  Precision precision = Precision::float32;
};

/// All the parameters of a model, with their gradients, the seed, and the count of tapes that dropout draws
/// from. Any number of threads may read them; one at a time may train them.
class Parameters {
 public:
  /// Throws if the precision is int8, which only `quantize` gives.
  explicit Parameters(const ParametersOptions& options = {});
  Parameters(Parameters&&) = default;
  Parameters& operator=(Parameters&&) = default;

  /// The scope with the empty path.
  Scope root();
  /// In order of creation.
  const std::vector<Parameter>& all() const;
  /// Throws if there is no such parameter.
  Parameter at(std::string_view path) const;
  /// The number of values in all parameters.
  Index count() const;

  /// Parameters under `scope` get no gradient and no update. Throws if there is none.
  void freeze(std::string_view scope, bool frozen = true);
  /// An optimiser's step does this itself.
  void clear_gradients();

 private:
  friend detail::ParameterSet& detail::state_of(const Parameters& parameters);

  std::shared_ptr<detail::ParameterSet> set_;
};

}  // namespace heed
