#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <heed/core/error.hpp>
#include <heed/datasets/data_path.hpp>
#include <vector>

namespace heed::datasets {

namespace {

using std::filesystem::path;

path from_variable(const char* name, const path& fallback) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return fallback;
  // A quoted or configured value still has its tilde, which Hugging Face's libraries expand.
  const char* home = std::getenv("HOME");
  const bool in_home = home != nullptr && value[0] == '~' && (value[1] == '/' || value[1] == '\0');
  return in_home ? path(std::string(home) + (value + 1)) : path(value);
}

/// The folders in `parent` that have a config.json at `inside(folder)`, and whose names `fit`.
void add_models(const path& parent, const auto& fit, const auto& inside, std::vector<path>& found) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(parent, ignored)) {
    if (fit(entry.path().filename().string()) && exists(inside(entry.path()) / "config.json", ignored))
      found.push_back(inside(entry.path()));
  }
}

/// That of the main branch; or else the only one, as after downloading a pinned revision.
path snapshot_of(const path& model) {
  std::string revision;
  std::ifstream(model / "refs" / "main") >> revision;
  if (!revision.empty()) return model / "snapshots" / revision;
  std::vector<path> pinned;
  add_models(model / "snapshots", [](const std::string&) { return true; }, std::identity(), pinned);
  if (pinned.size() > 1)
    throw Error("{}: it has several revisions and no main one; give the folder of one",
                (model / "snapshots").string());
  return pinned.empty() ? model : pinned.front();
}

std::vector<path> cached_models(const std::string& name) {
  const path home = from_variable(
      "HF_HOME", from_variable("XDG_CACHE_HOME", from_variable("HOME", "") / ".cache") / "huggingface");
  const std::size_t slash = name.find('/');
  const std::string ending = slash == std::string::npos ? "--" + name
                                                        : fmt::format("models--{}--{}", name.substr(0, slash),
                                                                      name.substr(slash + 1));
  std::vector<path> found;
  const auto fits = [&](const std::string& folder) {
    return folder.starts_with("models--") && folder.ends_with(ending);
  };
  const path hub = from_variable("HF_HUB_CACHE", from_variable("HUGGINGFACE_HUB_CACHE", home / "hub"));
  // Old models have no owner, and such a name means them.
  add_models(hub, [&](const std::string& folder) { return folder == "models--" + name; }, snapshot_of, found);
  if (found.empty()) add_models(hub, fits, snapshot_of, found);
  return found;
}

}  // namespace

std::string model_path(const std::string& name) {
  std::error_code ignored;
  const auto is_of_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("-_./").find(letter) != std::string_view::npos;
  };
  const bool may_be_name = !name.empty() && std::isalnum(static_cast<unsigned char>(name[0])) != 0 &&
                           std::ranges::all_of(name, is_of_name) && std::ranges::count(name, '/') <= 1 &&
                           !name.ends_with('/') && !name.ends_with(".h5");
  if (!may_be_name || std::filesystem::exists(name, ignored)) return name;
  const path models = from_variable("HEED_DATA", "data") / "models";
  if (exists(models / name / "config.json", ignored)) return models / name;
  std::vector<path> found;  // a name without its owner may fit several
  add_models(
      models, [](const std::string&) { return true; }, [&](const path& owner) { return owner / name; },
      found);
  if (found.empty()) found = cached_models(name);
  if (found.size() == 1) return found.front();
  if (!found.empty())
    throw Error("{}: several models have this name; give the owner too, as in OWNER/{}", name, name);
  throw Error(
      "{0}: No such file or directory, nor a model in {1} or Hugging Face's cache; to fetch one of this "
      "name: tools/fetch-data --model {0}",
      name, models.string());
}

std::string data_path(const std::string& set, const std::string& file) {
  const path folder = from_variable("HEED_DATA", "data");
  const path name = file.empty() ? path(set) : path(set) / file;
  for (const path& candidate : {folder / name, "/usr/share/datasets" / name}) {
    if (std::error_code ignored; exists(candidate, ignored)) return candidate;
  }
  throw Error("{} is missing: get it with `tools/fetch-data {}`, or set HEED_DATA to the folder that has {}",
              (folder / name).string(), set, set);
}

}  // namespace heed::datasets
