#pragma once

#include <heed/core/archive.hpp>

namespace heed::tasks::detail {

/// The hash that replaces a word in a list that is used only for look-up. Checkpoints rely on it.
std::int64_t word_hash(std::string_view word);
/// The same hash as text, for the key of an entry in a parser's lexicon.
std::string hashed_key(std::string_view key);

/// Removes private data from a finished model, an int8 copy or an export. Lists of all training words become
/// hashes, and a model of Heed 0.2 loses the addresses and long numbers in its lists. A script's own model
/// stays as it is, and so does one that was told to keep them.
void scrub(Archive& model);

}  // namespace heed::tasks::detail
