#include <cmath>
#include <heed/autograd/tape.hpp>
#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/task_names.hpp>

namespace heed::tasks::detail {

ClassifierModel::ClassifierModel(const Archive& description, const ParametersOptions& options)
    : Model(of_task(description, classifier_task), options, Level::texts),
      head(parameters.root() / "head", backbone->width(), list_in(description, "labels")) {
  if (description.contains("config/temperature")) head.temperature = description.real("config/temperature");
  if (!std::isfinite(head.temperature) || head.temperature <= 0)
    throw Error("config/temperature must be positive");
  // Its scale is a parameter, so a release that knows no linear model refuses the file, and does not ignore
  // it.
  if (description.contains("parameters/linear")) {
    linear.emplace(description, head.labels.size());
    linear_scale = (parameters.root() / "linear").parameter("scale", {}, init::constant(0));
  }
}

Tensor ClassifierModel::loss(const TrainingBatch& batch, float token_weight) {
  const Tensor encoded = encode_with_noise(batch, [&](const Tensor& clean) {
    return cross_entropy(head.logits(backbone->text_vectors(clean, batch)), batch.labels);
  });
  Tensor of_texts = head.loss(backbone->text_vectors(encoded, batch), batch);
  if (token_weight == 0) return of_texts;
  const Tensor of_rows = head.loss_of_rows(backbone->row_vectors(encoded, batch), batch);
  return with_loss_weight(of_texts + (token_weight * of_rows), loss_weight(of_texts));
}

void ClassifierModel::predict_parts(std::span<const std::string_view> texts, Input input,
                                    const VisitParts& visit, const Progress& progress) const {
  const auto forward = [&](const datasets::Batch& batch) {
    return head.logits(backbone->text_vectors(encode(batch), batch));
  };
  std::size_t first = 0;
  const auto encode_text = [&](std::string_view text) { return backbone->tokenizer().encode(text, input); };
  encode_in_chunks(texts, encode_text, [&](const std::vector<Encoding>& chunk) {
    std::vector<std::vector<float>> scores(chunk.size());
    parallel_for(linear ? std::ssize(chunk) : 0, 4, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) scores[i] = linear->scores(chunk[i].forms);
    });
    const auto visit_text = [&](std::size_t i, std::span<float> logits) {
      visit(first + i, logits, scores[i]);
    };
    predict_texts(*backbone, chunk, forward, visit_text, progress);
    first += chunk.size();
  });
}

void ClassifierModel::predict(std::span<const std::string_view> texts, Input input, Index top,
                              const std::function<void(std::size_t, const std::vector<Answer>&)>& visit,
                              const Progress& progress) const {
  const float scale = linear ? linear_scale.item() : 0;
  const auto add_up = [&](std::size_t text, std::span<float> logits, std::span<const float> scores) {
    for (std::size_t label = 0; label < scores.size(); ++label) logits[label] += scale * scores[label];
    visit(text, head.likeliest(logits, top));
  };
  predict_parts(texts, input, add_up, progress);
}

Scorer ClassifierModel::score(std::span<const datasets::LabelledText> examples, Input input,
                              const Progress& progress) const {
  Scorer scorer(head.labels);
  const auto count = [&](std::size_t i, const std::vector<Answer>& best) {
    scorer.add(examples[i].label, best[0].label, best[0].probability,
               [&] { return Mistake{.text = examples[i].text}; });
  };
  predict(texts_of(examples), input, 1, count, progress);
  return scorer;
}

std::vector<std::string_view> texts_of(std::span<const datasets::LabelledText> examples) {
  std::vector<std::string_view> texts;
  texts.reserve(examples.size());
  for (const datasets::LabelledText& example : examples) texts.emplace_back(example.text);
  return texts;
}

}  // namespace heed::tasks::detail
