#pragma once

#include <heed/core/ids.hpp>
#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>

namespace heed::datasets::detail {

/// A string that stands for one piece wherever it occurs, such as [MASK].
struct AddedToken {
  std::string content;
  Id id = no_label;
  bool is_special = false;
  bool is_normalized = false;  // it is looked for in the normalised text
  bool is_whole_word = false;
  bool takes_space_before = false;
  bool takes_space_after = false;

  /// All but the id, from an entry of "added_tokens".
  static AddedToken of(const JsonFile& entry);
  Json entry() const;
};

/// Finds added tokens in a text: the leftmost, and of those the longest.
class AddedTokenFinder {
 public:
  void add(const AddedToken& token);

  /// Calls `visit` with the parts of the text in order: an added token's id, or `no_label` for what lies
  /// between them.
  void split(std::string_view text, const std::function<void(Id, ByteRange)>& visit) const;

 private:
  const AddedToken* token_at(std::string_view text, std::size_t at) const;

  std::map<std::string, AddedToken, std::less<>> tokens_;
  std::array<std::vector<std::size_t>, 256> sizes_;  // of those with each first byte, the largest first
};

}  // namespace heed::datasets::detail
