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

  bool operator==(const TaggedSentence&) const = default;
};

/// A text, as it was written, and its class.
struct LabelledText {
  std::string text{};
  std::string label{};

  bool operator==(const LabelledText&) const = default;
};

}  // namespace heed::datasets
