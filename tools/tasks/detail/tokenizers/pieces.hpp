#pragma once

#include <heed/datasets/detail/tokenizers/normalisation.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>
#include <heed/datasets/subwords.hpp>
#include <heed/tasks/detail/tokenizers/tokenizer.hpp>
#include <optional>

namespace heed::tasks::detail {

inline Encoding spelled(std::vector<Id> ids, const auto& vocabulary) {
  Encoding result{.ids = std::move(ids)};
  result.forms.reserve(result.ids.size());
  for (const Id id : result.ids) result.forms.push_back(vocabulary[id]);
  return result;
}

/// A BERT's pieces.
class WordPieces final : public WordTokenizer {
 public:
  /// Without `rules`, as for a published model, words are what BERT's own tokeniser takes for words.
  WordPieces(datasets::PretrainedTokenizer pieces, const std::optional<datasets::Tokenizer>& rules)
      : WordTokenizer(rules ? *rules : datasets::Tokenizer()),
        pieces_(std::move(pieces)),
        has_rules_(rules.has_value()) {}

  Encoding encode_text(std::string_view text, Input /*input*/) const override {
    return spelled(pieces_.encode(text), pieces_);
  }

  Encoding split(std::string_view text, Input input) const override {
    return encode_words(has_rules_ || input != Input::raw ? rules(input)(text).surface : pieces_.words(text));
  }

  Encoding encode_words(std::vector<std::string> words) const override {
    auto [ids, lengths] = pieces_.encode_words(words);
    Encoding result = spelled(std::move(ids), pieces_);
    result.words = std::move(words);
    for (Index word = 0; word < lengths.size(); ++word) result.first_rows.push_back(lengths.start(word));
    return result;
  }

 private:
  datasets::PretrainedTokenizer pieces_;
  bool has_rules_;
};

/// A translator's subwords.
class SubwordPieces final : public Tokenizer {
 public:
  SubwordPieces(datasets::Subwords subwords, bool normalises)
      : subwords_(std::move(subwords)), normalises_(normalises) {}

  Encoding encode_text(std::string_view text, Input /*input*/) const override {
    return spelled(subwords_.encode(normalises_ ? datasets::detail::normal_form(text) : text), subwords_);
  }

 private:
  datasets::Subwords subwords_;
  bool normalises_;
};

}  // namespace heed::tasks::detail
