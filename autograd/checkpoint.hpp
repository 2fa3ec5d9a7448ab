#pragma once

#include <cstdint>
#include <heed/autograd/parameters.hpp>
#include <heed/core/archive.hpp>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// A checkpoint is an Archive with a fixed layout (docs/checkpoints.md). To get a model back:
//
//   const Archive file = read_archive("tagger.h5");
//   Parameters parameters({.initialize = false});
//   const Tagger model(parameters.root(), file.integer("config/width"));
//   load(file, parameters);

namespace heed {

/// What is needed to build a model again, such as its width. Each is stored as "config/NAME".
using Settings = std::map<std::string, std::variant<std::int64_t, double, std::string>>;

/// All of a checkpoint but its weights. Each list of words or labels is stored as "vocabulary/NAME".
Archive describe_model(const std::map<std::string, std::vector<std::string>>& vocabularies,
                       const Settings& settings = {}, std::string_view task = "custom");

/// A copy of every parameter under its path: to merge into a checkpoint as "parameters", or to `load` later
/// with `{.group = ""}`.
Archive weights_of(const Parameters& parameters);

/// Which weights to load or save. By default the checkpoint and the model must have the same parameters.
struct LoadOptions {
  /// Takes only the parameters under these scopes, like {"encoder"}. Empty means all.
  std::vector<std::string> only{};
  /// Leaves out the parameters under these scopes, in the checkpoint and in the model, like {"head"}.
  std::vector<std::string> except{};
  /// Where the weights lie in the checkpoint.
  std::string group = "parameters";
};

/// Writes a script's own model, as write_archive does. `load` reads it back with the same options. Throws if
/// a weight is NaN or +∞.
void save(const std::string& file, const Parameters& parameters,
          const std::map<std::string, std::vector<std::string>>& vocabularies = {},
          const Settings& settings = {}, const LoadOptions& options = {});

/// Copies a checkpoint's weights into the model. Throws one line that lists the missing, extra and misshapen
/// parameters, the layers' settings that differ (see Scope::setting), or a scope that matches nothing; the
/// model is then untouched. After a `save`, dropout goes on from where it was.
void load(const Archive& checkpoint, Parameters& parameters, const LoadOptions& options = {});
void load(const std::string& file, Parameters& parameters, const LoadOptions& options = {});

namespace detail {

/// As `weights_of`, but the parameters' own tensors.
Archive shared_weights(const Parameters& parameters);

/// Throws if a layer that has some of `weights` has other settings in the checkpoint than in the model.
void require_same_layers(const Archive& checkpoint, const Archive& weights, const Parameters& parameters,
                         std::string_view group = "parameters");

}  // namespace detail
}  // namespace heed
