#include <heed/tasks/detail/files/answers.hpp>
#include <heed/tasks/detail/files/supervised_task.hpp>
#include <heed/tasks/detail/masked_lm/model.hpp>
#include <heed/tasks/detail/plain_text/text_files.hpp>

namespace heed::tasks::detail {
namespace {

/// Like "cat 0.6100 dog 0.2000 | sat 0.9000 lay 0.0400" for two masks.
std::string guesses_as_text(const Filling& filling) {
  Names masks;
  for (const auto& guesses : filling.masks) {
    Names pieces;
    for (const auto& [piece, probability] : guesses)
      pieces.push_back(fmt::format("{} {:.4f}", piece, probability));
    masks.push_back(join(pieces, " "));
  }
  return join(masks, " | ");
}

Json filling_as_json(const Filling& filling) {
  Json masks = Json::array();
  for (const auto& guesses : filling.masks) masks.push_back(as_json("piece", guesses));
  return {{"text", filling.text}, {"masks", masks}};
}

class MaskedLmTask final : public BuiltInTask {
 public:
  MaskedLmTask() {
    name = masked_lm_name;
    example = "--train corpus.txt --out bert.h5";
    flags = format_flags("predict") + shared_flags("--subwords --frozen-layers") +
            std::vector<TaskFlag>{
                top_flag(),
                {"--mask-rate", "train", "The share of the pieces to guess (default: 0.15)", "X", 0, 1},
                {"--cased", "train", "Keep capitals in a new vocabulary"}};
  }

  void read(const Request& request) const override { write_text_as_json(request); }

  Training train(const Request& request) const override {
    MaskedLmOptions masking{.cased = is_on(request, "--cased"), .encoding = request.reading.encoding};
    masking.mask_rate = static_cast<float>(flag_of(request, "--mask-rate").value_or(masking.mask_rate));
    if (masking.mask_rate == 0) throw UsageError("--mask-rate must be above 0");
    if (masking.cased && !request.training.from.empty()) throw UsageError("--cased does not go with --from");
    survey_texts(request);

    Training training;
    const auto model = timed(training, [&] {
      return MaskedLanguageModel::train(text_files(request.data.file), text_files(request.dev.file),
                                        request.training, masking);
    });
    if (this_rank() != 0) return training;
    training.dev = model.dev_report();
    if (!request.test.file.empty())
      training.test = model.evaluate(text_files(request.test.file), masking.encoding);
    return training;
  }

  Report evaluate(Archive checkpoint, Request request) const override {
    return MaskedLanguageModel(std::exchange(checkpoint, {}))
        .evaluate(files_to_score(request), request.reading.encoding);
  }

  void predict(Archive checkpoint, Request request) const override {
    const MaskedLanguageModel model(std::exchange(checkpoint, {}));
    Names columns{"predicted_text"};
    if (top_of(request)) columns.emplace_back("guesses");
    std::size_t masks = 0;
    Answers answers(request);
    answers.stream(columns, [&](const Records& records) {
      std::string lines;
      for (const Record& record : records) {
        const Filling filling = model.fill(record.text, top_of(request).value_or(5));
        masks += filling.masks.size();
        std::vector<Field> fields{{columns.front(), filling.text}};
        if (top_of(request)) fields.push_back({columns.back(), guesses_as_text(filling)});
        lines += request.json ? json_line(filling_as_json(filling)) : answers.with_fields(record, fields);
      }
      return lines;
    });
    if (masks == 0) warn(request, "the input has no [MASK] to fill in");
  }

  Explanation explain(Archive checkpoint, std::string_view text, const Request& /*request*/) const override {
    return MaskedLanguageModel(std::exchange(checkpoint, {})).explain(text);
  }

  Predictor predictor(const Archive& checkpoint, const Request& request) const override {
    return predictor_of(
        checkpoint, false,
        [top = top_of(request).value_or(5), model = MaskedLanguageModel(checkpoint)](const Records& records) {
          return json_lines(
              records, [&](const Record& record) { return filling_as_json(model.fill(record.text, top)); });
        });
  }
};

}  // namespace

const BuiltInTask& masked_lm_task() {
  static const MaskedLmTask task;
  return task;
}

}  // namespace heed::tasks::detail
