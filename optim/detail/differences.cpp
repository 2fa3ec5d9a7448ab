#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/optim/detail/differences.hpp>
#include <optional>
#include <type_traits>

namespace heed::optim::detail {
namespace {

/// A value as a message shows it, if it is short enough for one.
std::optional<std::string> in_brief(const Archive::Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return fmt::format("{}", *integer);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  const auto* text = std::get_if<std::string>(&value);
  const auto is_control = [](unsigned char byte) { return byte < ' '; };
  if (text == nullptr || text->size() > 80 || std::ranges::any_of(*text, is_control)) return std::nullopt;
  return *text;
}

}  // namespace

bool same_value(const Archive::Value& a, const Archive::Value& b) {
  const auto equals_b = [&]<class Kind>(const Kind& value) {
    const Kind& other = std::get<Kind>(b);
    if constexpr (std::is_same_v<Kind, Tensor>) {
      return value.shape() == other.shape() && std::ranges::equal(value.values(), other.values());
    } else {
      return value == other;
    }
  };
  return a.index() == b.index() && std::visit(equals_b, a);
}

std::vector<std::string> differences(const Archive& before, const Archive& now) {
  std::vector<std::string> found;
  for (const auto& [path, value] : before.entries()) {
    const auto match = now.entries().find(path);
    if (match == now.entries().end()) {
      found.push_back(path + " is no longer set");
      continue;
    }
    const auto was = in_brief(value);
    const auto is = in_brief(match->second);
    if (was && is) {
      if (*was != *is) found.push_back(fmt::format("{} was {} and is now {}", path, *was, *is));
    } else if (!same_value(value, match->second)) {
      found.push_back(path + " differs");
    }
  }
  for (const auto& [path, value] : now.entries()) {
    if (!before.entries().contains(path)) found.push_back(path + " was not set");
  }
  return found;
}

std::string summary(const std::vector<std::string>& differences) {
  const std::size_t shown = std::min<std::size_t>(differences.size(), 8);
  std::string line;
  for (std::size_t i = 0; i < shown; ++i) line += (i == 0 ? "" : "; ") + differences[i];
  if (shown < differences.size()) line += fmt::format("; and {} more", differences.size() - shown);
  return line;
}

}  // namespace heed::optim::detail
