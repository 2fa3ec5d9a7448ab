#include <cstdlib>
#include <filesystem>
#include <heed/core/error.hpp>
#include <heed/datasets/data_path.hpp>

namespace heed::datasets {

std::string data_path(const std::string& set, const std::string& file) {
  const char* folder = std::getenv("HEED_DATA");
  std::filesystem::path path = folder != nullptr && *folder != '\0' ? folder : "data";
  path /= set;
  if (!file.empty()) path /= file;
  if (std::error_code ignored; !exists(path, ignored)) {
    throw Error("{} is missing: get it with `tools/fetch-data {}`, or set HEED_DATA to the folder that has {}",
                path.string(), set, set);
  }
  return path;
}

}  // namespace heed::datasets
