#include <heed/autograd/tape.hpp>
#include <heed/tasks/detail/model.hpp>
#include <heed/tasks/detail/translator/model.hpp>
#include <heed/tasks/translator.hpp>

namespace heed::tasks {

Translator::Translator(const std::string& path) : Translator(read_archive(path)) {}

Translator::Translator(const Archive& checkpoint)
    : model_(detail::load_model<detail::TranslatorModel>(checkpoint)) {}

Translator Translator::train(std::span<const datasets::TextPair> examples,
                             std::span<const datasets::TextPair> dev, const TrainOptions& options) {
  return Translator(detail::train_translator(examples, dev, options));
}

Translation Translator::translate(std::string_view text, const TranslateOptions& options) const {
  const std::string copy(text);
  return translate_all({&copy, 1}, options).front();
}

std::vector<Translation> Translator::translate_all(std::span<const std::string> texts,
                                                   const TranslateOptions& options) const {
  const NoTape predicting;
  return model_->translate(texts, options);
}

TranslationEvaluation Translator::evaluate(std::span<const datasets::TextPair> examples,
                                           const TranslateOptions& options) const {
  const NoTape predicting;
  return model_->evaluate(examples, options);
}

Alignment Translator::explain(std::string_view text, const TranslateOptions& options) const {
  const NoTape predicting;
  return model_->explain(text, options);
}

const std::optional<TranslationEvaluation>& Translator::dev_scores() const {
  return model_->dev_scores;
}

const History& Translator::history() const {
  return model_->history;
}

}  // namespace heed::tasks
