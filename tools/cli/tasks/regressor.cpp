#include <heed/tasks/regressor.hpp>

#include "texts.hpp"

namespace heed::cli {
namespace {

struct RegressorKind : TextKind<tasks::Regressor, datasets::Target::value> {
  static constexpr auto train = Model::train;
};

void predict_values(const Request& request, Archive checkpoint) {
  const int digits = digits_of_values(checkpoint);
  const tasks::Regressor regressor(std::exchange(checkpoint, {}));
  const Names columns{"predicted_value"};
  stream_text_answers(
      request, columns, reasons_of(request, regressor), [&](const Records& records, bool /*in_json*/) {
        std::vector<TextAnswer> answers;
        for (const double exact :
             regressor.predict_all(texts_of(records), second_texts_of(records), request.input())) {
          const bool is_blank = records[answers.size()].text.empty();
          TextAnswer& answer = answers.emplace_back();
          if (request.json)
            answer.json = answer_as_json(is_blank ? std::nullopt : std::optional(exact), digits);
          if (!request.json)
            answer.fields = {{columns[0], fmt::format("{}", in_digits(exact, digits)), true}};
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
