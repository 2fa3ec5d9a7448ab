#pragma once

#include <deque>
#include <heed/datasets/examples.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <map>
#include <ranges>
#include <span>

namespace heed::datasets {
namespace detail {

/// Tagged sentences in 8 bytes a token, or 12 with fine tags: an eighth of what TaggedSentence takes.
class PackedSentences {
 public:
  PackedSentences() = default;
  PackedSentences(const std::convertible_to<std::span<const TaggedSentence>> auto& sentences) {
    for (const TaggedSentence& sentence : sentences) push_back(sentence);
  }

  /// Throws if the sentence has more or fewer tags than tokens.
  void push_back(const TaggedSentence& sentence);
  /// Gives the tags that are keys of `respellings` their new spelling.
  void respell_tags(const std::map<std::string, std::string>& respellings);

  std::size_t size() const { return sentences_.size(); }
  bool empty() const { return sentences_.empty(); }

  /// Of all sentences.
  Index tokens() const { return tokens_; }

  /// Unchecked.
  TaggedSentence operator[](std::size_t i) const;
  /// Evenly spaced ones, of about so many tokens in all. The default is as many as Tokenizer::learn reads.
  std::vector<TaggedSentence> sample(Index tokens = 349'525) const;
  /// A range that makes each sentence when it is read.
  auto unpacked() const {
    return std::views::iota(std::size_t{0}, size()) |
           std::views::transform([this](std::size_t i) { return (*this)[i]; });
  }

 private:
  struct Sentence {
    Index start;  // in `ids_`: its tokens, its tags, and its fine tags if it has any
    Id tokens;
    Id text;
    bool has_fine_tags;
    bool is_raw;
    std::uint32_t line;
  };

  Vocabulary strings_;
  std::deque<Id> ids_;  // which grows without a copy
  std::deque<Sentence> sentences_;
  Index tokens_ = 0;
};

}  // namespace detail

/// What `index` and the tagger take. A vector of sentences and the result of `read_tagged` convert to it.
using PackedSentences = detail::PackedSentences;

}  // namespace heed::datasets
