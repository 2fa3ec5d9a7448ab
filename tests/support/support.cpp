#include "support.hpp"

#include <sys/wait.h>

#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <fstream>
#include <heed/core/error.hpp>
#include <sstream>

namespace heed::test {
namespace {

std::string path_under(const char* variable, std::string_view relative) {
  const char* folder = std::getenv(variable);
  if (folder == nullptr) throw Error("{} is not set: run the tests through ctest", variable);
  return std::filesystem::path(folder) / relative;
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "heed-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make {}", pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view bytes) const {
  const auto file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("cannot read {}", path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::optional<std::string> real_data(std::string_view relative) {
  const char* folder = std::getenv("HEED_DATA");
  if (folder != nullptr && *folder != '\0') return std::filesystem::path(folder) / relative;
  BOOST_TEST_MESSAGE("skipped: set HEED_DATA to test on " << relative);
  return std::nullopt;
}

std::string data_path(std::string_view relative) {
  return path_under("HEED_DATA", relative);
}

std::string source_path(std::string_view relative) {
  return path_under("HEED_SOURCE_DIR", relative);
}

std::string build_path(std::string_view relative) {
  return path_under("HEED_BUILD_DIR", relative);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Outcome run(const std::string& command, std::string_view input) {
  const TemporaryFolder folder;
  const auto line = fmt::format("({}\n) <'{}' >'{}' 2>'{}'", command, folder.write("in", input),
                                folder / "out", folder / "err");
  const int status = std::system(line.c_str());
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = read_file(folder / "out"),
          .err = read_file(folder / "err")};
}

}  // namespace heed::test
