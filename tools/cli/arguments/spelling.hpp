#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heed::cli {

/// In lower case, with dashes for underscores.
std::string normal_spelling(std::string_view word);

/// "; did you mean 'NAME'?" for the one of `names` that `word` is most like, or nothing if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& names);

}  // namespace heed::cli
