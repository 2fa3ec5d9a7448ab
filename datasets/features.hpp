#pragma once

#include <heed/core/ids.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets {

/// Which parts of a token are hashed into the rows of an embedding table, to be summed. They let a model read
/// words that it has never seen. Lengths count characters, and all but the shape ignore letter case.
struct FeatureOptions {
  Index buckets = 1 << 15;  // the rows of the table
  int prefixes = 0;         // of 1 to this many characters
  int suffixes = 0;
  int min_ngram = 3;  // character n-grams of the token, padded with a space at each end
  int max_ngram = 0;
  bool characters = false;  // each one, wherever it stands
  bool shape = false;       // "Xxx-dd" for "Covid-19"
  bool lower_case = false;  // the whole token
  bool bigrams = false;     // the token with the one before
  bool trigrams = false;    // the token with the two before

  bool operator==(const FeatureOptions&) const = default;
};

namespace detail {

/// What surrounds a token.
struct FeatureContext {
  std::string_view previous{};  // empty at the start of a text
  std::string_view before_previous{};
  /// Leaves out the features that name the whole token, as word dropout must.
  bool hide_word = false;
};

/// Appends the features of `token`, each in [0, buckets). Of a token of over 64 characters, the first and
/// last 32 are read. Throws if the options are out of range.
void append_features(std::vector<Id>& features, std::string_view token, const FeatureOptions& options,
                     const FeatureContext& context = {});

/// A readable line for each option, after a first line with the name and version of the hashing.
std::vector<std::string> describe(const FeatureOptions& options);

/// The reverse of `describe`. Throws on a line or a version that it does not know.
FeatureOptions parse_features(const std::vector<std::string>& description);

}  // namespace detail
}  // namespace heed::datasets
