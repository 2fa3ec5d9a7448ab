#pragma once

#include <heed/core/archive.hpp>

namespace heed::tasks::detail {

/// What stands for a word in a list that need only be looked up in. Checkpoints rely on it.
std::int64_t word_hash(std::string_view word);
/// The same as the key of an entry in a parser's lexicon.
std::string hashed_key(std::string_view key);

/// The last step for a finished model, an int8 copy and an export. Lists of all training words become hashes,
/// and the addresses and long numbers go that a model of Heed 0.2 has in its lists. A script's own model
/// stays as it is, and so does one that was told to keep them.
void scrub(Archive& model);

}  // namespace heed::tasks::detail
