#include <algorithm>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/parameters.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/error.hpp>
#include <utility>

namespace heed {

using detail::TensorAccess;

namespace {

bool lies_under(std::string_view path, std::string_view scope) {
  return path.starts_with(scope) && (path.size() == scope.size() || path[scope.size()] == '/');
}

/// Marks a built-in initialiser. Unlike a user's lambda it holds no references, so it is safe to run later.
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
  return detail::variable_of(*this).path;
}

bool Parameter::is_under(std::string_view scope) const {
  if (scope.ends_with('/')) scope.remove_suffix(1);
  return scope.empty() || lies_under(path(), scope);
}

Tensor Parameter::value() const {
  Tensor handle = value_;
  TensorAccess::mark(handle).role = detail::ParameterMark::Role::fetched;
  return handle;
}

Tensor Parameter::gradient() const {
  const detail::Variable& variable = detail::variable_of(*this);
  const detail::Accumulation& all = *variable.accumulation;
  return variable.mean_gradient(all.is_stepped_by_scope ? variable.loss_weight : all.loss_weight);
}

bool Parameter::frozen() const {
  return detail::variable_of(*this).frozen;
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
  const std::string path = (*this / name).path();
  for (const Parameter& other : set_->all) {
    if (other.is_under(path) || lies_under(path, other.path()))
      throw Error("parameters: the path {} is taken by {}", path, other.path());
  }

  const ParametersOptions& options = set_->options;
  const Tensor initial = options.initialize ? initial_values(initializer, options.seed, path, shape)
                                            : TensorAccess::unallocated(shape);
  Tensor value = TensorAccess::view(TensorAccess::is_sole_owner(initial) ? initial : initial.clone(), shape);
  TensorAccess::storage(value).precision = options.precision;
  TensorAccess::storage(value).is_exposed = false;  // the initialiser is done with it
  TensorAccess::storage(value).is_unset = !options.initialize && shape.size() > 0;
  detail::Variable variable{.shape = shape, .path = path, .accumulation = set_->accumulation};
  if (!options.initialize && can_be_deferred(initializer)) variable.deferred = initializer;
  TensorAccess::set_variable(value, std::make_shared<detail::Variable>(std::move(variable)));
  TensorAccess::mark(value).model = set_.get();
  set_->all.push_back(Parameter(value));
  TensorAccess::mark(value).role = detail::ParameterMark::Role::declared;
  return value;
}

void Scope::note_setting(std::string_view name, std::string value) const {
  set_->architecture.set((*this / name).path(), std::move(value));
}

void detail::initialize_the_rest(Parameters& parameters) {
  ParametersOptions& options = state_of(parameters).options;
  options.initialize = true;
  for (const Parameter& parameter : parameters.all()) {
    Tensor value = parameter.value();
    const Initializer initializer = std::exchange(variable_of(parameter).deferred, {});
    if (initializer && TensorAccess::storage(value).is_unset)
      value.assign(initial_values(initializer, options.seed, parameter.path(), value.shape()));
  }
}

Parameters::Parameters(const ParametersOptions& options) : set_(std::make_shared<detail::ParameterSet>()) {
  if (options.precision == Precision::int8) {
    throw Error("parameters: they cannot be trained in int8; train first, then quantize");
  }
  set_->options = options;
  set_->noise_seed = options.seed;
}

detail::Variable& detail::variable_of(const Parameter& parameter) {
  return *TensorAccess::variable(parameter.value_);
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
    detail::variable_of(parameter).frozen = frozen;
    if (frozen) detail::variable_of(parameter).clear_gradient();
  }
  if (!found) throw Error("freeze: there is no parameter under \"{}\"", scope);
}

void Parameters::clear_gradients() {
  for (const Parameter& parameter : all()) detail::variable_of(parameter).clear_gradient();
  set_->accumulation->loss_weight = 0;
  set_->accumulation->kind = detail::LossKind::none;
  set_->accumulation->is_stepped_by_scope = false;
}

}  // namespace heed
