#pragma once

#include <heed/core/host.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>
#include <heed/tasks/detail/tokenizers/word_tokenizer.hpp>
#include <optional>

namespace heed::tasks::detail {

/// The word pieces of a pre-trained model.
class WordPieces final : public WordTokenizer {
 public:
  /// Without `rules` and a `word_piece` (see PretrainedConfig), as for a published model, a text is tokenised
  /// whole, as `transformers` does it.
  WordPieces(datasets::PretrainedTokenizer pieces, const std::optional<datasets::Tokenizer>& rules,
             std::string word_piece = {})
      : WordTokenizer(rules ? *rules : datasets::Tokenizer()),
        pieces_(std::move(pieces)),
        has_rules_(rules.has_value()),
        word_piece_(std::move(word_piece)) {}

  Encoding tokens(std::string_view text, Input /*input*/) const override {
    heed::detail::poll_host();
    return spelled(pieces_.encode(within_limits(text)));
  }

  std::string decode(std::span<const Id> ids) const override { return pieces_.decode(ids); }
  const std::string& operator[](Id id) const override { return pieces_[id]; }
  Id size() const override { return pieces_.size(); }

  Encoding split(std::string_view text, Input input) const override {
    if (has_rules_ || input != Input::raw) return encode_words(rules(input)(text).surface);
    auto [ids, words, word_rows] = pieces_.encode_and_group(text);
    if (!word_piece_.empty()) return encode_words(std::move(words));
    Encoding result = spelled(std::move(ids));
    result.words = std::move(words);
    result.word_rows = std::move(word_rows);
    return result;
  }

  Encoding encode_words(std::vector<std::string> words) const override {
    auto [ids, lengths] = pieces_.encode_words(words);
    Encoding result = spelled(std::move(ids));
    result.words = std::move(words);
    for (Index word = 0; word < lengths.size(); ++word)
      result.word_rows.push_back(word_piece_ == "last" ? lengths.start(word + 1) - 1 : lengths.start(word));
    return result;
  }

  /// A word that falls apart into single letters was rare in pre-training, or absent.
  double pretrained_share(std::span<const std::string> words) const override {
    if (words.empty()) return 0;
    const auto [ids, lengths] = pieces_.encode_words(words);
    double known = 0;
    for (Index word = 0; word < lengths.size(); ++word) {
      const auto own = std::span(ids).subspan(lengths.start(word), lengths[word]);
      // Some tokenisers spend a piece on the space before a word.
      const auto spelling = std::ranges::count_if(own, [&](Id id) { return pieces_.text_of(id) != " "; });
      const bool is_in_letters = spelling > 1 && std::ssize(words[word]) <= 2 * spelling;
      known += is_in_letters || std::ranges::count(own, pieces_.unknown_id()) > 0 ? 0 : 1;
    }
    return known / static_cast<double>(words.size());
  }

 private:
  Encoding spelled(std::vector<Id> ids) const {
    Encoding result{.ids = std::move(ids)};
    result.forms.reserve(result.ids.size());
    for (const Id id : result.ids) result.forms.push_back(pieces_[id]);
    return result;
  }

  datasets::PretrainedTokenizer pieces_;
  bool has_rules_;
  std::string word_piece_;
};

}  // namespace heed::tasks::detail
