#pragma once

#include <cstdlib>
#include <heed/core/archive.hpp>
#include <heed/core/detail/printable.hpp>
#include <memory>
#include <string>
#include <string_view>

// Between an Archive and the bytes of its file, which docs/checkpoints.md specifies. Errors here give the
// cause only: the caller adds the file's name.

namespace heed::detail {

// HDF5 keeps an attribute or a link of over 4 KB where no checksum covers it, so these two stay well below.
inline constexpr std::size_t longest_name = 1000;
inline constexpr std::size_t longest_attribute = 2048;  // a longer string becomes a dataset
inline constexpr int deepest_path = 64;
/// The attribute of a text dataset that stands for one string, not for a list.
inline constexpr const char* single_string_mark = "single_string";

struct FileImage {
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };
  std::unique_ptr<char, Free> bytes;
  std::size_t size = 0;
};

FileImage encode_archive(const Archive& archive);
Archive decode_archive(const std::string& file);

std::string join_path(std::string_view group, std::string_view name);

}  // namespace heed::detail
