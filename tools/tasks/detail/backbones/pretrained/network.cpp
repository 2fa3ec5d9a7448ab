#include <algorithm>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/tokenizers/pieces.hpp>

namespace heed::tasks::detail {
namespace {

std::optional<datasets::Tokenizer> word_rules_in(const Archive& description) {
  if (!description.contains("vocabulary/tokenizer")) return std::nullopt;
  return datasets::Tokenizer(description.texts("vocabulary/tokenizer"));
}

/// Those of a batch's sequences, once each stands between [CLS] and [SEP].
Lengths framed_lengths(const datasets::Batch& batch) {
  std::vector<Index> lengths(batch.lengths.size());
  for (Index i = 0; i < batch.lengths.size(); ++i) lengths[i] = batch.lengths[i] + 2;
  return lengths;
}

class PretrainedBackbone final : public Backbone {
 public:
  PretrainedBackbone(const Archive& description, Parameters& parameters, Level level)
      : config_(BertConfig::read(description)),
        tokenizer_(config_.pieces, word_rules_in(description)),
        bert_(parameters.root() / "bert", config_.options) {
    if (level == Level::texts) pooler_.emplace(parameters.root() / "pooler", bert_);
    if (description.contains("config/frozen_layers")) {
      int layers = 0;
      restore({{"frozen_layers", &layers}}, description);
      bert_.freeze_lower(parameters, layers);
    }
  }

  const WordTokenizer& tokenizer() const override { return tokenizer_; }
  Index window() const override { return config_.window - 2; }
  Index width() const override { return config_.options.width; }

  Embedded embed(const datasets::Batch& batch, Unit /*unit*/) const override {
    std::vector<Id> ids;
    for (Index i = 0; i < batch.lengths.size(); ++i) {
      const auto own = std::span(batch.ids.begin() + batch.lengths.start(i), batch.lengths[i]);
      std::ranges::copy(framed(own, config_.pieces), std::back_inserter(ids));
    }
    const Lengths lengths = framed_lengths(batch);
    return {bert_.embed(std::move(ids), lengths), lengths};
  }

  Tensor encode(const Embedded& embedded) const override {
    if (!pooler_) return bert_.encoder(embedded.rows, embedded.lengths);
    return bert_.encoder.first_rows(embedded.rows, embedded.lengths);
  }

  Tensor row_vectors(const Tensor& encoded, const datasets::Batch& batch) const override {
    if (pooler_) throw Error("a BERT that classifies texts has no vectors for their words");
    std::vector<Id> rows;
    for (Index i = 0; i < batch.lengths.size(); ++i) {
      for (Index row = batch.lengths.start(i); row < batch.lengths.start(i + 1); ++row) {
        rows.push_back(static_cast<Id>(row + (2 * i) + 1));  // past the marks before it
      }
    }
    return dropout(gather(encoded, 0, std::move(rows)), config_.options.dropout);
  }

  Tensor text_vectors(const Tensor& encoded, const datasets::Batch& batch) const override {
    return dropout(mean_of_windows((*pooler_)(encoded, std::vector<Index>(batch.lengths.size(), 1)), batch),
                   config_.options.dropout);
  }

  Explanation attention_maps(const datasets::Batch& batch) const override {
    return detail::attention_maps(bert_, config_.pieces, {batch.ids.begin(), batch.ids.end()});
  }

 private:
  BertConfig config_;
  WordPieces tokenizer_;
  nn::Bert bert_;
  std::optional<nn::BertPooler> pooler_;
};

}  // namespace

std::unique_ptr<const Backbone> make_pretrained_backbone(const Archive& description, Parameters& parameters,
                                                         Level level) {
  return std::make_unique<PretrainedBackbone>(description, parameters, level);
}

}  // namespace heed::tasks::detail
