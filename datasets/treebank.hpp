#pragma once

#include <heed/datasets/records.hpp>

// All of CoNLL-U but the enhanced dependencies, as at universaldependencies.org/format.html.
namespace heed::datasets {

/// "_" stands for what is not given.
struct ParsedWord {
  std::string form{};
  std::string lemma = "_";
  std::string upos = "_";
  std::string xpos = "_";
  std::string features = "_";
  int head = -1;  // the number of a word, counting from 1; 0 for the root, and −1 if not given
  std::string relation = "_";
  std::string misc = "_";

  bool operator==(const ParsedWord&) const = default;
};

/// A token as it is written, which stands for the words [begin, end), counting from 0.
struct WrittenToken {
  std::string form{};
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string misc = "_";

  bool operator==(const WrittenToken&) const = default;
};

struct ParsedSentence {
  std::vector<ParsedWord> words{};
  std::vector<WrittenToken> multiword_tokens{};  // in order
  std::vector<std::string> comments{};           // like "# sent_id = 1"
  std::size_t line = 0;                          // where it starts in its file, or 0

  /// The multiword tokens, and a token for each of the other words. Throws if those do not fit the words.
  std::vector<WrittenToken> tokens() const;
  /// The tokens, with the spaces between them.
  std::string text() const;
};

/// Reads a file of CoNLL-U. Throws an Error with file:line if it is malformed, or its heads form no trees.
/// Where only "# text" shows that no space follows a token, its MISC gains SpaceAfter=No.
Dataset<ParsedSentence> read_treebank(const std::string& path, const ReadOptions& options = {});

/// The lines of a sentence, and the blank one that ends it. Adds the comments "# text" and "# sent_id" (from
/// `id`) if they are missing.
std::string to_conllu(const ParsedSentence& sentence, std::string_view id);

namespace detail {

bool has_space_after(const WrittenToken& token);
/// Whether a comment is like "# KEY" or "# KEY = ...".
bool has_comment(const ParsedSentence& sentence, std::string_view key);

/// From a record of CoNLL-U. Its heads are not checked.
ParsedSentence sentence_of(const SourceRecord& record);

}  // namespace detail
}  // namespace heed::datasets
