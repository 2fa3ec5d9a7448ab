#pragma once

#include <heed/datasets/detail/tokenizers/pipeline/spec.hpp>
#include <unordered_map>

// The step that cuts a word into pieces.
namespace heed::datasets::detail {

/// From a piece to its id. Of equal pieces, the last counts. The list must outlive it.
class PieceIndex {
 public:
  explicit PieceIndex(const std::vector<std::string>& pieces) {
    ids_.reserve(pieces.size());
    for (Id id = 0; id < std::ssize(pieces); ++id) {
      if (!pieces[id].empty()) ids_[pieces[id]] = id;
      longest_ = std::max(longest_, pieces[id].size());
    }
  }

  /// Or `no_label`.
  Id operator[](std::string_view piece) const {
    const auto found = ids_.find(piece);
    return found == ids_.end() ? no_label : found->second;
  }

  std::size_t longest() const { return longest_; }

 private:
  std::unordered_map<std::string_view, Id> ids_;
  std::size_t longest_ = 0;
};

/// A piece's id, and its offsets in bytes.
struct PieceSpan {
  Id id;
  ByteRange bytes;
};

struct PieceModel {
  /// Adds the pieces of a word.
  std::function<void(std::string_view word, std::vector<PieceSpan>& spans)> tokenize;
  Id unknown = no_label;
};

/// The arguments must outlive the result. Throws, naming the field, if the model's parts do not fit.
PieceModel make_word_piece_model(const TokenizerSpec& spec, const PieceIndex& index);
PieceModel make_bpe_model(const TokenizerSpec& spec, const PieceIndex& index);
PieceModel make_unigram_model(const TokenizerSpec& spec, const PieceIndex& index);

/// The piece that "model/unk_token" names, or `no_label` if it names none.
inline Id unknown_piece(const JsonFile& rules, const PieceIndex& index) {
  const std::string name = rules.text("model/unk_token");
  if (name.empty() || index[name] != no_label) return index[name];
  throw Error(R"({}: "model/unk_token" is "{}", which the vocabulary lacks)", rules.name,
              heed::detail::shown(name));
}

/// Adds pieces like <0x0A> for the bytes of a part of a word, if the vocabulary has them all.
inline bool spell_by_bytes(std::string_view word, ByteRange part, const PieceIndex& index,
                           std::vector<PieceSpan>& spans) {
  const std::size_t before = spans.size();
  for (const unsigned char byte : part.of(word)) {
    spans.push_back({index[fmt::format("<0x{:02X}>", byte)], part});
    if (spans.back().id != no_label) continue;
    spans.resize(before);
    return false;
  }
  return true;
}

}  // namespace heed::datasets::detail
