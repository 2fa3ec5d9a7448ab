#include <heed/nn/encoder.hpp>
#include <heed/nn/lstm.hpp>
#include <heed/nn/neighbours.hpp>
#include <heed/nn/positions.hpp>
#include <heed/tasks/backbone.hpp>
#include <heed/tasks/detail/backbones/scratch/scratch.hpp>
#include <heed/tasks/detail/registry.hpp>
#include <heed/tasks/detail/tokenizers/whole_words.hpp>

namespace heed::tasks::detail {
namespace {

auto& registered_backbones() {
  static Registry<std::function<ErasedModule(const Scope&, const nn::EncoderOptions&)>> all("backbone");
  return all;
}

class ScratchBackbone final : public Backbone {
 public:
  ScratchBackbone(const Archive& description, Parameters& parameters, Level level)
      : config_(ScratchConfig::read(description)) {
    restore({{"dropout", &dropout_}}, description);
    tokenizer_ = std::make_unique<WholeWords>(
        word_rules_in(description),
        datasets::Vocabulary(description.texts("vocabulary/words"), datasets::Vocabulary::Unknown::yes),
        config_.learned_words, config_.vector_width > 0);
    width_ = config_.width;
    features_ = {config_.features, config_.segment_features};
    window_ = config_.max_length;
    if (config_.pairs) pair_window_ = window_;

    const Scope scope = parameters.root();
    words_ = nn::Embedding(scope / "words", config_.learned_words, width(), initial_values());
    hashed_ = nn::Embedding(scope / "features", config_.features.buckets, width(), initial_values());
    hints_ = table_of_hints(config_.hints, scope, width());
    if (config_.vector_width > 0) {
      const Index words = std::ssize(description.texts("vocabulary/words"));
      vectors_ =
          WordVectors{{scope / "vectors", words, config_.vector_width, init::constant(0)},
                      {scope / "vector_projection", config_.vector_width, width(), nn::Linear::Bias::no}};
      parameters.freeze("vectors");
    }
    if (config_.pairs) segments_.emplace(scope / "segments", 4, width());
    if (config_.neighbours) neighbours_.emplace(scope / "neighbours", width());
    if (config_.positions == Positions::learned) {
      positions_.emplace(scope / "positions", window(), width(), initial_values());
    }
    for (int i = 0; i < config_.recurrent_layers; ++i) {
      const Scope layer = scope / "recurrent" / i;
      recurrent_.push_back(
          {{layer / "norm", width()}, {layer / "lstm", width(), width() / 2, {.bidirectional = true}}});
    }
    if (const nn::EncoderOptions options = config_.with_dropout(dropout_); config_.module.empty()) {
      encoder_ = erased(nn::Encoder(scope / "encoder", options));
      if (!config_.attention) encoder_.weights = nullptr;
    } else {
      encoder_ = registered_backbones().at(config_.module)(scope / "backbone", options);
    }
    if (level == Level::words && rules_of(tokenizer().rules()).needs_segmenter && !hints_.weight.defined()) {
      character_marker_ = (scope / "segmenter").parameter("marker", {width()}, init::normal(0.02F));
    }
  }

  Embedded embed(const datasets::Batch& batch, Unit unit) const override {
    const Tensor tokens = embed_tokens(batch);
    return {unit == Unit::words || !character_marker_.defined() ? tokens : tokens + character_marker_,
            batch.lengths};
  }

  Tensor encode(const Embedded& embedded) const override {
    const Tensor x = add_context(dropout(embedded.rows, config_.input_dropout), embedded.lengths);
    Tensor encoded = encoder_.forward(x, embedded.lengths);
    if (!encoded.defined() || encoded.shape() != x.shape())
      throw Error("the backbone '{}' turns {} into {}, but must keep the shape", config_.module,
                  x.shape().str(), encoded.shape().str());
    return encoded;
  }

  Tensor row_vectors(const Tensor& encoded, const datasets::Batch& /*batch*/) const override {
    return encoded;
  }

  Tensor text_vectors(const Tensor& encoded, const datasets::Batch& batch) const override {
    return mean_of_windows(pool(encoded, batch.lengths, Pooling::max), batch);
  }

  Explanation attention_maps(const datasets::Batch& batch) const override {
    Explanation result;
    if (positions_) result.positions = positions_->weight.clone();
    if (!encoder_.weights) return result;
    for (const auto& layer :
         encoder_.weights(add_context(embed_tokens(batch), batch.lengths), batch.lengths)) {
      if (layer.empty())
        throw Error("the backbone '{}' gives no attention weights for the text", config_.module);
      result.attention.push_back(layer.front());
    }
    return result;
  }

 private:
  struct WordVectors {
    nn::Embedding table;  // frozen, so that words which training never saw stay comparable
    nn::Linear projection;
  };

  Initializer initial_values() const { return init::normal(config_.embedding_deviation); }

  /// A token's embedding is the sum of its word's row, its features' rows and its projected word vector.
  Tensor embed_tokens(const datasets::Batch& batch) const {
    Tensor features = hashed_(batch.features, batch.bags);
    if (hints_.weight.defined()) {
      std::vector<Id> hints(batch.ids.size());
      for (Index row = 0; Id & hint : hints) hint = hint_at(batch, row++);
      features = features + hints_(std::move(hints));
    }
    if (segments_)
      features = features + (*segments_)(batch.segments.size() > 0 ? batch.segments
                                                                   : Ids(std::vector<Id>(batch.ids.size())));
    if (!vectors_) return features + words_(batch.ids);

    std::vector<Id> learned(batch.ids.begin(), batch.ids.end());
    for (Id& id : learned) {
      if (id >= config_.learned_words) id = 0;  // the unknown word
    }
    return vectors_->projection(vectors_->table(batch.ids), {.residual = features + words_(learned)});
  }

  Tensor add_context(const Tensor& tokens, const Lengths& lengths) const {
    Tensor x = neighbours_ ? (*neighbours_)(tokens, lengths) : tokens;
    if (positions_) x = (*positions_)(x, lengths);
    if (config_.positions == Positions::sinusoidal)
      x = nn::SinusoidalPositions{.scale = config_.sinusoid_scale}(x, lengths);
    for (const auto& [norm, lstm] : recurrent_) x = x + dropout(lstm(norm(x), lengths), dropout_);
    return x;
  }

  ScratchConfig config_;
  float dropout_ = 0.1F;
  nn::Embedding words_;
  nn::Embedding hashed_;
  nn::Embedding hints_;
  std::optional<nn::Embedding> segments_;
  std::optional<WordVectors> vectors_;
  std::optional<nn::Neighbours> neighbours_;
  std::optional<nn::LearnedPositions> positions_;
  std::vector<std::pair<nn::LayerNorm, nn::Lstm>> recurrent_;

  ErasedModule encoder_;

  Tensor character_marker_;  // [width], added to each character so that the encoder can tell it from a word
};

}  // namespace

void register_backbone(const std::string& name,
                       const std::function<ErasedModule(const Scope&, const nn::EncoderOptions&)>& make) {
  registered_backbones().add(name, make);
}

std::unique_ptr<const Backbone> make_scratch_backbone(const Archive& description, Parameters& parameters,
                                                      Level level) {
  return std::make_unique<ScratchBackbone>(description, parameters, level);
}

}  // namespace heed::tasks::detail
