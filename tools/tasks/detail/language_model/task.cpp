#include <heed/tasks/detail/files/answers.hpp>
#include <heed/tasks/detail/files/supervised_task.hpp>
#include <heed/tasks/detail/language_model/model.hpp>
#include <heed/tasks/detail/plain_text/text_files.hpp>
#include <heed/tasks/detail/task_list.hpp>
#include <heed/tasks/language_model.hpp>

namespace heed::tasks::detail {
namespace {

nn::GenerationOptions generation_of(const Request& request) {
  const auto top_k = flag_of(request, "--top-k");
  const auto top_p = flag_of(request, "--top-p");
  if (top_p == 0) throw UsageError("--top-p must be above 0");
  const nn::GenerationOptions defaults;
  return {.max_tokens = static_cast<Index>(flag_of(request, "--max-tokens").value_or(defaults.max_tokens)),
          .sampling = {.temperature = static_cast<float>(
                           flag_of(request, "--temperature").value_or(top_k || top_p ? 1 : 0)),
                       .top_k = static_cast<Index>(top_k.value_or(0)),
                       .top_p = static_cast<float>(top_p.value_or(1))},
          .seed = static_cast<std::uint64_t>(flag_of(request, "--seed").value_or(defaults.seed))};
}

Json continuation_as_json(const Continuation& continuation) {
  return {{"text", continuation.text}};
}

/// A blank record gets no text, as with every task.
std::vector<Continuation> continue_records(const LanguageModel& model, const Records& records,
                                           nn::GenerationOptions& options) {
  Names prompts = texts_of(records);
  std::erase(prompts, "");
  std::vector<Continuation> generated = model.generate_all(prompts, options);
  options.first_prompt += std::ssize(prompts);
  std::vector<Continuation> all(records.size());
  for (std::size_t i = 0, next = 0; i < records.size(); ++i) {
    if (!records[i].text.empty()) all[i] = std::move(generated[next++]);
  }
  return all;
}

class LanguageModelTask final : public BuiltInTask {
 public:
  LanguageModelTask() {
    name = language_model_name;
    example = "--train plays.txt --out plays.h5";
    flags = format_flags("predict") + shared_flags("--subwords --frozen-layers") +
            std::vector<TaskFlag>{
                {"--max-tokens", "predict",
                 fmt::format("The most tokens to write (default: {})", nn::GenerationOptions().max_tokens),
                 "N", 1, 1e6},
                {"--temperature", "predict",
                 "Draw tokens; higher is bolder (default: 0, always the likeliest)", "X", 0, 100},
                {"--top-k", "predict", "Draw from the N likeliest tokens", "N", 1},
                {"--top-p", "predict", "Draw from the likeliest tokens that have this probability together",
                 "X", 0, 1},
                {"--seed", "predict", "Fixes the draws (default: 1)", "N", 0, 2'147'483'647}};
  }

  void read(const Request& request) const override { write_text_as_json(request); }

  Training train(const Request& request) const override {
    survey_texts(request, 60);  // short lines recur in any text
    const std::string& encoding = request.reading.encoding;
    Training training;
    const auto model = timed(training, [&] {
      return LanguageModel::train(text_files(request.data.file), text_files(request.dev.file),
                                  request.training, encoding);
    });
    if (this_rank() != 0) return training;
    training.dev = model.dev_report();
    if (!request.test.file.empty()) training.test = model.evaluate(text_files(request.test.file), encoding);
    return training;
  }

  Report evaluate(Archive checkpoint, Request request) const override {
    const Names files = files_to_score(request);
    return LanguageModel(std::exchange(checkpoint, {})).evaluate(files, request.reading.encoding);
  }

  void predict(Archive checkpoint, Request request) const override {
    nn::GenerationOptions options = generation_of(request);
    const LanguageModel model(std::exchange(checkpoint, {}));
    Index cut = 0;
    request.reading.keep_spaces = true;
    Answers answers(request);
    const auto stream = [&](const Records& records) {
      for (const Record& record : records) {
        if (!record.text.empty()) {
          cut += model.generate(record.text, options, [&](std::string_view text) { answers.write(text); })
                     .prompt_is_cut;
          ++options.first_prompt;
        }
        answers.write("\n");
      }
      return std::string();
    };
    answers.stream({"predicted_text"}, [&](const Records& records) {
      if (request.command.to_terminal && !request.json && answers.is_plain()) return stream(records);
      std::string lines;
      for (std::size_t i = 0; const Continuation& continuation : continue_records(model, records, options)) {
        cut += continuation.prompt_is_cut;
        lines += request.json ? json_line(continuation_as_json(continuation))
                              : answers.with_fields(records[i], {{"predicted_text", continuation.text}});
        ++i;
      }
      return lines;
    });
    if (cut > 0)
      warn(request, fmt::format("prompts too long for the model, of which it read only the end: {}", cut));
  }

  Explanation explain(Archive checkpoint, std::string_view text, const Request& /*request*/) const override {
    return LanguageModel(std::exchange(checkpoint, {})).explain(text);
  }

  Predictor predictor(const Archive& checkpoint, const Request& request) const override {
    return predictor_of(
        checkpoint, false,
        [asked = generation_of(request), model = LanguageModel(checkpoint)](const Records& records) {
          nn::GenerationOptions options = asked;
          return json_lines(continue_records(model, records, options), continuation_as_json);
        },
        /*keeps_spaces=*/true);
  }
};

}  // namespace

const BuiltInTask& language_model_task() {
  static const LanguageModelTask task;
  return task;
}

}  // namespace heed::tasks::detail
