#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets::files {

struct TarMember {
  std::string name;
  std::string_view bytes;  // within the archive
};

/// The regular files of a ustar, GNU or pax archive, in its order. Nothing is extracted and no link is
/// followed. Throws an Error that starts with `path` if the archive is damaged or cut short.
std::vector<TarMember> tar_members(std::string_view archive, const std::string& path);

}  // namespace heed::datasets::files
