#pragma once

#include <heed/core/ids.hpp>
#include <memory>
#include <string>
#include <vector>

namespace sentencepiece {
class SentencePieceProcessor;
}

// All calls into SentencePiece. Its failures become Errors; so does its absence from the build.
namespace heed::datasets::detail {

/// A serialised byte-pair model of up to `size` pieces, which covers every character and normalises nothing.
std::string learn_pieces(const std::vector<std::string>& lines, Index size);

class PieceProcessor {
 public:
  /// Throws unless the model's first three pieces are the unknown, the start and the end.
  explicit PieceProcessor(const std::string& serialized);

  std::vector<Id> encode(const std::string& text) const;
  std::string decode(const std::vector<Id>& ids) const;
  const std::vector<std::string>& pieces() const { return pieces_; }

 private:
  std::shared_ptr<sentencepiece::SentencePieceProcessor> processor_;
  std::vector<std::string> pieces_;
};

}  // namespace heed::datasets::detail
