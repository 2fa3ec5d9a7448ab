#include <array>
#include <bit>
#include <heed/core/error.hpp>
#include <heed/core/random.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/features.hpp>
#include <limits>

namespace heed::datasets::detail {
namespace {

// Checkpoints rely on every hash in this file: a change to one needs a new version.
constexpr std::string_view features_version = "heed-features-fnv1a 1";
constexpr int most_characters = 64;

// Calls `visit(name, field)` for each option.
void for_each_feature_option(auto& options, const auto& visit) {
  visit("buckets", options.buckets);
  visit("prefixes", options.prefixes);
  visit("suffixes", options.suffixes);
  visit("min-ngram", options.min_ngram);
  visit("max-ngram", options.max_ngram);
  visit("characters", options.characters);
  visit("shape", options.shape);
  visit("lower-case", options.lower_case);
  visit("bigrams", options.bigrams);
  visit("trigrams", options.trigrams);
}

void check_feature_options(const FeatureOptions& options) {
  if (options.buckets < 1 || options.buckets > std::numeric_limits<Id>::max()) {
    throw Error("features: there cannot be {} buckets", options.buckets);
  }
  const auto [least, most] = std::minmax({options.prefixes, options.suffixes, options.max_ngram});
  if (least < 0 || most > most_characters || options.min_ngram < 1) {
    throw Error("features: affixes and n-grams have from 1 to {} characters", most_characters);
  }
}

// A token in lower case between two spaces, which mark its boundaries, and cut into characters.
class PaddedToken {
 public:
  explicit PaddedToken(std::string_view token) {
    int total = 0;
    if (token.size() > most_characters) {
      for (std::size_t at = 0; at < token.size(); at += character_at(token, at).size) ++total;
    }
    starts_[0] = 0;
    add(' ');
    for (std::size_t at = 0, i = 0; at < token.size(); ++i) {
      const bool is_ascii = static_cast<unsigned char>(token[at]) < 0x80;
      const std::size_t size = is_ascii ? 1 : character_at(token, at).size;
      if (i < most_characters / 2 || std::cmp_greater_equal(i + (most_characters / 2), total))
        is_ascii ? add(token[at]) : add(to_lower_case(token.substr(at, size)));
      at += size;
    }
    add(' ');
  }

  /// Without the padding, which is characters 0 and `length() + 1`.
  int length() const { return count_ - 2; }
  std::string_view part(int first, int count) const {
    return {text_.data() + starts_[first], text_.data() + starts_[first + count]};
  }

 private:
  void add(char ascii) {
    text_[size_] = ascii >= 'A' && ascii <= 'Z' ? static_cast<char>(ascii | 0x20) : ascii;
    starts_[++count_] = ++size_;
  }
  void add(std::string_view character) {
    std::ranges::copy(character, text_.begin() + size_);
    starts_[++count_] = size_ += static_cast<int>(character.size());
  }

  std::array<char, 4 * std::size_t{most_characters + 2}> text_;
  std::array<int, most_characters + 3> starts_;
  int size_ = 0;
  int count_ = 0;
};

/// Continues the hash `state` with a word in lower case and a space.
std::uint64_t with_neighbour(std::string_view word, std::uint64_t state) {
  const auto is_lower_ascii = [](unsigned char byte) { return byte < 0x80 && (byte < 'A' || byte > 'Z'); };
  return fnv1a(" ", std::ranges::all_of(word, is_lower_ascii) ? fnv1a(word, state)
                                                              : fnv1a(to_lower_case(word), state));
}

// X, x, d, or c for a letter without case; symbols stand for themselves. Runs are cut to two.
std::string word_shape(std::string_view token) {
  std::string shape;
  std::string_view previous;
  int repeats = 0;
  for (std::size_t at = 0; at < token.size() && shape.size() < most_characters;) {
    const Character c = character_at(token, at);
    std::string_view symbol = token.substr(at, c.size);
    at += c.size;
    if (c.kind == CharacterKind::mark) continue;
    if (c.kind == CharacterKind::digit) symbol = "d";
    if (c.kind == CharacterKind::letter || c.kind == CharacterKind::unspaced) symbol = "c";
    if (is_upper_case(c.code)) symbol = "X";
    if (is_lower_case(c.code)) symbol = "x";
    repeats = symbol == previous ? repeats + 1 : 1;
    if (repeats <= 2) shape += symbol;
    previous = symbol;
  }
  return shape;
}

}  // namespace

void append_features(std::vector<Id>& features, std::string_view token, const FeatureOptions& options,
                     const FeatureContext& context) {
  check_feature_options(options);
  const PaddedToken padded(token);
  const int length = padded.length();
  const int longest = std::min(options.max_ngram, length + 2);
  const std::size_t before = features.size();
  const int most =
      options.prefixes + options.suffixes + (std::max(longest - options.min_ngram + 2, 1) * (length + 2)) + 4;
  features.resize(before + most);
  Id* next = features.data() + before;
  // FNV's low bits are weak, so they are mixed before the bucket is taken.
  const auto buckets = static_cast<std::uint64_t>(options.buckets);
  const auto add_hash = [&, is_power_of_2 = std::has_single_bit(buckets)](std::uint64_t hash) {
    const std::uint64_t mixed = Random(hash).next();
    *next++ = static_cast<Id>(is_power_of_2 ? mixed & (buckets - 1) : mixed % buckets);
  };
  const auto add = [&](std::string_view kind, std::string_view text) { add_hash(fnv1a(text, fnv1a(kind))); };

  // The hash of a prefix or an n-gram continues that of the one a character shorter.
  std::uint64_t prefix = fnv1a("p");
  for (int n = 1; n <= std::min(options.prefixes, length); ++n)
    add_hash(prefix = fnv1a(padded.part(n, 1), prefix));
  for (int n = 1; n <= std::min(options.suffixes, length); ++n) add("s", padded.part(length + 1 - n, n));
  std::array<std::uint64_t, most_characters + 2> ngrams;
  for (int n = options.min_ngram; n <= longest; ++n) {
    for (int first = 0; first + n <= length + 2; ++first) {
      add_hash(ngrams[first] = n == options.min_ngram ? fnv1a(padded.part(first, n), fnv1a("n"))
                                                      : fnv1a(padded.part(first + n - 1, 1), ngrams[first]));
    }
  }
  for (int i = 1; options.characters && i <= length; ++i) add("c", padded.part(i, 1));
  if (options.shape) add("h", word_shape(token));
  if (!context.hide_word && (options.lower_case || options.bigrams || options.trigrams)) {
    const std::uint64_t word = fnv1a(padded.part(0, length + 2), fnv1a("w"));
    const std::uint64_t bigram = with_neighbour(context.previous, word);
    if (options.lower_case) add_hash(word);
    if (options.bigrams) add_hash(bigram);
    if (options.trigrams) add_hash(with_neighbour(context.before_previous, bigram));
  }
  features.resize(next - features.data());
}

std::vector<std::string> describe(const FeatureOptions& options) {
  check_feature_options(options);
  std::vector<std::string> lines{std::string(features_version)};
  for_each_feature_option(options, [&](std::string_view name, Index value) {
    lines.push_back(fmt::format("{} {}", name, value));
  });
  return lines;
}

FeatureOptions parse_features(const std::vector<std::string>& description) {
  if (description.empty() || description[0] != features_version) {
    throw Error("features: the description is not that of \"{}\"; a newer Heed may have written it",
                features_version);
  }
  FeatureOptions options;
  for (std::size_t i = 1; i < description.size(); ++i) {
    const auto parts = split_at_spaces(description[i]);
    bool understood = false;
    for_each_feature_option(options, [&]<class Field>(std::string_view name, Field& field) {
      if (parts.size() != 2 || parts[0] != name) return;
      const auto value = files::parse_number<int>(parts[1]);
      field = static_cast<Field>(value.value_or(0));
      understood = value.has_value();
    });
    if (!understood) throw Error("features: line {} is not a known option", i + 1);
  }
  check_feature_options(options);
  return options;
}

}  // namespace heed::datasets::detail
