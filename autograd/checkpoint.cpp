#include <algorithm>
#include <heed/autograd/checkpoint.hpp>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/archive_file.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/error.hpp>
#include <limits>

namespace heed {
namespace {

/// Removes the final slash of each scope, and passes it to `check`.
LoadOptions checked_scopes(LoadOptions options, const std::function<void(const std::string&)>& check) {
  for (auto* scopes : {&options.only, &options.except}) {
    for (std::string& scope : *scopes) {
      if (scope.ends_with('/')) scope.pop_back();
      check(scope);
    }
  }
  return options;
}

/// The weights that `only` and `except` select.
Archive chosen_weights(const Archive& weights, const LoadOptions& options) {
  Archive chosen = options.only.empty() ? weights : Archive();
  for (const std::string& scope : options.only) {
    chosen.merge(weights.group(scope), scope);
    if (const auto entry = weights.entries().find(scope); entry != weights.entries().end()) {
      chosen.set(scope, entry->second);
    }
  }
  for (const std::string& scope : options.except) chosen.erase(scope);
  return chosen;
}

/// Like "; missing: a, b and 7 more", or nothing.
std::string list_of_errors(std::string_view heading, const std::vector<std::string>& errors) {
  constexpr std::size_t max_listed = 12;
  std::string text;
  for (std::size_t i = 0; i < std::min(errors.size(), max_listed); ++i) {
    text += (i == 0 ? fmt::format("; {}: ", heading) : ", ") + detail::shown(errors[i]);
  }
  return errors.size() > max_listed ? fmt::format("{} and {} more", text, errors.size() - max_listed) : text;
}

/// How the checkpoint's weights differ from the model's in name and shape. Empty if they fit.
std::string weight_differences(const Archive& stored, const Archive& model) {
  std::vector<std::string> missing;
  std::vector<std::string> extra;
  std::vector<std::string> misshapen;
  for (const auto& [path, value] : model.entries()) {
    const Shape& wanted = std::get<Tensor>(value).shape();
    const auto entry = stored.entries().find(path);
    if (entry == stored.entries().end()) {
      missing.push_back(path);
    } else if (const auto* tensor = std::get_if<Tensor>(&entry->second); tensor == nullptr) {
      misshapen.push_back(path + " (not float32)");
    } else if (tensor->shape() != wanted) {
      misshapen.push_back(
          fmt::format("{} ({} in the file, {} in the model)", path, tensor->shape().str(), wanted.str()));
    }
  }
  for (const auto& [path, value] : stored.entries()) {
    if (std::holds_alternative<Tensor>(value) && !model.entries().contains(path)) extra.push_back(path);
  }
  return list_of_errors("missing from the file", missing) + list_of_errors("extra in the file", extra) +
         list_of_errors("misshapen", misshapen);
}

/// The settings of the layers that have some of these weights.
Archive architecture_for(const Archive& weights, const Parameters& parameters) {
  Archive settings;
  for (const auto& [path, value] : detail::state_of(parameters).architecture.entries()) {
    const std::size_t slash = path.rfind('/');
    if (weights.contains(slash == std::string::npos ? "" : path.substr(0, slash))) settings.set(path, value);
  }
  return settings;
}

/// How the checkpoint's layers differ from the model's in their settings. Those that it lacks are not
/// compared.
std::string setting_differences(const Archive& checkpoint, std::string_view group, const Archive& model) {
  constexpr std::string_view all_weights = "parameters/";
  const Archive stored = checkpoint.group("architecture")
                             .group(group.starts_with(all_weights) ? group.substr(all_weights.size()) : "");
  std::vector<std::string> found;
  for (const auto& [path, value] : model.entries()) {
    if (stored.entries().contains(path) && stored.text(path) != model.text(path))
      found.push_back(
          fmt::format("{} ({} in the file, {} in the model)", path, stored.text(path), model.text(path)));
  }
  return list_of_errors("other settings", found);
}

void require_savable(const Parameter& parameter) {
  const Tensor value = parameter.value();
  if (detail::TensorAccess::storage(value).is_unset)
    throw Error("save: {} was neither initialised nor loaded", parameter.path());
  if (value.precision() == Precision::int8) return;
  // −∞ may be a mask's.
  if (!std::ranges::all_of(value.values(), [](float x) { return x <= std::numeric_limits<float>::max(); }))
    throw Error("save: {} holds NaN or infinity; a lower learning rate may help", parameter.path());
}

}  // namespace

void detail::require_same_layers(const Archive& checkpoint, const Archive& weights,
                                 const Parameters& parameters, std::string_view group) {
  const std::string differences =
      setting_differences(checkpoint, group, architecture_for(weights, parameters));
  if (differences.empty()) return;
  throw Error(
      R"({}: its layers are not the model's{}; if that is meant, erase("architecture") from the archive first)",
      checkpoint.source(), differences);
}

Archive describe_model(const std::map<std::string, std::vector<std::string>>& vocabularies,
                       const Settings& settings, std::string_view task) {
  Archive checkpoint;
  checkpoint.set("task", std::string(task));
  for (const auto& [name, strings] : vocabularies) checkpoint.set("vocabulary/" + name, strings);
  for (const auto& [name, setting] : settings) {
    checkpoint.set("config/" + name,
                   std::visit([](const auto& value) { return Archive::Value(value); }, setting));
  }
  return checkpoint;
}

Archive detail::shared_weights(const Parameters& parameters) {
  Archive weights;
  for (const Parameter& parameter : parameters.all()) weights.set(parameter.path(), parameter.value());
  return weights;
}

Archive weights_of(const Parameters& parameters) {
  Archive weights;
  for (const Parameter& parameter : parameters.all()) {
    const Tensor value = detach(parameter.value());
    weights.set(parameter.path(), value.precision() == Precision::int8 ? value : value.clone());
  }
  return weights;
}

void save(const std::string& file, const Parameters& parameters,
          const std::map<std::string, std::vector<std::string>>& vocabularies, const Settings& settings,
          const LoadOptions& options) {
  const Archive weights = detail::shared_weights(parameters);
  const LoadOptions choice = checked_scopes(options, [&](const std::string& scope) {
    if (!weights.contains(scope)) throw Error(R"(save: there is no parameter under "{}")", scope);
  });
  Archive checkpoint = describe_model(vocabularies, settings);
  const Archive chosen = chosen_weights(weights, choice);
  checkpoint.merge(chosen, options.group);
  checkpoint.merge(architecture_for(chosen, parameters), "architecture");
  for (const Parameter& parameter : parameters.all()) {
    if (checkpoint.contains(detail::join_path(options.group, parameter.path()))) require_savable(parameter);
  }
  if (const std::uint64_t tapes = detail::state_of(parameters).tape_count; tapes > 0)
    checkpoint.set("origin/tape_count", static_cast<Index>(tapes));
  write_archive(file, checkpoint);
}

void load(const Archive& checkpoint, Parameters& parameters, const LoadOptions& options) {
  const Archive all_stored = checkpoint.group(options.group);
  const Archive all_model = detail::shared_weights(parameters);
  const LoadOptions choice = checked_scopes(options, [&](const std::string& scope) {
    if (!all_stored.contains(scope) && !all_model.contains(scope))
      throw Error(R"({}: neither it nor the model has a parameter under "{}")", checkpoint.source(), scope);
  });
  const Archive stored = chosen_weights(all_stored, choice);
  const Archive model = chosen_weights(all_model, choice);
  if (const std::string differences = weight_differences(stored, model); !differences.empty()) {
    throw Error("{}: its parameters do not fit the model{}", checkpoint.source(), differences);
  }
  detail::require_same_layers(checkpoint, model, parameters, options.group);
  for (const auto& [path, value] : model.entries())
    detail::TensorAccess::load(std::get<Tensor>(value), stored.tensor(path));
  detail::initialize_the_rest(parameters);
  if (checkpoint.contains("origin/tape_count"))
    detail::state_of(parameters).tape_count = checkpoint.integer("origin/tape_count");
}

void load(const std::string& file, Parameters& parameters, const LoadOptions& options) {
  load(read_archive(file), parameters, options);
}

}  // namespace heed
