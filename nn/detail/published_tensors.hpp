#pragma once

#include <heed/nn/detail/family.hpp>
#include <set>

// Between a Bert's parameters and a published model's tensors.
namespace heed::nn::detail {

/// One of our parameters, and the published tensors that lie in it one above the other.
struct MappedWeight {
  std::string path;
  Shape shape;
  std::vector<std::pair<std::string, Shape>> parts{};  // named without the family's prefix
};

/// What a folder may hold beside its body. A spare pooler came with the body, and no head reads it.
enum class PublishedHead : std::uint8_t { none, spare_pooler, texts, tokens, masked_lm, causal_lm };

/// Each parameter of the body and of the head. This one list serves both reading and writing.
std::vector<MappedWeight> mapped_weights(const BertOptions& options, PublishedHead head, Index outputs);

/// The tensors of a folder, without the family's prefix.
struct PublishedTensors {
  std::string file;  // for messages
  NamedTensors tensors;
  std::set<std::string> taken{};

  /// From model.safetensors, or the shards that its index lists. Throws if they are missing or damaged.
  static PublishedTensors read(const std::string& folder, const BertOptions& options);
  /// Whether the layer that scores the vocabulary differs from the word table, whatever config.json says.
  bool has_own_vocabulary_layer(const Family& family) const;
  /// Gives a parameter. Throws if a tensor is missing or of another shape.
  Tensor take(const MappedWeight& weight);
  /// The names of those that were not taken, but for buffers and copies.
  std::vector<std::string> unused(const Family& family) const;
};

}  // namespace heed::nn::detail
