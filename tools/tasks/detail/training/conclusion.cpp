#include <heed/tasks/detail/training/conclusion.hpp>

namespace heed::tasks::detail {

DevScore headline_of(const Evaluation& scores) {
  if (scores.micro) return {"micro-F1", scores.micro->f1, scores.majority_baseline, scores.count};
  if (scores.spans) return {"span F1", scores.spans->f1, 0, scores.spans->count};
  return {"accuracy", scores.accuracy, scores.majority_baseline, scores.count};
}

DevScore headline_of(const RegressionEvaluation& scores) {
  return {.name = "Pearson correlation",
          .value = scores.pearson,
          .items = scores.count,
          .with_tie_break = scores.pearson,
          .is_correlation = true};
}

DevScore headline_of(const TranslationEvaluation& scores) {
  return {.name = "BLEU", .value = scores.bleu.score, .items = scores.count};
}

DevScore headline_of(const MaskedLmEvaluation& scores) {
  return {.name = "accuracy", .value = scores.accuracy, .items = scores.count};
}

}  // namespace heed::tasks::detail
