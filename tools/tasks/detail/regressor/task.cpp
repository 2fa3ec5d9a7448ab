#include <heed/tasks/detail/regressor/model.hpp>
#include <heed/tasks/detail/texts/task.hpp>
#include <heed/tasks/regressor.hpp>

namespace heed::tasks::detail {
namespace {

/// Large values that differ little, like 1,000,000.25, need more digits than the network's own seven.
int digits_for(const ValueScale& scale) {
  const double steps = std::abs(scale.mean) / scale.deviation;
  return 6 + static_cast<int>(std::log10(steps > 1 ? std::min(steps, 1e11) : 1));
}

class RegressorTask final : public TextTask<Regressor, datasets::Target::value> {
 public:
  RegressorTask() {
    name = regressor_name;
    example = "--train similar.csv --pair-column sentence2 --out similar.h5";
    flags = text_flags();
  }

 private:
  AnswerTexts answers_of(const Regressor& model, const Request& request, Names& columns) const override {
    columns = {"predicted_value"};
    const int digits = digits_for(static_cast<const RegressorModel&>(TaskModel::of(model)).head);
    return [=](const Records& records, bool /*in_json*/) {
      std::vector<TextAnswer> answers;
      for (const double value :
           model.predict_all(texts_of(records), second_texts_of(records), request.training.input)) {
        const bool is_blank = is_unanswered(records[answers.size()], request);
        TextAnswer& answer = answers.emplace_back();
        if (request.json) answer.json = {{"value", is_blank ? Json() : Json(in_digits(value, digits + 1))}};
        if (!request.json) answer.fields = {{columns[0], fmt::format("{}", in_digits(value, digits)), true}};
      }
      return answers;
    };
  }
};

}  // namespace

const BuiltInTask& regressor_task() {
  static const RegressorTask task;
  return task;
}

}  // namespace heed::tasks::detail
