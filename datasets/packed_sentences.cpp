#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/datasets/packed_sentences.hpp>

namespace heed::datasets::detail {

void PackedSentences::push_back(const TaggedSentence& sentence) {
  const auto& [tokens, tags, text, fine_tags, line, is_raw] = sentence;
  if (tags.size() != tokens.size()) {
    throw Error("sentence {} has {} tokens but {} tags", size() + 1, tokens.size(), tags.size());
  }
  if (!fine_tags.empty() && fine_tags.size() != tokens.size()) {
    throw Error("sentence {} has {} tokens but {} fine tags", size() + 1, tokens.size(), fine_tags.size());
  }
  const Index start = std::ssize(ids_);
  for (const auto* column : {&tokens, &tags, &fine_tags}) {
    for (const std::string& entry : *column) ids_.push_back(strings_.add(entry));
  }
  sentences_.push_back({start, static_cast<Id>(tokens.size()), strings_.add(text), !fine_tags.empty(), is_raw,
                        static_cast<std::uint32_t>(line)});
  tokens_ += std::ssize(tokens);
}

void PackedSentences::respell_tags(const std::map<std::string, std::string>& respellings) {
  for (const Sentence& sentence : sentences_) {
    for (Index i = 0; i < sentence.tokens && !respellings.empty(); ++i) {
      Id& tag = ids_[sentence.start + sentence.tokens + i];
      if (const auto found = respellings.find(strings_[tag]); found != respellings.end()) {
        tag = strings_.add(found->second);
      }
    }
  }
}

TaggedSentence PackedSentences::operator[](std::size_t i) const {
  const Sentence& packed = sentences_[i];
  auto next = ids_.begin() + packed.start;
  const auto column = [&] {
    std::vector<std::string> entries;
    entries.reserve(packed.tokens);
    while (std::ssize(entries) < packed.tokens) entries.push_back(strings_[*next++]);
    return entries;
  };
  TaggedSentence sentence{.tokens = column(),
                          .tags = column(),
                          .text = strings_[packed.text],
                          .line = packed.line,
                          .is_raw = packed.is_raw};
  if (packed.has_fine_tags) sentence.fine_tags = column();
  return sentence;
}

std::vector<TaggedSentence> PackedSentences::sample(Index tokens) const {
  std::vector<TaggedSentence> sentences;
  for (std::size_t i = 0; i < size(); i += 1 + (tokens_ / std::max<Index>(tokens, 1)))
    sentences.push_back((*this)[i]);
  return sentences;
}

}  // namespace heed::datasets::detail
