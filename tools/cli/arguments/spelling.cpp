#include "flags.hpp"

#include <algorithm>
#include <cctype>

namespace heed::cli {
namespace {

constexpr std::size_t longest_name = 40;
constexpr std::size_t unlike = 100;

std::string without_dashes(std::string_view word) {
  return normal_spelling(word.substr(std::min(word.find_first_not_of('-'), word.size())));
}

/// How many letters must be added, dropped, changed or swapped with the next to turn `a` into `b`.
std::size_t edits_between(std::string_view a, std::string_view b) {
  std::vector edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));  // between prefixes
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& least = edits[i][j];
      least = i + j;
      if (i == 0 || j == 0) continue;
      const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      least = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + change});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) least = std::min(least, edits[i - 2][j - 2] + 1);
    }
  }
  return edits[a.size()][b.size()];
}

std::string initials_of(std::string_view name) {
  std::string initials;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (i == 0 || name[i - 1] == '-') initials += name[i];
  }
  return initials;
}

/// A typing error is nearest. Then come the names that other programs use: "output" for "out", "lr" for
/// "learning-rate", "batch-size" for "batch-tokens".
std::size_t remoteness(std::string_view word, std::string_view name) {
  const std::size_t edits = edits_between(word, name);
  if (edits <= std::max(word.size(), name.size()) / 3) return edits;
  const auto holds = [](std::string_view whole, std::string_view part) {
    return part.size() >= 3 && (whole.starts_with(part) || whole.ends_with(part));
  };
  const bool related = holds(word, name) || holds(name, word) || word == initials_of(name) ||
                       holds(name, word.substr(0, word.find('-') + 1));
  return related ? longest_name + edits : unlike;
}

}  // namespace

std::string normal_spelling(std::string_view word) {
  std::string spelling;
  for (const unsigned char letter : word) {
    spelling += letter == '_' ? '-' : static_cast<char>(std::tolower(letter));
  }
  return spelling;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& names) {
  if (word.size() > longest_name) return "";
  std::string best;
  std::size_t least = unlike;
  for (const std::string& name : names) {
    const std::size_t distance = remoteness(without_dashes(word), without_dashes(name));
    if (distance >= least) continue;
    least = distance;
    best = name;
  }
  return best.empty() ? "" : "; did you mean '" + best + "'?";
}

}  // namespace heed::cli
