#pragma once

#include <functional>
#include <heed/core/ids.hpp>
#include <memory>
#include <string>
#include <vector>

// All calls into SentencePiece. Its failures become Errors; so does its absence from the build.
namespace heed::datasets::detail {

/// A serialised byte-pair model of up to `size` pieces, which covers every character and normalises nothing.
std::string learn_pieces(const std::vector<std::string>& lines, Index size);

struct SubwordModel {
  std::string serialized;
  std::vector<std::string> pieces;  // by id
  std::function<std::vector<Id>(const std::string&)> encode;
  std::function<std::string(const std::vector<Id>&)> decode;
};

/// Throws unless the model's first three pieces are <unk>, <s> and </s>.
SubwordModel load_subword_model(const std::string& serialized);

}  // namespace heed::datasets::detail
