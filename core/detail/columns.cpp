#include <utf8proc.h>
#include <algorithm>
#include <heed/core/detail/columns.hpp>
#include <heed/core/detail/printable.hpp>

namespace heed::detail {

Fitted fit(std::string_view text, int most_columns) {
  const std::string shown = printable(text);
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(shown.data());
  int columns = 0;
  for (std::size_t at = 0; at < shown.size();) {
    utf8proc_int32_t character = 0;
    const auto size = utf8proc_iterate(bytes + at, -1, &character);
    if (utf8proc_charwidth(character) > most_columns - columns) return {shown.substr(0, at), columns, true};
    columns += utf8proc_charwidth(character);
    at += size;
  }
  return {shown, columns};
}

std::string padded(std::string_view text, int columns) {
  const Fitted fitted = fit(text);
  return fitted.text + std::string(std::max(0, columns - fitted.columns), ' ');
}

std::string_view start_of(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && continues_character(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

}  // namespace heed::detail
