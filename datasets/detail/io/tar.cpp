// A tar archive is blocks of 512 bytes: for each member a header, then its contents. A block of zeros ends
// it.
#include <charconv>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/io/tar.hpp>

namespace heed::datasets::files {
namespace {

constexpr std::size_t tar_block = 512;

std::string_view up_to_nul(std::string_view field) {
  return field.substr(0, field.find('\0'));
}

std::optional<std::size_t> octal(std::string_view field) {
  field = trim(field);
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value, 8);
  if (error != std::errc() || end != field.data() + field.size()) return std::nullopt;
  return value;
}

/// The checksum is the sum of the header's bytes, with spaces in place of its own.
bool checksum_fits(std::string_view header) {
  std::size_t sum = 0;
  for (std::size_t i = 0; i < tar_block; ++i)
    sum += i >= 148 && i < 156 ? ' ' : static_cast<unsigned char>(header[i]);
  return octal(header.substr(148, 8)) == sum;
}

std::string member_name(std::string_view header) {
  const bool ustar = up_to_nul(header.substr(257, 6)) == "ustar";  // GNU keeps other things in the prefix
  const std::string_view prefix = ustar ? up_to_nul(header.substr(345, 155)) : "";
  return fmt::format("{}{}{}", prefix, prefix.empty() ? "" : "/", up_to_nul(header.substr(0, 100)));
}

/// Of records like "30 path=recordings/a.wav\n".
std::string_view pax_path(std::string_view records) {
  for (const std::string_view record : split_at(records, '\n')) {
    const std::string_view setting = split_first_word(record).second;
    if (setting.starts_with("path=")) return setting.substr(5);
  }
  return {};
}

}  // namespace

std::vector<TarMember> tar_members(std::string_view archive, const std::string& path) {
  std::vector<TarMember> members;
  std::string_view long_name;  // a member of its own holds it, for the one that follows
  for (std::size_t at = 0;;) {
    if (at + tar_block > archive.size()) {
      throw Error("{}: {}", path, at == 0 ? "is not a tar archive" : "the archive is cut short");
    }
    const std::string_view header = archive.substr(at, tar_block);
    if (header.find_first_not_of('\0') == std::string_view::npos) return members;
    const auto size = octal(header.substr(124, 12));
    if (!size || !checksum_fits(header)) {
      throw at == 0 ? Error("{}: is not a tar archive", path)
                    : Error("{}: the header at byte {} is damaged", path, at);
    }
    // Contents that run past the end are caught where the next header should be.
    const std::string_view bytes = archive.substr(at + tar_block, *size);
    at += tar_block + ((*size + tar_block - 1) / tar_block * tar_block);

    const char type = header[156];
    if (type == '0' || type == '\0') {
      members.push_back(
          {.name = long_name.empty() ? member_name(header) : std::string(long_name), .bytes = bytes});
    }
    long_name = type == 'L' ? up_to_nul(bytes) : type == 'x' ? pax_path(bytes) : "";
  }
}

}  // namespace heed::datasets::files
