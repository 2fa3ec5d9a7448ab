#include <heed/datasets/detail/tokenizers/piece_pairs.hpp>
#include <heed/datasets/detail/tokenizers/pipeline/pipeline.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>

// SentencePiece, which is optional, has no notion of BERT's "##".

namespace heed::datasets {
namespace {

Vocabulary count_bert_words(const std::function<bool(std::string&)>& next,
                            const detail::WordPieceOptions& options) {
  Vocabulary words;
  const detail::Pipeline bert(detail::TokenizerSpec::of_bert(
      {detail::bert_special_tokens.begin(), detail::bert_special_tokens.end()}, options));
  const auto longest = bert.spec().rules.integer("model/max_input_chars_per_word", 0);
  for (std::string text; next(text);) {
    bert.for_each_word(text, [&](const detail::AlignedText& from, detail::ByteRange range, Id added) {
      const std::string_view word = range.of(from.text());
      if (added != no_label ||
          std::ssize(word) - std::ranges::count_if(word, detail::continues_character) > longest)
        return;
      detail::count_word(words, word);
    });
  }
  return words;
}

/// "cat" → "c", "##a", "##t"
std::vector<std::string> character_pieces(std::string_view word) {
  std::vector<std::string> pieces;
  for (const char byte : word) {
    if (!detail::continues_character(byte)) pieces.emplace_back(pieces.empty() ? "" : "##");
    pieces.back() += byte;
  }
  return pieces;
}

/// The special tokens, then as many of the most frequent characters as fit. A letter may both start and
/// continue a word, wherever it was seen.
Vocabulary first_pieces(const Vocabulary& words, Index size) {
  Vocabulary characters;
  for (Id word = 0; word < words.size(); ++word) {
    const std::vector<std::string> parts = character_pieces(words[word]);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      characters.add(parts[i], words.count(word));
      const detail::Character first = detail::character_at(words[word], 0);
      if (parts.size() > 1 || first.is_alphanumeric())
        characters.add(i == 0 ? "##" + parts[i] : parts[i].substr(2), 0);
    }
  }
  characters = characters.by_frequency(0);
  Vocabulary pieces;
  for (const std::string_view special : detail::bert_special_tokens) pieces.add(special);
  for (Id id = 0; id < characters.size() && pieces.size() < size; ++id) pieces.add(characters[id]);
  return pieces;
}

}  // namespace

PretrainedTokenizer PretrainedTokenizer::learn(const std::function<bool(std::string& text)>& next, Index size,
                                               const detail::WordPieceOptions& options) {
  if (size <= std::ssize(detail::bert_special_tokens)) {
    throw Error("WordPiece: a vocabulary of {} pieces has no room beside the 5 special ones", size);
  }
  const Vocabulary words = count_bert_words(next, options);
  if (words.size() == 0) throw Error("WordPiece: there is no word to learn pieces from");
  Vocabulary pieces = first_pieces(words, size);

  detail::PiecePairs pairs;
  for (Id word = 0; word < words.size() && pieces.size() < size; ++word) {
    std::vector<Id> ids;
    for (const std::string& piece : character_pieces(words[word])) ids.push_back(pieces.id(piece));
    pairs.add(std::move(ids), words.count(word));
  }
  for (detail::PiecePairs::Pair best; pieces.size() < size && pairs.most_frequent(best);) {
    pairs.join(best, pieces.add(pieces[best.first] + pieces[best.second].substr(2)));
  }
  return PretrainedTokenizer(pieces.entries(), options);
}

}  // namespace heed::datasets
