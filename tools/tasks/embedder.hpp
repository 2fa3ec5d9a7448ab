#pragma once

#include <heed/core/archive.hpp>
#include <heed/tasks/options.hpp>
#include <memory>
#include <span>

namespace heed::tasks {
namespace detail {
class EmbedderModel;
}

struct Embeddings {
  Tensor vectors;  // [texts, width]
  Index cut = 0;   // how many texts were longer than the model's declared limit, and were cut to it
};

/// Turns a text into one vector. A sentence-transformers model has the pooling, normalisation and length
/// limit that its folder declares. Any other reads a text whole: a BERT gives the mean of its rows, and a
/// default model their maximum. Immutable: copies share one model, and any number of threads may use it.
class Embedder {
 public:
  /// From a MODEL.h5, a Hugging Face folder or a model's name. Throws if it is damaged, is a translator, or
  /// declares a step that Heed does not have.
  explicit Embedder(const std::string& path);
  explicit Embedder(const Archive& checkpoint);

  /// → `[width]`
  Tensor embed(std::string_view text, Input input = Input::raw) const;
  /// The same for many texts, faster.
  Embeddings embed_all(std::span<const std::string> texts, Input input = Input::raw) const;

 private:
  std::shared_ptr<const detail::EmbedderModel> model_;
};

}  // namespace heed::tasks
