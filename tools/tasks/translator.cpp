#include <heed/autograd/tape.hpp>
#include <heed/tasks/detail/translator/model.hpp>
#include <heed/tasks/translator.hpp>

namespace heed::tasks {

using detail::TranslatorModel;

Translator::Translator(const std::string& path) : Translator(read_archive(path)) {}

Translator::Translator(const Archive& checkpoint) : Model(detail::load_model<TranslatorModel>(checkpoint)) {}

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
  return as<TranslatorModel>().translate(texts, options);
}

Report Translator::evaluate(std::span<const datasets::TextPair> examples,
                            const TranslateOptions& options) const {
  const NoTape predicting;
  return as<TranslatorModel>().evaluate(examples, options);
}

Explanation Translator::explain(std::string_view text, const TranslateOptions& options) const {
  const NoTape predicting;
  return as<TranslatorModel>().explain(text, options);
}

}  // namespace heed::tasks
