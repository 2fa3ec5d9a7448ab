#include <cmath>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/language_model/model.hpp>
#include <numbers>

namespace heed::tasks::detail {

BertConfig decoder_in(const Archive& checkpoint) {
  if (!holds_bert(checkpoint)) refuse_task(checkpoint, "decoder");
  BertConfig config = BertConfig::read(checkpoint);
  naming_source(checkpoint, [&] { nn::detail::require_decoder(config.options); });
  config.window = scoring_window(config.options);
  return config;
}

CausalModel::CausalModel(const Archive& description, const ParametersOptions& options)
    : TaskModel(description, options),
      config(decoder_in(of_task(description, language_model_name))),
      network(parameters.root(), config.options) {}

void CausalModel::load_weights(const Archive& checkpoint) {
  LoadOptions options{.only = {"bert"}};
  if (!config.options.tied && !checkpoint.contains("parameters/lm_head"))
    throw Error("{}: it has lost the layer that predicts tokens; start from its language model",
                checkpoint.source());
  if (!config.options.tied) options.only.emplace_back("lm_head");
  load(checkpoint, parameters, options);
}

std::vector<Id> CausalModel::prompt_ids(std::string_view text) const {
  std::vector<Id> own = config.pieces.encode(within_limits(text));
  const Index before = config.special_tokens_before();
  if (own.empty() && before == 0) own = config.pieces.encode("\n");
  std::vector<Id> ids = config.pieces.with_marks(own).ids;
  ids.resize(before + own.size());  // a closing token would end the text
  return ids;
}

Report CausalModel::evaluate(const PieceSpool& passages, const OnProgress& progress) const {
  constexpr Index rows_at_once = 256;  // their logits take far more memory than the rest
  const PassageBatches batches(passages, {});
  std::vector<Index> counts(config.pieces.size());
  double total_loss = 0;
  for (Index i = 0; i < batches.count(0); ++i) {
    const PassageBatch batch = batches.batch(0, i);
    const Tensor hidden = network.body(batch.ids, batch.lengths);
    for (Index first = 0; first < batch.tokens(); first += rows_at_once) {
      const Index end = std::min(first + rows_at_once, batch.tokens());
      const Ids next = std::vector(batch.next.begin() + first, batch.next.begin() + end);
      total_loss += cross_entropy(network.output(slice(hidden, 0, first, end)), next).item() *
                    static_cast<double>(next.size());
    }
    for (const Id id : batch.next) ++counts[id];
    progress(batch.tokens());
  }
  check_finite(total_loss);
  Index count = 0;
  Index bytes = 0;
  for (Id id = 0; id < config.pieces.size(); ++id) {
    count += counts[id];
    if (counts[id] > 0 && !config.pieces.is_special(id))
      bytes += counts[id] * std::ssize(config.pieces.text_of(id));
  }
  const double loss = total_loss / static_cast<double>(count);
  const double bits_per_byte =
      total_loss / std::numbers::ln2 / static_cast<double>(std::max<Index>(bytes, 1));

  ReportData report{.count = count,
                    .items = "tokens",
                    .headline = fmt::format("perplexity {:.2f}, {:.3f} bits a byte ({} tokens)",
                                            std::exp(loss), bits_per_byte, count),
                    .main = {.name = "perplexity", .value = std::exp(loss), .items = count}};
  report.add("perplexity", {"perplexity", std::exp(loss), fmt::format("of {} tokens", count), "{:.2f}"});
  report.add("loss", {"loss", loss, "", "{:.3f}"});
  report.add("bits_per_byte", {"bits a byte", bits_per_byte, "comparable between vocabularies", "{:.3f}"});
  report.json["count"] = count;
  return reported(std::move(report), "language model");
}

Explanation CausalModel::explain(std::string_view text, Input /*input*/) const {
  if (config.pieces.encode(within_limits(text)).empty()) throw Error("explain: the text has no tokens");
  std::vector<Id> ids = prompt_ids(text);
  const Index all = std::ssize(ids);
  ids.resize(std::min({all, config.options.max_length, most_tokens_shown}));
  Explanation explanation = attention_maps(network.body, config.pieces, {ids, {}});
  explanation.per_token = true;
  explanation.details.cut = all - std::ssize(ids);
  const Tensor chances = softmax(slice(network(ids, {std::ssize(ids)}), 1, 0, config.pieces.size()));
  const TopK best = topk(chances, 1);
  for (Index i = 0; i < best.positions.size(); ++i)
    explanation.predictions.push_back({legible(config.pieces, best.positions[i]), best.values.at({i, 0})});
  return explanation;
}

}  // namespace heed::tasks::detail
