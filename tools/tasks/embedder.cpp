#include <algorithm>
#include <heed/tasks/detail/backbone_model.hpp>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/folders/sentence_folder.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/prediction/windows.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/embedder.hpp>
#include <heed/tasks/model_files.hpp>
#include <numeric>

namespace heed::tasks {

/// A backbone with no head.
class detail::EmbedderModel : public BackboneModel {
 public:
  EmbedderModel(const Archive& checkpoint, const ParametersOptions& options)
      : BackboneModel(with_pooling(checkpoint), options, Level::texts),
        settings(SentenceSettings::of(checkpoint)) {}

  void load_weights(const Archive& checkpoint) {
    LoadOptions own;
    for (const Parameter& parameter : parameters.all()) own.only.push_back(parameter.path());
    load(checkpoint, parameters, own);
  }

  /// The text as sentence-transformers hands it to the tokeniser.
  std::string prepared(const std::string& text) const {
    if (settings.max_length == 0) return text;
    static const datasets::Tokenizer lower = datasets::Tokenizer().lower_cased();

    std::string whole(datasets::files::trim(settings.prompt + text));
    return settings.lower_case ? lower.form(whole) : whole;
  }

  Explanation explain(std::string_view text, Input input) const override {
    return attention_maps(*backbone, backbone->tokenizer().split(within_limits(text), input));
  }

  SentenceSettings settings;

 private:
  static Archive with_pooling(Archive checkpoint) {
    if (!has_backbone(checkpoint)) refuse_task(checkpoint, "model with embeddings");
    const SentenceSettings declared = SentenceSettings::of(checkpoint);
    if (!declared.unsupported.empty())
      throw Error("Heed cannot give its embeddings: {}", declared.unsupported);
    if (!holds_bert(checkpoint)) return checkpoint;
    auto config = restored<PretrainedConfig>(checkpoint);
    if (config.pooling.empty()) config.pooling = declared.pooling;
    store(config.fields(), checkpoint);
    int window = static_cast<int>(std::min(declared.max_length, nn::bert_options(checkpoint).max_length));
    if (window > 0) store(BertConfig::fields_of(window), checkpoint);
    return checkpoint;
  }
};

Embedder::Embedder(const std::string& path) : Embedder(read_model(path)) {}

Embedder::Embedder(const Archive& checkpoint)
    : model_(detail::load_model<detail::EmbedderModel>(checkpoint)) {}

Tensor Embedder::embed(std::string_view text, Input input) const {
  const std::string copy(text);
  const Tensor row = embed_all({&copy, 1}, input).vectors;
  return reshape(row, {row.size()});
}

Embeddings Embedder::embed_all(std::span<const std::string> texts, Input input) const {
  const detail::Backbone& backbone = *model_->backbone;
  const detail::SentenceSettings& settings = model_->settings;
  const Index width = settings.width > 0 ? std::min(settings.width, backbone.width()) : backbone.width();
  Embeddings result{Tensor::empty({std::ssize(texts), width})};
  float* next = result.vectors.mutable_data();
  const auto forward = [&](const datasets::Batch& batch) { return model_->text_vectors(batch); };
  const auto keep = [&](std::size_t /*text*/, std::span<float> vector) {
    const double squares = std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0);
    detail::check_finite(squares);
    const double scale = settings.normalizes ? 1 / std::max(std::sqrt(squares), 1e-12) : 1;
    for (const float value : vector.first(width)) *next++ = static_cast<float>(value * scale);
  };
  const auto encode = [&](const std::string& text) {
    return backbone.tokenizer().tokens(model_->prepared(text), input);
  };
  detail::encode_in_chunks(texts, encode, [&](std::vector<detail::Encoding>& chunk) {
    for (detail::Encoding& text : chunk) {
      if (settings.max_length == 0 || std::ssize(text.ids) <= backbone.window()) continue;
      if (settings.cuts_start) text.ids.erase(text.ids.begin(), text.ids.end() - backbone.window());
      text.ids.resize(backbone.window());
      ++result.cut;
    }
    detail::predict_texts(backbone, chunk, forward, keep);
  });
  return result;
}

}  // namespace heed::tasks
