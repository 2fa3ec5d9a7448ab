#pragma once

#include <cstdint>
#include <heed/core/tensor.hpp>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace heed {

/// The contents of a checkpoint, in memory: values under paths like "config/width" or "vocabulary/words".
/// In the file a number or a string is an attribute of its group, and a tensor or a list is a dataset.
/// Copies of an archive share their tensors' values, as all tensor handles do.
class Archive {
 public:
  using Value = std::variant<std::int64_t, double, std::string, Tensor, std::vector<std::int64_t>,
                             std::vector<double>, std::vector<std::string>>;

  Archive() = default;
  /// An empty archive whose messages name `source`.
  explicit Archive(std::string source) : source_(std::move(source)) {}

  /// Adds or replaces a value. Strings may hold any bytes. Throws if a part of the path is empty or ".".
  void set(std::string_view path, Value value);
  /// Sets every value of `other`, under `group`.
  void merge(const Archive& other, std::string_view group = "");
  /// Removes the value at `path` and all that lies under it.
  void erase(std::string_view path);

  /// Whether there is a value at `path` or under it.
  bool contains(std::string_view path) const;
  /// Every value, in the order of the paths.
  const std::map<std::string, Value, std::less<>>& entries() const { return entries_; }
  /// What lies under `group`, with paths that start from there. Empty if there is no such group.
  Archive group(std::string_view group) const;

  /// Each throws, naming the file and the path, if the value is missing or of another kind.
  std::int64_t integer(std::string_view path) const;
  /// Takes an integer too.
  double real(std::string_view path) const;
  const std::string& text(std::string_view path) const;
  const Tensor& tensor(std::string_view path) const;
  const std::vector<std::int64_t>& integers(std::string_view path) const;
  const std::vector<double>& reals(std::string_view path) const;
  const std::vector<std::string>& texts(std::string_view path) const;

  /// The file that this was read from, for messages; "archive" if there is none.
  const std::string& source() const { return source_; }

 private:
  friend Archive read_archive(const std::string& file);

  template <class Kind>
  const Kind& get(std::string_view path, std::string_view kind) const;

  std::map<std::string, Value, std::less<>> entries_;
  std::string source_ = "archive";
  std::string prefix_;  // the path of this group in its file, for messages
};

/// Replaces `file` atomically and durably: after an error, a kill or a power cut it holds the old contents or
/// the new. Equal archives give equal bytes. The file gains the attributes "format" and "format_version",
/// which read_archive checks and leaves out.
void write_archive(const std::string& file, const Archive& archive);

/// Reads all of `file` and verifies every checksum. Throws one line, naming the file, if it is damaged, not
/// Heed's, or of a newer format. Any number of threads may read and write archives at once.
Archive read_archive(const std::string& file);

namespace detail {

/// The lowest format version that can hold `archive`, so that older releases can read as much as possible. It
/// is 2 with an int8 tensor, and else 1.
std::int64_t format_version_of(const Archive& archive);

/// Throws now if write_archive could not create or replace `file`. An existing file stays as it is.
void check_writable(const std::string& file);

}  // namespace detail
}  // namespace heed
