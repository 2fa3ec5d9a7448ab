#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <heed/core/detail/json_file.hpp>
#include <heed/core/error.hpp>
#include <system_error>

namespace heed::detail {

std::string file_in(const std::string& folder, std::string_view name) {
  return (std::filesystem::path(folder) / name).string();
}

void create_folder(const std::string& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw Error("{}: the folder cannot be created: {}", folder, failure.message());
}

InputFile::InputFile(const std::string& file) : name_(file) {
  std::error_code failure;
  const auto status = std::filesystem::status(file, failure);
  if (status.type() == std::filesystem::file_type::not_found) throw Error("{}: the file is missing", file);
  if (!failure && !std::filesystem::is_regular_file(status))
    throw Error("{}: it is not a regular file", file);
  if (!failure) size_ = std::filesystem::file_size(file, failure);
  if (failure) throw Error("{}: {}", file, failure.message());
  stream_.open(file, std::ios::binary);
  if (!stream_) throw Error("{}: {}", file, std::generic_category().message(errno));
}

void InputFile::read(void* bytes, std::uint64_t count) {
  if (count > 0 && !stream_.read(static_cast<char*>(bytes), static_cast<std::streamsize>(count))) {
    throw Error("{}: it cannot be read to its end", name_);
  }
}

void InputFile::skip(std::uint64_t count) {
  stream_.seekg(static_cast<std::streamoff>(count), std::ios::cur);
}

std::string read_small_file(const std::string& file) {
  InputFile input(file);
  if (input.size() > 100'000'000) throw Error("{}: it is larger than the limit of 100 MB", file);
  std::string bytes(input.size(), '\0');
  input.read(bytes.data(), bytes.size());
  return bytes;
}

void replace_file(const std::string& file, std::string_view bytes) {
  try {
    AtomicFile output(file);
    output.write(bytes);
    output.commit();
  } catch (const Error& error) {
    throw Error("{}: cannot be written: {}", file, error.what());
  }
}

Json parse_json(std::string_view text) {
  return Json::parse(text, nullptr, /*allow_exceptions=*/false);
}

namespace {

/// Copying and printing JSON recurse, so its depth must be bounded.
bool nests_beyond(const Json& value, int levels) {
  const auto is_too_deep = [&](const Json& inner) { return nests_beyond(inner, levels - 1); };
  return value.is_structured() && (levels == 0 || std::any_of(value.begin(), value.end(), is_too_deep));
}

template <class Value>
Value member_or(const JsonFile& file, std::string_view path, Value fallback, bool (Json::*has_type)() const,
                const char* complaint) {
  const Json& value = file.at(path);
  if (value.is_null()) return fallback;
  if (!(value.*has_type)()) throw Error(R"({}: "{}" is {})", file.name, path, complaint);
  return value.get<Value>();
}

}  // namespace

JsonFile JsonFile::read(const std::string& file) {
  return parse(file, read_small_file(file));
}

JsonFile JsonFile::parse(const std::string& name, std::string_view text) {
  JsonFile contents{name, parse_json(text)};
  if (!contents.root.is_object()) throw Error("{}: it is damaged: it is not a JSON object", name);
  if (nests_beyond(contents.root, 64)) throw Error("{}: it is damaged: it nests over 64 levels deep", name);
  return contents;
}

const Json& JsonFile::at(std::string_view path) const {
  static const Json null;
  const Json* value = &root;
  for (std::size_t begin = 0; begin < path.size();) {
    const std::string key(path.substr(begin, path.find('/', begin) - begin));
    const auto member = value->find(key);
    if (member == value->end()) return null;
    value = &*member;
    begin += key.size() + 1;
  }
  return *value;
}

std::int64_t JsonFile::integer(std::string_view path, std::int64_t fallback) const {
  return member_or(*this, path, fallback, &Json::is_number_integer, "not an integer");
}

double JsonFile::real(std::string_view path, double fallback) const {
  return member_or(*this, path, fallback, &Json::is_number, "not a number");
}

bool JsonFile::flag(std::string_view path, bool fallback) const {
  return member_or(*this, path, fallback, &Json::is_boolean, "neither true nor false");
}

std::string JsonFile::text(std::string_view path, std::string_view fallback) const {
  return member_or(*this, path, std::string(fallback), &Json::is_string, "not a string");
}

std::string JsonFile::needed_text(std::string_view path) const {
  if (at(path).is_null()) throw Error(R"({}: "{}" is missing)", name, path);
  return text(path);
}

JsonFile JsonFile::part(std::string_view path) const {
  return {fmt::format("{}: {}", name, path), at(path)};
}

std::vector<JsonFile> JsonFile::list(std::string_view path) const {
  const Json& entries = at(path);
  if (!entries.is_null() && !entries.is_array()) throw Error(R"({}: "{}" is not a list)", name, path);
  std::vector<JsonFile> parts;
  parts.reserve(entries.size());
  for (const Json& entry : entries)
    parts.push_back({fmt::format("{}: {}[{}]", name, path, parts.size()), entry});
  return parts;
}

}  // namespace heed::detail
