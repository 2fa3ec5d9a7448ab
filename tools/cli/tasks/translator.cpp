#include <heed/tasks/translator.hpp>

#include "answers.hpp"
#include "supervised.hpp"

namespace heed::cli {
namespace {

struct TranslatorKind {
  using Model = tasks::Translator;
  static constexpr auto train = Model::train;

  static auto read(const DataFiles& files, const datasets::ReadOptions& options, const Names& /*labels*/) {
    if (files.target.empty()) return datasets::read_pairs(files.file, options);
    return datasets::read_aligned(files.file, files.target, options);
  }

  static auto evaluate(const Request& request, const Model& model,
                       std::span<const datasets::TextPair> pairs) {
    return model.evaluate(pairs, request.search);
  }
};

void predict_translations(const Request& request, Archive checkpoint) {
  const tasks::Translator translator(std::exchange(checkpoint, {}));
  Index cut_short = 0;
  Index in_parts = 0;
  Answers answers(request);
  answers.stream({"predicted_text"}, [&](const Records& records) {
    const auto translations = translator.translate_all(texts_of(records), request.search);
    std::string lines;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const tasks::Translation& translation = translations[i];
      cut_short += translation.cut_short ? 1 : 0;
      in_parts += translation.parts > 1 ? 1 : 0;
      lines += request.json ? json_line(answer_as_json(translation))
                            : answers.with_fields(records[i], {{"predicted_text", translation.text}});
    }
    return lines;
  });
  if (in_parts > 0) note(fmt::format("texts too long for the model, and translated in parts: {}", in_parts));
  warn_of_length_limit(cut_short);
}

std::string explain_translation(const Request& request, Archive checkpoint) {
  const tasks::Translator translator(std::exchange(checkpoint, {}));
  return alignment_page(request.model, request.text, translator.explain(request.text, request.search));
}

void print_pairs(const Request& request) {
  const auto data = TranslatorKind::read(request.data, request.reading.options(), {});
  announce(data.summary);
  for (const auto& [source, target] : data.examples)
    print(json_line({{"source", source}, {"target", target}}));
}

}  // namespace

Task translator_task() {
  return {.train = train_on_examples<TranslatorKind>,
          .eval = eval_on_examples<TranslatorKind>,
          .predict = predict_translations,
          .attention = explain_translation,
          .data = print_pairs};
}

}  // namespace heed::cli
