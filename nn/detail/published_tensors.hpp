#pragma once

#include <functional>
#include <heed/nn/bert.hpp>
#include <map>

// Between a Bert's parameters and a published model's tensors.
namespace heed::nn::detail {

/// One of our parameters, and the published tensors that lie in it one above the other.
struct MappedWeight {
  std::string path;
  std::vector<std::string> names;  // without the family's prefix
  Shape shape;                     // of each published tensor
};

/// What a folder may hold beside its encoder. A spare pooler came with the encoder, and no head reads it.
enum class PublishedHead : std::uint8_t { none, spare_pooler, texts, tokens, masked_lm };

/// Each parameter of the encoder and of the head. This one list serves both reading and writing.
std::vector<MappedWeight> mapped_weights(const BertOptions& options, PublishedHead head, Index outputs);

/// The tensors of a folder, without the family's prefix.
struct PublishedTensors {
  std::string file;  // for messages
  std::map<std::string, Tensor> tensors;

  /// From model.safetensors, or the shards that its index lists. Throws if they are missing or damaged.
  static PublishedTensors read(const std::string& folder, const BertOptions& options);
  /// Takes a parameter out. Throws if a tensor is missing or of another shape.
  Tensor take(const MappedWeight& weight);
};

}  // namespace heed::nn::detail
