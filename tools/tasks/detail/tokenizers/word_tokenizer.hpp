#pragma once

#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/core/ids.hpp>
#include <heed/core/threads.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/tokenizers/token_rules.hpp>
#include <heed/datasets/text_tokenizer.hpp>
#include <heed/datasets/tokenizer.hpp>
#include <heed/tasks/options.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::tasks::detail {

using datasets::detail::rules_of;

/// A tokenised text, with a row for each token, which is a word or a piece of one.
struct Encoding {
  std::vector<Id> ids{};
  std::vector<std::string> forms{};  // each token as the model spells it; features are hashed from it

  // These are filled only by `split` and `encode_words`, or by the task.
  std::vector<std::string> words{};       // as the user spelled them
  std::vector<Index> word_rows{};         // the one that answers for each word
  std::vector<Index> paragraph_starts{};  // the words that follow a blank line, which no span crosses
  std::vector<Id> hints{};                // for each row, if the task gives any
  // And these for a pair of texts.
  std::vector<Id> segments{};        // see datasets::Batch
  std::vector<Index> window_ends{};  // where each of its windows ends
};

/// Returns the text, or throws if it is past the limits that hold for files. Every caller's text is checked.
inline std::string_view within_limits(std::string_view text) {
  namespace limits = datasets::limits;
  if (text.size() > limits::line_bytes)
    throw Error("a text is longer than the limit of {} MiB", limits::line_bytes >> 20U);
  if (datasets::files::has_too_many_tokens(text))
    throw Error("a text is past the limit of {} tokens", limits::tokens);
  return text;
}

/// Encodes many items on all threads, and calls `visit` with a chunk of encodings at a time, in order. Chunks
/// bound the memory, since tokens take many times that of their text.
template <class Item>
void encode_in_chunks(std::span<const Item> items, const auto& encode, const auto& visit) {
  const auto bytes_of = [](const Item& item) {
    if constexpr (requires { item.text; }) {
      return item.text.size() + item.pair.size();
    } else {
      return item.size();
    }
  };
  while (!items.empty()) {
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < std::min<std::size_t>(items.size(), 256) && bytes < 100'000; ++count)
      bytes += bytes_of(items[count]);
    std::vector<decltype(encode(items[0]))> chunk(count);
    parallel_for(std::ssize(chunk), 8, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) chunk[i] = encode(items[i]);
    });
    visit(chunk);
    items = items.subspan(count);
  }
}

/// A tokeniser that also knows where words begin, as a backbone's must.
class WordTokenizer : public datasets::TextTokenizer {
 public:
  explicit WordTokenizer(const datasets::Tokenizer& rules)
      : rules_(rules), at_spaces_(rules.pretokenized()) {}

  /// The tokens of a text, without its words. Throws if it is past the limits.
  virtual Encoding tokens(std::string_view text, Input input) const = 0;

  /// Whether those are its `word_forms`, which then need not be found again.
  virtual bool has_whole_words() const { return false; }

  std::vector<Id> encode(std::string_view text) const override { return tokens(text, Input::raw).ids; }

  /// Finds the words of a text, and encodes them.
  virtual Encoding split(std::string_view text, Input input) const = 0;
  /// Each word gets at least one row.
  virtual Encoding encode_words(std::vector<std::string> words) const = 0;
  /// The words of a text, as a linear model reads them.
  std::vector<std::string> word_forms(std::string_view text, Input input) const {
    return rules(input)(within_limits(text)).forms;
  }
  /// Whether a word of this form has a trained embedding of its own.
  virtual bool has_learned(std::string_view /*form*/) const { return false; }
  /// The share of these words that the model knows from pre-training.
  virtual double pretrained_share(std::span<const std::string> words) const = 0;

  /// How the training data was split into words.
  const datasets::Tokenizer& rules(Input input = Input::raw) const {
    return input == Input::raw ? rules_ : at_spaces_;
  }

 private:
  datasets::Tokenizer rules_;
  datasets::Tokenizer at_spaces_;
};

}  // namespace heed::tasks::detail
