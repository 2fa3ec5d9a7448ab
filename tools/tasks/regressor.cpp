#include <heed/tasks/detail/regressor/model.hpp>
#include <heed/tasks/detail/texts/reasons.hpp>
#include <heed/tasks/detail/texts/training_texts.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/regressor.hpp>

namespace heed::tasks {

Regressor::Regressor(const std::string& path) : Regressor(read_model(path)) {}

Regressor::Regressor(const Archive& checkpoint)
    : model_(detail::load_model<detail::RegressorModel>(checkpoint)) {}

Regressor Regressor::train(detail::Examples examples, detail::Examples dev, const TrainOptions& options) {
  return Regressor(detail::train_regressor(examples, dev, options));
}

double Regressor::predict(std::string_view text, std::string_view pair, Input input) const {
  return model_->head.value(model_->logits_of({text, pair}, input).front());
}

std::vector<double> Regressor::predict_all(std::span<const std::string> texts,
                                           std::span<const std::string> pairs, Input input) const {
  return model_->predict(detail::views_of(texts, pairs), input);
}

RegressionEvaluation Regressor::evaluate(detail::Examples examples, Input input) const {
  return model_->evaluate(examples, input);
}

Explanation Regressor::explain(std::string_view text, Input input) const {
  const detail::TextView texts = model_->texts_in(text);
  Explanation result = model_->attention_maps(texts, input);
  result.task = detail::regressor_task;
  result.predictions = {{fmt::format("{:.6g}", predict(texts.text, texts.pair, input)), 1}};
  return result;
}

std::vector<Reason> Regressor::reasons(std::string_view text, std::string_view pair, Input input) const {
  const auto value = [&](std::span<const float> logits) { return model_->head.value(logits[0]); };
  return detail::find_reasons(*model_, {text, pair}, input, {{"", value}});
}

const std::optional<RegressionEvaluation>& Regressor::dev_scores() const {
  return model_->dev_scores;
}

const History& Regressor::history() const {
  return model_->history;
}

}  // namespace heed::tasks
