#pragma once

#include <heed/autograd/ops.hpp>
#include <heed/autograd/parameters.hpp>
#include <heed/datasets/batches.hpp>
#include <heed/nn/layers.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/detail/tokenizers/word_tokenizer.hpp>
#include <heed/tasks/report.hpp>
#include <memory>

namespace heed::tasks::detail {

/// What the heads above a backbone read: a vector for each word, or one for the whole text.
enum class Level : bool { words, texts };
/// What the rows of a batch are: words and their pieces, or characters to be joined into words.
enum class Unit : bool { words, characters };

/// Turns text into vectors. It knows neither the task nor the labels.
///
///   batch → embed → encode → row_vectors or text_vectors
class Backbone {
 public:
  /// The rows that the encoder reads, which may be more than those of the batch.
  struct Embedded {
    Tensor rows;
    Lengths lengths;
  };

  virtual ~Backbone() = default;

  const WordTokenizer& tokenizer() const { return *tokenizer_; }
  Index width() const { return width_; }

  /// The hashed features that a batch needs for each token.
  datasets::FeatureOptions features(Unit unit) const { return features_[unit == Unit::words ? 0 : 1]; }

  /// The most rows of a text that it reads at once.
  Index window() const { return window_; }

  /// The same for two texts together. Throws if it cannot read pairs.
  Index pair_window() const;

  /// False if the head for whole texts of its published family has no bias, so that an export could keep
  /// none.
  virtual bool allows_head_bias() const { return true; }

  virtual Embedded embed(const datasets::Batch& batch, Unit unit) const = 0;
  /// → `[encoded_rows, width]`
  virtual Tensor encode(const Embedded& embedded) const = 0;
  Index encoded_rows(const Embedded& embedded) const {
    return pools_ ? embedded.lengths.size() : embedded.lengths.total();
  }
  /// → `[rows of the batch, width]`. At Level::texts a backbone may not compute these, and then throws.
  virtual Tensor row_vectors(const Tensor& encoded, const datasets::Batch& batch) const = 0;
  /// → `[examples, width]`. The windows of an example count by their lengths. Only at Level::texts.
  virtual Tensor text_vectors(const Tensor& encoded, const datasets::Batch& batch) const = 0;

  /// Freezes the lowest `share` of its layers, if it has any that may be.
  virtual void freeze_lowest(float /*share*/, Parameters& /*parameters*/) const {}

  /// The pieces, attention weights and position embeddings for an attention page. The batch has one window.
  virtual Explanation attention_maps(const datasets::Batch& batch) const = 0;

 protected:
  /// Embeddings for a task's hints, which are extra input for each token. There is no table if `hints` is 0.
  static nn::Embedding table_of_hints(int hints, const Scope& scope, Index width) {
    check_range("hints", hints, 0, 1024);
    return hints > 0 ? nn::Embedding(scope / "hints", hints, width) : nn::Embedding();
  }
  static Id hint_at(const datasets::Batch& batch, Index row) {
    return batch.hints.size() > 0 ? batch.hints[row] : 0;
  }

  /// `[windows, width] → [examples, width]`
  static Tensor mean_of_windows(const Tensor& windows, const datasets::Batch& batch) {
    if (batch.lengths.size() == batch.example_lengths.size()) return windows;
    return pool(spread(windows, batch.lengths), batch.example_lengths);
  }

  std::unique_ptr<const WordTokenizer> tokenizer_;
  Index width_ = 0;
  std::array<datasets::FeatureOptions, 2> features_{};  // of words, and of characters
  Index window_ = 0;
  std::optional<Index> pair_window_;
  bool pools_ = false;  // `encode` gives a row for each sequence
};

/// The most tokens on an attention page, whose maps grow with the square of that.
inline constexpr Index most_tokens_shown = 512;

/// Whether a checkpoint holds a backbone.
bool has_backbone(const Archive& checkpoint);

/// Creates the parameters of the backbone that a checkpoint describes. Throws if the description is unsound.
std::unique_ptr<const Backbone> make_backbone(const Archive& description, Parameters& parameters,
                                              Level level);

}  // namespace heed::tasks::detail
