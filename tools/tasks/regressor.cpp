#include <heed/tasks/detail/regressor/model.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/regressor.hpp>

namespace heed::tasks {

using detail::RegressorModel;

Regressor::Regressor(const std::string& path) : Regressor(read_model(path)) {}

Regressor::Regressor(const Archive& checkpoint) : Model(detail::load_model<RegressorModel>(checkpoint)) {}

Regressor Regressor::train(detail::Examples examples, detail::Examples dev, const TrainOptions& options) {
  return Regressor(detail::train_regressor(examples, dev, options));
}

double Regressor::predict(std::string_view text, std::string_view pair, Input input) const {
  return as<RegressorModel>().head.value(as<RegressorModel>().logits_of({text, pair}, input).front());
}

std::vector<double> Regressor::predict_all(std::span<const std::string> texts,
                                           std::span<const std::string> pairs, Input input) const {
  return as<RegressorModel>().predict(detail::views_of(texts, pairs), input);
}

Report Regressor::evaluate(detail::Examples examples, Input input) const {
  return as<RegressorModel>().evaluate(examples, input);
}

std::vector<WordWeight> Regressor::reasons(std::string_view text, std::string_view pair, Input input) const {
  const auto& model = as<RegressorModel>();
  const auto value = [&](std::span<const float> logits) { return model.head.value(logits[0]); };
  return detail::word_weights(model, {text, pair}, input, {{"", value}});
}

}  // namespace heed::tasks
