#include <cmath>
#include <heed/tasks/detail/masked_lm/batches.hpp>
#include <heed/tasks/detail/masked_lm/model.hpp>
#include <heed/tasks/detail/prediction/interval.hpp>

namespace heed::tasks::detail {

MaskedModel::MaskedModel(const Archive& description, const ParametersOptions& options)
    : TaskModel(description, options),
      config(BertConfig::read(of_task(description, masked_lm_name))),
      bert(parameters.root() / "bert", config.options),
      head(parameters.root() / "masked_lm", bert) {
  if (bert.is_decoder())
    throw Error("a {} is a decoder, which cannot fill gaps; train a language-model from it",
                config.options.family);
  if (config.pieces.mask_id() == no_label) throw Error("its tokeniser has no mask_token");
  config.window = static_cast<int>(config.options.max_length);  // a shorter one was only for training
}

void MaskedModel::load_weights(const Archive& checkpoint) {
  LoadOptions options{.only = {"bert"}};
  if (checkpoint.contains("parameters/masked_lm")) options.only.emplace_back("masked_lm");
  load(checkpoint, parameters, options);
}

Tensor MaskedModel::logits(const Ids& ids, const Lengths& lengths, const Ids& positions) const {
  return head(gather(bert(ids, lengths), 0, positions));
}

Report MaskedModel::evaluate(const PieceSpool& text, const OnProgress& progress) const {
  const MaskedBatches batches(text, config.pieces, {});
  Index count = 0;
  double right = 0;
  double total_loss = 0;
  for (Index i = 0; i < batches.count(0); ++i) {
    const MaskedBatch batch = batches.batch(0, i);
    const Tensor scores = logits(batch.ids, batch.lengths, batch.positions);
    const Ids guesses = argmax(scores);
    for (Index j = 0; j < guesses.size(); ++j) right += guesses[j] == batch.answers[j] ? 1 : 0;
    total_loss += cross_entropy(scores, batch.answers).item() * static_cast<double>(guesses.size());
    count += guesses.size();
    progress(batch.tokens());
  }
  const double accuracy = right / static_cast<double>(count);
  const double loss = total_loss / static_cast<double>(count);

  ReportData report{.count = count,
                    .items = "masked pieces",
                    .headline = fmt::format("accuracy {}, perplexity {:.2f} ({} masked pieces)",
                                            percent(accuracy), std::exp(loss), count),
                    .main = {.name = "accuracy", .value = accuracy, .items = count}};
  report.add("accuracy", {"accuracy", accuracy, fmt::format("of {} masked pieces", count), nullptr,
                          wilson_interval(accuracy, count)});
  report.add("loss", {"loss", loss, "", "{:.3f}"});
  report.add("perplexity", {"perplexity", std::exp(loss), "", "{:.2f}"});
  report.json["count"] = count;
  return reported(std::move(report), "masked language model");
}

}  // namespace heed::tasks::detail
