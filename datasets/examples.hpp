#pragma once

#include <string>
#include <vector>

namespace heed::datasets {

/// A sentence with one tag per token. The tag "_" means that the token is unlabelled.
struct TaggedSentence {
  std::vector<std::string> tokens{};
  std::vector<std::string> tags{};
  /// The sentence as it was written (CoNLL-U's "# text" line), if the file gives it.
  std::string text{};
  /// CoNLL-U read for UPOS only: XPOS and FEATS joined by '|', a second annotation to train on.
  /// Empty if the file has neither; otherwise one per token, "_" where a token has neither.
  std::vector<std::string> fine_tags{};

  /// Where it starts in its file, or 0. Comparisons ignore it.
  std::size_t line = 0;
  /// The file gave only `text` and offsets, so the tokens are Heed's own, and a score must not rely on them.
  bool is_raw = false;

  bool operator==(const TaggedSentence& other) const {
    return tokens == other.tokens && tags == other.tags && text == other.text && fine_tags == other.fine_tags;
  }
};

/// What is to be learned of each text: one label, any number of them, or a number.
enum class Target : unsigned char { label, labels, value };

/// A text or a pair of texts, as it was written, with its labels or its value.
struct TextExample {
  std::string text{};
  std::string pair{};  // the second text, if there is one
  std::vector<std::string> labels{};
  double value = 0;
  std::size_t line = 0;  // where it starts in its file, or 0
  std::string file{};    // if the text has a file of its own

  /// Ignores `line` and `file`.
  bool operator==(const TextExample& other) const {
    return text == other.text && pair == other.pair && labels == other.labels && value == other.value;
  }
};

}  // namespace heed::datasets
