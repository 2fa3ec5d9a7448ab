#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// E-mail addresses, web addresses, and numbers of six digits or more, also in groups as on a card.
// Checkpoints rely on what is found, so a change needs a new rule in TokenRules.
namespace heed::datasets::detail {

/// The text with x for each byte of their letters, and 0 for each byte of their digits; nothing if it has
/// none. Their shape stays, and so does every offset.
std::optional<std::string> masked(std::string_view text);
/// The same for the words of a sentence, since a number may be several.
std::vector<std::string> masked(std::vector<std::string> words);

inline bool is_private(std::string_view text) {
  return masked(text).has_value();
}

}  // namespace heed::datasets::detail
