#include <cstdlib>
#include <filesystem>
#include <heed/core/error.hpp>
#include <heed/datasets/data_path.hpp>

namespace heed::datasets {

std::string data_path(const std::string& set, const std::string& file) {
  using std::filesystem::path;
  const char* variable = std::getenv("HEED_DATA");
  const path folder = variable != nullptr && *variable != '\0' ? variable : "data";
  const path name = file.empty() ? path(set) : path(set) / file;
  for (const path& place : {folder / name, "/usr/share/datasets" / name}) {
    if (std::error_code ignored; exists(place, ignored)) return place;
  }
  throw Error("{} is missing: get it with `tools/fetch-data {}`, or set HEED_DATA to the folder that has {}",
              (folder / name).string(), set, set);
}

}  // namespace heed::datasets
