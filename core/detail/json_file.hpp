#pragma once

#include <cstdint>
#include <fstream>
#include <heed/core/detail/atomic_file.hpp>
#include <heed/core/detail/json_text.hpp>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

// The files of a published model's folder. Every error names the file.
namespace heed::detail {

using Json = nlohmann::json;

std::string file_in(const std::string& folder, std::string_view name);
/// With its parents. It may exist already.
void create_folder(const std::string& folder);

/// A regular file, open for reading from its start.
class InputFile {
 public:
  explicit InputFile(const std::string& file);

  std::uint64_t size() const { return size_; }
  void read(void* bytes, std::uint64_t count);
  void skip(std::uint64_t count);

 private:
  std::string name_;
  std::ifstream stream_;
  std::uint64_t size_ = 0;
};

/// Refuses more than 100 MB, which no list of settings or pieces comes near.
std::string read_small_file(const std::string& file);
/// Atomically and durably.
void replace_file(const std::string& file, std::string_view bytes);

/// If `text` is not JSON, the result is a discarded value, which is of no type.
Json parse_json(std::string_view text);

/// A file with one JSON object. An absent or null member gives `fallback`; one of another type is an error.
struct JsonFile {
  std::string name;
  Json root = Json::object();

  static JsonFile read(const std::string& file);
  /// Or an empty object.
  static JsonFile read_if_there(const std::string& file) {
    return file_exists(file) ? read(file) : JsonFile{file};
  }
  static JsonFile parse(const std::string& name, std::string_view text);

  /// `path` is like "model/vocab". Null if there is no such member.
  const Json& at(std::string_view path) const;
  std::int64_t integer(std::string_view path, std::int64_t fallback) const;
  double real(std::string_view path, double fallback) const;
  bool flag(std::string_view path, bool fallback) const;
  std::string text(std::string_view path, std::string_view fallback = "") const;
  /// Throws if it is absent.
  std::string needed_text(std::string_view path) const;

  /// A copy of a member, or of each entry of a list, whose errors say where it lies.
  JsonFile part(std::string_view path) const;
  std::vector<JsonFile> list(std::string_view path) const;
};

}  // namespace heed::detail
