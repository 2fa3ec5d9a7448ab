#include <heed/tasks/detail/files/answers.hpp>
#include <heed/tasks/detail/files/supervised_task.hpp>
#include <heed/tasks/detail/translator/model.hpp>

namespace heed::tasks::detail {
namespace {

TranslateOptions search_of(const Request& request) {
  const TranslateOptions defaults;
  return {
      .beam = static_cast<int>(flag_of(request, "--beam").value_or(defaults.beam)),
      .length_penalty =
          static_cast<float>(flag_of(request, "--length-penalty").value_or(defaults.length_penalty)),
      .length_limit = static_cast<int>(flag_of(request, "--length-limit").value_or(defaults.length_limit))};
}

Json translation_as_json(const Translation& translation) {
  return {{"text", translation.text}};
}

class TranslatorTask final : public SupervisedTask<Translator, datasets::Dataset<datasets::TextPair>> {
 public:
  TranslatorTask() {
    name = translator_name;
    example = "--train train.en --train-target train.de --out en-de.h5";
    const char* const searching = "train eval predict attention";
    const TranslateOptions search;
    flags = format_flags() + answer_column_flags() + shared_flags("--subwords --positions") +
            std::vector<TaskFlag>{
                {"--beam", searching,
                 fmt::format("Translations to pursue at once; 1 is greedy (default: {})", search.beam), "N",
                 1, 1000},
                {"--length-penalty", searching,
                 fmt::format("Higher favours longer translations (default: {})", search.length_penalty), "X",
                 0, 10},
                {"--length-limit", searching,
                 "The most subwords of a translation (default: scaled to its source)", "N", 1, 65'536}};
  }

  void read(const Request& request) const override {
    for (const auto& [source, target] : announced(request))
      write(request, json_line({{"source", source}, {"target", target}}));
  }

  void predict(Archive checkpoint, Request request) const override {
    read_as_in_training(request.reading, checkpoint);
    const Translator translator(std::exchange(checkpoint, {}));
    Index cut_short = 0;
    Index in_parts = 0;
    Answers answers(request);
    answers.stream({"predicted_text"}, [&](const Records& records) {
      const auto translations = translator.translate_all(texts_of(records), search_of(request));
      std::string lines;
      for (std::size_t i = 0; i < records.size(); ++i) {
        const Translation& translation = translations[i];
        cut_short += translation.cut_short ? 1 : 0;
        in_parts += translation.parts > 1 ? 1 : 0;
        lines += request.json ? json_line(translation_as_json(translation))
                              : answers.with_fields(records[i], {{"predicted_text", translation.text}});
      }
      return lines;
    });
    if (in_parts > 0)
      note(request, fmt::format("texts too long for the model, and translated in parts: {}", in_parts));
    if (cut_short > 0) warn(request, about_length_limit(cut_short));
  }

  Explanation explain(Archive checkpoint, std::string_view text, const Request& request) const override {
    return Translator(std::exchange(checkpoint, {})).explain(text, search_of(request));
  }

 private:
  datasets::Dataset<datasets::TextPair> read_files(const Request::Files& files,
                                                   const datasets::ReadOptions& options,
                                                   const Names& /*labels*/) const override {
    return files.answers.empty() ? datasets::read_pairs(files.file, options)
                                 : datasets::read_aligned(files.file, files.answers, options);
  }

  Report score(const Translator& model, const Examples& pairs, const Request& request) const override {
    return model.evaluate(pairs, search_of(request));
  }

  Predictor predictor(const Archive& checkpoint, const Request& request) const override {
    return predictor_of(
        checkpoint, false,
        [search = search_of(request), model = Translator(checkpoint)](const Records& records) {
          return json_lines(model.translate_all(texts_of(records), search), translation_as_json);
        });
  }
};

}  // namespace

const BuiltInTask& translator_task() {
  static const TranslatorTask task;
  return task;
}

}  // namespace heed::tasks::detail
