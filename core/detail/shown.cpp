#include <heed/core/detail/archive_file.hpp>

namespace heed::detail {

std::string shown(std::string_view name) {
  constexpr std::size_t longest = 200;
  std::string text;
  for (const unsigned char byte : name.substr(0, longest)) {
    const bool is_c1 = text.ends_with('\xC2') && byte >= 0x80 && byte < 0xA0;
    if (is_c1) text.pop_back();
    text += byte < 0x20 || byte == 0x7F || is_c1 ? '?' : static_cast<char>(byte);
  }
  return name.size() > longest ? text + "..." : text;
}

}  // namespace heed::detail
