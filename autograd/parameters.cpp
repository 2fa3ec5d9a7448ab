#include <algorithm>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/parameters.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/error.hpp>
#include <utility>

namespace heed {
namespace {

/// Unlike a user's lambda it refers to nothing else, so it can be run at any later time.
struct SelfContained {
  Initializer make;

  Tensor operator()(const Shape& shape, Random& random) const { return make(shape, random); }
};

bool can_be_deferred(const Initializer& initializer) {
  return initializer.target<SelfContained>() != nullptr ||
         initializer.target<Tensor (*)(const Shape&, Random&)>() != nullptr;
}

Tensor initial_values(const Initializer& initializer, std::uint64_t seed, const std::string& path,
                      const Shape& shape) {
  Random random = Random(seed).fork(fnv1a(path));
  Tensor value = initializer(shape, random);
  if (!value.defined() || value.shape() != shape) {
    throw Error("parameters: {} has shape {}, but its initialiser gave {}", path, shape.str(),
                value.shape().str());
  }
  return value;
}

}  // namespace

Initializer init::constant(float value) {
  return SelfContained{[=](const Shape& shape, Random&) { return Tensor::full(shape, value); }};
}

Initializer init::normal(float deviation) {
  return SelfContained{[=](const Shape& shape, Random& random) { return random.normal(shape, deviation); }};
}

Initializer init::uniform(float bound) {
  return SelfContained{
      [=](const Shape& shape, Random& random) { return random.uniform(shape, -bound, bound); }};
}

Initializer init::from(const Tensor& values) {
  return SelfContained{[=](const Shape&, Random&) { return values.clone(); }};
}

const std::string& Parameter::path() const {
  return state_->variable->path;
}

bool Parameter::is_under(std::string_view scope) const {
  if (scope.ends_with('/')) scope.remove_suffix(1);
  return scope.empty() ||
         (path().starts_with(scope) && (path().size() == scope.size() || path()[scope.size()] == '/'));
}

Tensor Parameter::value() const {
  return state_->value;
}

Tensor Parameter::gradient() const {
  const detail::Accumulation& accumulation = *state_->variable->accumulation;
  const double weight =
      accumulation.is_stepped_by_scope ? state_->variable->loss_weight : accumulation.loss_weight;
  return state_->variable->gradient.read(state_->value.shape(),
                                         weight > 0 ? static_cast<float>(1 / weight) : 0);
}

bool Parameter::frozen() const {
  return state_->variable->frozen;
}

Scope::Scope(std::shared_ptr<detail::ParameterSet> set, std::string path)
    : set_(std::move(set)), path_(std::move(path)) {}

Scope Scope::operator/(std::string_view name) const {
  const std::string framed = fmt::format("/{}/", name);
  if (framed.find("//") != std::string::npos || framed.find("/./") != std::string::npos ||
      framed.find('\0') != std::string::npos) {
    throw Error("parameters: \"{}\" cannot be part of a path under \"{}\"", name, path_);
  }
  return {set_, path_.empty() ? std::string(name) : fmt::format("{}/{}", path_, name)};
}

Scope Scope::operator/(int number) const {
  return *this / std::to_string(number);
}

Tensor Scope::parameter(std::string_view name, const Shape& shape, const Initializer& initializer) const {
  auto state = std::make_shared<detail::ParameterState>();
  state->variable = std::make_shared<detail::Variable>(
      detail::Variable{.shape = shape, .path = (*this / name).path(), .accumulation = set_->accumulation});
  const Parameter created(state);
  for (const Parameter& other : set_->all) {
    if (other.is_under(created.path()) || created.is_under(other.path())) {
      throw Error("parameters: the path {} is taken by {}", created.path(), other.path());
    }
  }

  const ParametersOptions& options = set_->options;
  const Tensor value = options.initialize ? initial_values(initializer, options.seed, created.path(), shape)
                                          : detail::TensorAccess::unallocated(shape);
  state->value =
      detail::TensorAccess::view(detail::TensorAccess::is_sole_owner(value) ? value : value.clone(), shape);
  detail::TensorAccess::storage(state->value).precision = options.precision;
  detail::TensorAccess::storage(state->value).is_unset = !options.initialize && shape.size() > 0;
  if (!options.initialize && can_be_deferred(initializer)) state->deferred = initializer;
  detail::TensorAccess::set_variable(state->value, state->variable);
  set_->all.push_back(created);
  return state->value;
}

void detail::initialize_the_rest(Parameters& parameters) {
  ParametersOptions& options = state_of(parameters).options;
  options.initialize = true;
  for (const Parameter& parameter : parameters.all()) {
    ParameterState& state = state_of(parameter);
    if (const Initializer initializer = std::exchange(state.deferred, {});
        initializer && TensorAccess::storage(state.value).is_unset)
      state.value.assign(initial_values(initializer, options.seed, parameter.path(), state.value.shape()));
  }
}

Parameters::Parameters(const ParametersOptions& options) : set_(std::make_shared<detail::ParameterSet>()) {
  if (options.precision == Precision::int8) {
    throw Error("parameters: they cannot be trained in int8; train first, then quantize");
  }
  set_->options = options;
}

detail::ParameterState& detail::state_of(const Parameter& parameter) {
  return *parameter.state_;
}

detail::ParameterSet& detail::state_of(const Parameters& parameters) {
  return *parameters.set_;
}

Scope Parameters::root() {
  return {set_, ""};
}

const std::vector<Parameter>& Parameters::all() const {
  return set_->all;
}

Parameter Parameters::at(std::string_view path) const {
  const auto found = std::ranges::find(set_->all, path, &Parameter::path);
  if (found == set_->all.end()) throw Error("parameters: there is no parameter {}", path);
  return *found;
}

Index Parameters::count() const {
  Index total = 0;
  for (const Parameter& parameter : all()) total += parameter.value().size();
  return total;
}

void Parameters::freeze(std::string_view scope, bool frozen) {
  bool found = false;
  for (const Parameter& parameter : all()) {
    if (!parameter.is_under(scope)) continue;
    found = true;
    detail::state_of(parameter).variable->frozen = frozen;
    if (frozen) detail::state_of(parameter).variable->clear_gradient();
  }
  if (!found) throw Error("freeze: there is no parameter under \"{}\"", scope);
}

void Parameters::clear_gradients() {
  for (const Parameter& parameter : all()) detail::state_of(parameter).variable->clear_gradient();
  set_->accumulation->loss_weight = 0;
  set_->accumulation->is_stepped_by_scope = false;
}

}  // namespace heed
