#include <heed/datasets/detail/tokenizers/piece_pairs.hpp>
#include <heed/datasets/detail/tokenizers/pipeline/pipeline.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>

namespace heed::datasets {
namespace {

/// GPT-2's tokeniser without any merge: the end of a text, and then a piece for each byte.
detail::TokenizerSpec bare_bytes() {
  detail::TokenizerSpec spec{{"byte pairs", detail::Json::parse(R"({
    "version": "1.0", "added_tokens": [{"content": "<|endoftext|>", "special": true}],
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true},
    "decoder": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true},
    "model": {"type": "BPE"}, "settings": {"eos_token": "<|endoftext|>"}})")},
                             {"<|endoftext|>"}};
  for (int byte = 0; byte < 256; ++byte)
    detail::append_utf8(spec.pieces.emplace_back(), detail::character_of_byte(byte));
  return spec;
}

}  // namespace

PretrainedTokenizer PretrainedTokenizer::learn_byte_pairs(const std::function<bool(std::string& text)>& next,
                                                          Index size) {
  // Joining takes time in the square of a word's length, and a longer word is hardly one.
  constexpr std::size_t longest_word = 400;
  detail::TokenizerSpec spec = bare_bytes();
  if (size < std::ssize(spec.pieces))
    throw Error("a vocabulary of {} pieces is too small: the bytes and the end of a text need {}", size,
                spec.pieces.size());
  const detail::Pipeline bytes(spec);
  Vocabulary words;
  for (std::string text; next(text);) {
    bytes.for_each_word(text, [&](const detail::AlignedText& from, detail::ByteRange range, Id added) {
      if (added == no_label) detail::count_word(words, range.of(from.text()).substr(0, longest_word));
    });
  }

  Vocabulary pieces(spec.pieces);
  detail::PiecePairs pairs;
  for (Id word = 0; word < words.size(); ++word) {
    std::vector<Id> ids;
    detail::for_each_character(words[word], {0, words[word].size()},
                               [&](char32_t /*code*/, detail::ByteRange at) {
                                 if (const Id id = pieces.id(at.of(words[word])); id != no_label)
                                   ids.push_back(id);
                               });
    pairs.add(std::move(ids), words.count(word));
  }
  for (detail::PiecePairs::Pair best; pieces.size() < size && pairs.most_frequent(best);) {
    spec.merges.insert(spec.merges.end(), {best.first, best.second});
    pairs.join(best, pieces.add(pieces[best.first] + pieces[best.second]));
  }
  spec.pieces = pieces.entries();
  return PretrainedTokenizer(std::make_shared<const detail::Pipeline>(std::move(spec)));
}

}  // namespace heed::datasets
