// Numbers as different countries write them: 1,234.5 and 1.234,5 and 1 234,5.
#include <algorithm>
#include <cmath>
#include <heed/datasets/detail/io/strings.hpp>

namespace heed::datasets::files {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::optional<double> decimal_number(std::string_view text, char mark) {
  std::string plain;
  if (take_prefix(text, "-") || take_prefix(text, "\u2212")) {
    plain = "-";
  } else if (take_prefix(text, "+") && text.starts_with('-')) {
    return std::nullopt;
  }
  const std::string_view leading = take_digits(text);
  plain += leading;
  if (!leading.empty() && leading.size() <= 3 && leading[0] != '0') {
    for (const std::string_view gap : {mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F"}) {
      if (!text.starts_with(gap)) continue;
      while (take_prefix(text, gap)) {
        const std::string_view group = take_digits(text);
        if (group.size() != 3) return std::nullopt;
        plain += group;
      }
      break;
    }
  }
  if (text.starts_with('.') && mark != '.') return std::nullopt;
  plain += text;
  std::ranges::replace(plain, mark, '.');

  const auto value = parse_number<double>(plain);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

char decimal_mark_of(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos) return 0;
  const bool point = decimal_number(text, '.').has_value();
  if (point == decimal_number(text, ',').has_value()) return 0;
  return point ? '.' : ',';
}

}  // namespace heed::datasets::files
