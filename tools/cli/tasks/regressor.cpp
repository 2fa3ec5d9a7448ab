#include <heed/tasks/regressor.hpp>

#include "texts.hpp"

namespace heed::cli {
namespace {

struct RegressorKind : TextKind<tasks::Regressor, datasets::Target::value> {
  static constexpr auto train = Model::train;

  static Scores score(const Request& request, const Model& model, TextExamples texts, std::string_view data) {
    return scores_with_reasons(request, model, model.evaluate(texts, request.input()), data);
  }
};

void predict_values(const Request& request, Archive checkpoint) {
  // Values like 1,000,000.25 that differ little need more digits than the network's own seven.
  const double steps =
      checkpoint.contains("config/value_mean")
          ? std::abs(checkpoint.real("config/value_mean")) / checkpoint.real("config/value_deviation")
          : 0;
  const tasks::Regressor regressor(std::exchange(checkpoint, {}));
  const int digits = 6 + static_cast<int>(std::log10(std::clamp(steps, 1.0, 1e11)));
  const Names columns{"predicted_value"};
  stream_text_answers(
      request, columns, reasons_of(request, regressor), [&](const Records& records, bool /*in_json*/) {
        std::vector<TextAnswer> answers;
        for (const double exact :
             regressor.predict_all(texts_of(records), second_texts_of(records), request.input())) {
          const double value = in_digits(exact, digits + 1);
          const bool is_blank = records[answers.size()].text.empty();
          answers.push_back({{{"value", is_blank ? Json() : Json(value)}},
                             {{columns[0], fmt::format("{}", in_digits(exact, digits)), true}}});
        }
        return answers;
      });
}

}  // namespace

Task regressor_task() {
  return {.train = train_on_examples<RegressorKind>,
          .eval = eval_on_examples<RegressorKind>,
          .predict = predict_values,
          .attention = RegressorKind::attention,
          .data = RegressorKind::data,
          .audit = RegressorKind::audit};
}

}  // namespace heed::cli
