#pragma once

#include <functional>
#include <heed/nn/bert.hpp>
#include <map>

// Between a Bert's parameters and a published model's tensors.
namespace heed::nn::detail {

/// One of our parameters, and the published tensors that lie in it one above the other.
struct Counterpart {
  std::string path;
  std::vector<std::string> names;  // without the family's prefix
  Shape shape;                     // of each published tensor
};

/// What a folder may hold. A pooler is a classifier's own, or one that came with an encoder.
enum class Part : std::uint8_t { encoder, spare_pooler, text_head, tag_head, masked_lm };

/// Gives each parameter of a part to `visit`. This one table serves both reading and writing.
void for_each_counterpart(Part part, const BertOptions& options, Index outputs,
                          const std::function<void(const Counterpart&)>& visit);

/// The tensors of a folder, by the names that counterparts have.
struct PublishedTensors {
  std::string file;  // for messages
  std::map<std::string, Tensor> tensors;

  /// From model.safetensors, or the shards that its index lists. Throws if they are missing or damaged.
  static PublishedTensors read(const std::string& folder, const BertOptions& options);
  /// Takes a parameter out. Throws if a tensor is missing or of another shape.
  Tensor take(const Counterpart& parameter);
};

}  // namespace heed::nn::detail
