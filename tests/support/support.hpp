#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace heed::test {

/// A fresh folder that goes away with the object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }
  /// Writes a file in the folder and returns its path.
  std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

/// The path under HEED_DATA; or nothing, with a message that the test is skipped.
std::optional<std::string> real_data(std::string_view relative);
/// Paths under HEED_DATA (see needs.hpp), in the checkout and in the build folder.
std::string data_path(std::string_view relative);
std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);

/// The message of the heed::Error that `action` throws, or "(no error)".
std::string error_of(const std::function<void()>& action);
bool contains(std::string_view text, std::string_view part);

struct Outcome {
  int status;  // 128 + the signal, if one ended it
  std::string out;
  std::string err;
};
/// Runs a shell command with `input` on its standard input.
Outcome run(const std::string& command, std::string_view input = {});

}  // namespace heed::test
