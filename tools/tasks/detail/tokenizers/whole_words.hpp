#pragma once

#include <heed/datasets/vocabulary.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/tokenizers/word_tokenizer.hpp>

namespace heed::tasks::detail {

/// A token for each word. An unknown word gets id 0, and is represented by its hashed features alone.
class WholeWords final : public WordTokenizer {
 public:
  /// The first `learned` words have a learned row. With `vectors`, those after them have a word vector.
  WholeWords(const datasets::Tokenizer& rules, datasets::Vocabulary words, Id learned, bool vectors)
      : WordTokenizer(rules), words_(std::move(words)), learned_(learned), vectors_(vectors) {}

  Encoding tokens(std::string_view text, Input input) const override {
    Encoding result;
    rules(input).for_each(within_limits(text), [&](std::string_view /*surface*/, std::string_view form) {
      result.ids.push_back(id_of(form));
      result.forms.emplace_back(form);
    });
    return result;
  }

  bool has_whole_words() const override { return true; }

  std::string decode(std::span<const Id> ids) const override {
    std::string text;
    for (const Id id : ids) text.append(text.empty() ? "" : " ").append(words_[id]);
    return text;
  }

  const std::string& operator[](Id id) const override { return words_[id]; }
  Id size() const override { return words_.size(); }

  Encoding split(std::string_view text, Input input) const override { return numbered(rules(input)(text)); }

  Encoding encode_words(std::vector<std::string> words) const override {
    return numbered(rules().from_words(std::move(words)));
  }

  bool has_learned(std::string_view form) const override {
    const Id id = words_.id(form);
    return id > 0 && id < learned_;
  }

  double pretrained_share(std::span<const std::string> words) const override {
    if (!vectors_ || words.empty()) return 0;
    const auto known = std::ranges::count_if(words, [&](const std::string& word) { return id_of(word) > 0; });
    return static_cast<double>(known) / static_cast<double>(words.size());
  }

 private:
  Id id_of(std::string_view form) const {
    const Id id = words_.id(form);
    if (id != 0 || !vectors_) return id;
    static const datasets::Tokenizer lower = datasets::Tokenizer().lower_cased();
    return words_.id(lower.form(form));  // many files of word vectors are all in lower case
  }

  Encoding numbered(datasets::Tokens tokens) const {
    Encoding result{.forms = std::move(tokens.forms), .words = std::move(tokens.surface)};
    for (const std::string& form : result.forms) result.ids.push_back(id_of(form));
    result.word_rows = indices<Index>(result.ids.size());
    return result;
  }

  datasets::Vocabulary words_;
  Id learned_;
  bool vectors_;
};

}  // namespace heed::tasks::detail
