#pragma once

#include <algorithm>
#include <heed/core/shape.hpp>
#include <heed/datasets/packed_sentences.hpp>
#include <heed/datasets/pairs.hpp>
#include <heed/datasets/sequences.hpp>
#include <heed/datasets/treebank.hpp>

namespace heed::datasets {

struct SplitOptions {
  double share = 0.1;  // of the examples to hold out, in [0, 1)
  std::uint64_t seed = 1;
  /// The choice follows a hash of each text, whatever its case and spacing. So copies stay on one side, and a
  /// file that grows keeps most of its held-out texts. False shuffles the examples as if all differed.
  bool by_text = true;
  /// Gets a text's hash, and says whether it must stay in `train`. The held-out part is then smaller.
  std::function<bool(std::uint64_t hash)> stays{};
};

template <class Example>
struct Split {
  std::vector<Example> train;
  std::vector<Example> held_out;
};

template <>
struct Split<PackedSentences> {
  PackedSentences train;
  PackedSentences held_out;
};

/// Holds out a share of each label; an example with several labels or tags counts under its rarest. One
/// example under each label stays in `train`; short of that and of copies, a positive share holds out at
/// least one. Both parts keep the order of the input. Throws if the share is out of range.
Split<TextExample> hold_out(std::vector<TextExample> texts, const SplitOptions& options = {});
Split<TaggedSentence> hold_out(std::vector<TaggedSentence> sentences, const SplitOptions& options = {});
Split<PackedSentences> hold_out(const PackedSentences& sentences, const SplitOptions& options = {});
Split<Sequence> hold_out(std::vector<Sequence> sequences, const SplitOptions& options = {});
/// Runs of up to ten sentences stay together, so that raw text can be made of either part.
Split<ParsedSentence> hold_out(std::vector<ParsedSentence> sentences, const SplitOptions& options = {});
/// The same without labels, and of 1,000 pairs at most, since scoring them means translating them.
Split<TextPair> hold_out(std::vector<TextPair> pairs, const SplitOptions& options = {});

namespace detail {

/// The same for texts that differ only in case and spacing. Checkpoints rely on it.
std::uint64_t text_hash(std::string_view text);

std::uint64_t text_hash(const TextExample& example);
std::uint64_t text_hash(const TextPair& example);
std::uint64_t text_hash(const TaggedSentence& example);
std::uint64_t text_hash(const ParsedSentence& example);

std::vector<std::uint64_t> text_hashes(const auto& examples) {
  if constexpr (requires { examples.unpacked(); }) {
    return text_hashes(examples.unpacked());
  } else {
    std::vector<std::uint64_t> hashes(std::ranges::size(examples));
    std::ranges::transform(examples, hashes.begin(), [](const auto& example) { return text_hash(example); });
    return hashes;
  }
}

Index count_shared(const std::vector<std::uint64_t>& train, const std::vector<std::uint64_t>& test);

}  // namespace detail

/// How many examples of `test` have the text, or the tokens, of one in `train`, whatever their labels, case
/// and spacing. Of pairs to translate, the sources count.
Index count_overlap(const auto& train, const auto& test) {
  const std::vector<std::uint64_t> wanted = detail::text_hashes(test);
  return wanted.empty() ? 0 : detail::count_shared(detail::text_hashes(train), wanted);
}

}  // namespace heed::datasets
