#include <cmath>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/tokenizers/word_pieces.hpp>

namespace heed::tasks::detail {
namespace {

class PretrainedBackbone final : public Backbone {
 public:
  PretrainedBackbone(const Archive& description, Parameters& parameters, Level level)
      : config_(BertConfig::read(description)),
        own_(restored<PretrainedConfig>(description)),
        bert_(parameters.root() / "bert", config_.options),
        hints_(table_of_hints(own_.hints, parameters.root(), config_.options.width)) {
    std::optional<datasets::Tokenizer> rules;
    if (description.contains("vocabulary/tokenizer")) rules = word_rules_in(description);
    tokenizer_ = std::make_unique<WordPieces>(config_.pieces, rules, own_.word_piece);
    width_ = config_.options.width;
    window_ = config_.window - config_.special_tokens();
    pair_window_ = config_.window - std::ssize(config_.pieces.with_marks({}, {}).ids);
    pools_ = level == Level::texts;

    if (!pools_) own_.pooling.clear();
    if (std::ranges::count(std::array{"", "mean", "cls", "max", "mean_sqrt_len_tokens", "lasttoken"},
                           own_.pooling) == 0)
      throw Error("this release does not know the pooling '{}'", heed::detail::shown(own_.pooling));
    if (pools_ ? own_.pooling.empty() : config_.family().pooler_reads_tokens)
      pooler_.emplace(parameters.root() / "pooler", bert_);
    if (own_.frozen_layers >= 0) bert_.freeze_lower(parameters, own_.frozen_layers);
  }

  bool allows_head_bias() const override { return !pooler_ || config_.family().text_head_has_bias; }

  Embedded embed(const datasets::Batch& batch, Unit /*unit*/) const override {
    std::vector<Id> ids;
    std::vector<Id> segments;
    std::vector<Id> hints;
    std::vector<Index> lengths;
    for (Index i = 0; i < batch.lengths.size(); ++i) {
      const datasets::MarkedPieces marked = with_special_tokens(batch, i);
      ids.insert(ids.end(), marked.ids.begin(), marked.ids.end());
      segments.insert(segments.end(), marked.segments.begin(), marked.segments.end());
      lengths.push_back(std::ssize(marked.ids));
      if (!hints_.weight.defined()) continue;
      hints.resize(hints.size() + config_.special_tokens_before());
      for (Index row = batch.lengths.start(i); row < batch.lengths.start(i + 1); ++row)
        hints.push_back(hint_at(batch, row));
      hints.resize(ids.size());
    }
    if (config_.options.segments < 2) segments.clear();
    const Tensor rows = bert_.embed(std::move(ids), lengths, std::move(segments));
    return {hints_.weight.defined() ? rows + hints_(std::move(hints)) : rows, lengths};
  }

  Tensor encode(const Embedded& embedded) const override {
    const auto& [rows, lengths] = embedded;
    nn::detail::BlockPass pass = bert_.pass();
    const std::string& name = own_.pooling.empty() ? config_.options.text_pooling : own_.pooling;
    pass.first_rows = pools_ && (name.empty() || name == "cls");
    Tensor encoded = bert_.encoder(rows, lengths, pass);
    if (pass.first_rows || !pools_) return encoded;
    Tensor pooled = pool(encoded, lengths,
                         name == "max"                           ? Pooling::max
                         : name == "last" || name == "lasttoken" ? Pooling::last
                                                                 : Pooling::mean);
    if (name != "mean_sqrt_len_tokens") return pooled;
    return pooled * sqrt(pool(Tensor::full({lengths.total(), 1}, 1), lengths, Pooling::sum));
  }

  Tensor row_vectors(const Tensor& encoded, const datasets::Batch& batch) const override {
    if (pools_) throw Error("a BERT that reads whole texts has no vectors for their words");
    const Index special = config_.special_tokens();
    const Index before = config_.special_tokens_before();
    std::vector<Id> rows;
    for (Index i = 0; i < batch.lengths.size(); ++i) {
      for (Index row = batch.lengths.start(i); row < batch.lengths.start(i + 1); ++row) {
        rows.push_back(static_cast<Id>(row + (special * i) + before));
      }
    }
    return dropout(through_pooler(gather(encoded, 0, std::move(rows))), config_.options.dropout);
  }

  Tensor text_vectors(const Tensor& encoded, const datasets::Batch& batch) const override {
    const Tensor windows = through_pooler(encoded);
    if (own_.unit_length) return mean_of_windows(normalize(windows), batch);
    return dropout(mean_of_windows(windows, batch), config_.options.dropout);
  }

  void freeze_lowest(float share, Parameters& parameters) const override {
    const auto layers = static_cast<int>(std::lround(share * static_cast<float>(config_.options.layers)));
    if (layers > 0) bert_.freeze_lower(parameters, layers);
  }

  Explanation attention_maps(const datasets::Batch& batch) const override {
    return detail::attention_maps(bert_, config_.pieces, with_special_tokens(batch, 0));
  }

 private:
  Tensor through_pooler(const Tensor& rows) const { return pooler_ ? (*pooler_)(rows) : rows; }

  datasets::MarkedPieces with_special_tokens(const datasets::Batch& batch, Index sequence) const {
    const Index start = batch.lengths.start(sequence);
    const auto own = std::span(batch.ids.begin() + start, batch.lengths[sequence]);
    std::size_t first = batch.segments.size() == 0 ? own.size() : 0;  // how many are of the first text
    while (first < own.size() && batch.segments[start + static_cast<Index>(first)] % 2 == 0) ++first;
    return first == own.size() ? config_.pieces.with_marks(own)
                               : config_.pieces.with_marks(own.first(first), own.subspan(first));
  }

  BertConfig config_;
  PretrainedConfig own_;
  nn::Bert bert_;
  nn::Embedding hints_;

  std::optional<nn::detail::BertPooler> pooler_;
};

}  // namespace

Explanation attention_maps(const nn::Bert& bert, const datasets::PretrainedTokenizer& pieces,
                           const datasets::MarkedPieces& text) {
  const std::vector<Id>& ids = text.ids;
  Explanation explanation;
  for (const Id id : ids) explanation.pieces.push_back(legible(pieces, id));
  explanation.tokens = explanation.pieces;

  const Lengths lengths{std::ssize(ids)};
  const Tensor rows = bert.embed(ids, lengths, bert.options.segments < 2 ? Ids() : Ids(text.segments));
  for (const nn::AttentionWeights& layer : bert.encoder.weights(rows, lengths, bert.pass())) {
    explanation.attention.push_back(layer.front());
  }
  if (!bert.positions.weight.defined()) return explanation;
  explanation.positions =
      slice(bert.positions.weight, 0, bert.options.padding_id + 1, bert.positions.weight.shape()[0]);
  return explanation;
}

std::unique_ptr<const Backbone> make_pretrained_backbone(const Archive& description, Parameters& parameters,
                                                         Level level) {
  return std::make_unique<PretrainedBackbone>(description, parameters, level);
}

}  // namespace heed::tasks::detail
