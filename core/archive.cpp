#include <heed/core/archive.hpp>
#include <heed/core/detail/archive_file.hpp>
#include <heed/core/detail/atomic_file.hpp>
#include <heed/core/error.hpp>

namespace heed {
namespace {

void check_archive_path(std::string_view path) {
  int depth = 0;
  for (std::size_t begin = 0; begin <= path.size(); ++depth) {
    const std::string_view part = path.substr(begin, path.find('/', begin) - begin);
    if (part.empty() || part == "." || part.find('\0') != std::string_view::npos) {
      throw Error(R"(archive: a part of the path "{}" is empty, is "." or holds a NUL)", detail::shown(path));
    }
    if (part.size() > detail::max_name_bytes || depth == detail::max_path_depth) {
      throw Error(R"(archive: the path "{}" has a part of over {} bytes, or over {} parts)",
                  detail::shown(path), detail::max_name_bytes, detail::max_path_depth);
    }
    begin += part.size() + 1;
  }
}

/// The entries whose paths start with "group/". In order they end before "group0", since '0' follows '/'.
auto entries_under(const auto& entries, std::string_view group) {
  if (group.empty()) return std::pair(entries.begin(), entries.end());
  const std::string name(group);
  return std::pair(entries.lower_bound(name + '/'), entries.lower_bound(name + '0'));
}

void naming_output(const std::string& file, const std::function<void()>& write) {
  try {
    write();
  } catch (const Error& error) {
    throw Error("{}: cannot be written: {}", file, error.what());
  } catch (const std::bad_alloc&) {
    throw Error("{}: cannot be written: out of memory", file);
  }
}

}  // namespace

std::string detail::join_path(std::string_view group, std::string_view name) {
  return group.empty() ? std::string(name) : fmt::format("{}/{}", group, name);
}

void Archive::set(std::string_view path, Value value) {
  check_archive_path(path);
  if (const auto* tensor = std::get_if<Tensor>(&value); tensor != nullptr && !tensor->defined()) {
    throw Error("archive: the tensor for {} is absent", detail::shown(path));
  }
  std::string own(path);  // `path` may point into the old entry
  entries_.erase(own);    // a parameter's tensor cannot be assigned to
  entries_.emplace(std::move(own), std::move(value));
}

void Archive::merge(const Archive& other, std::string_view group) {
  auto added = other.entries_;  // a copy, since `other` may be this archive
  for (auto& [path, value] : added) set(detail::join_path(group, path), std::move(value));
}

void Archive::erase(std::string_view path) {
  const std::string own(path);  // `path` may point into an entry
  const auto [begin, end] = entries_under(entries_, own);
  entries_.erase(begin, end);
  entries_.erase(own);
}

bool Archive::contains(std::string_view path) const {
  const auto [begin, end] = entries_under(entries_, path);
  return begin != end || entries_.contains(path);
}

Archive Archive::group(std::string_view group) const {
  if (group.empty()) return *this;
  Archive part;
  part.source_ = source_;
  part.prefix_ = detail::join_path(prefix_, group);
  for (auto [entry, end] = entries_under(entries_, group); entry != end; ++entry) {
    part.entries_.emplace(entry->first.substr(group.size() + 1), entry->second);
  }
  return part;
}

template <class Kind>
const Kind& Archive::get(std::string_view path, std::string_view kind) const {
  const auto entry = entries_.find(path);
  const Kind* value = entry == entries_.end() ? nullptr : std::get_if<Kind>(&entry->second);
  if (value != nullptr) return *value;
  const std::string name = detail::shown(detail::join_path(prefix_, path));
  if (entry == entries_.end()) throw Error("{}: /{} is missing", source_, name);
  throw Error("{}: /{} is not {}", source_, name, kind);
}

std::int64_t Archive::integer(std::string_view path) const {
  return get<std::int64_t>(path, "an integer");
}

double Archive::real(std::string_view path) const {
  const auto entry = entries_.find(path);
  const bool is_integer = entry != entries_.end() && std::holds_alternative<std::int64_t>(entry->second);
  return is_integer ? static_cast<double>(integer(path)) : get<double>(path, "a number");
}

const std::string& Archive::text(std::string_view path) const {
  return get<std::string>(path, "a string");
}

const Tensor& Archive::tensor(std::string_view path) const {
  return get<Tensor>(path, "a float32 tensor");
}

const std::vector<std::int64_t>& Archive::integers(std::string_view path) const {
  return get<std::vector<std::int64_t>>(path, "a list of integers");
}

const std::vector<double>& Archive::reals(std::string_view path) const {
  return get<std::vector<double>>(path, "a list of float64 numbers");
}

const std::vector<std::string>& Archive::texts(std::string_view path) const {
  return get<std::vector<std::string>>(path, "a list of strings");
}

std::int64_t detail::format_version_of(const Archive& archive) {
  for (const auto& [path, value] : archive.entries()) {
    const auto* tensor = std::get_if<Tensor>(&value);
    if (tensor != nullptr && tensor->precision() == Precision::int8) return 2;
  }
  return 1;
}

std::function<void()> detail::stage_archive(const std::string& file, const Archive& archive) {
  std::shared_ptr<AtomicFile> output;
  naming_output(file, [&] {
    output = std::make_shared<AtomicFile>(file);
    encode_archive(archive, *output);
  });
  return [file, output] { naming_output(file, [&] { output->commit(); }); };
}

void write_archive(const std::string& file, const Archive& archive) {
  detail::stage_archive(file, archive)();
}

Archive read_archive(const std::string& file) {
  try {
    Archive archive = detail::decode_archive(file);
    archive.source_ = file;
    return archive;
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  } catch (const std::bad_alloc&) {
    throw Error("{}: cannot be read: out of memory", file);
  }
}

void detail::check_writable(const std::string& file) {
  // A full disk may still have room for an empty file.
  naming_output(file, [&] { detail::AtomicFile(file).write("x"); });
}

}  // namespace heed
