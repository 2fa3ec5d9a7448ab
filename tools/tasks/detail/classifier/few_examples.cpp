#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/classifier/few_examples.hpp>
#include <heed/tasks/detail/texts/teaching.hpp>

namespace heed::tasks::detail {
namespace {

/// `[examples, width]`
Tensor vectors_of(const ClassifierModel& model, Examples examples, const Progress& progress) {
  const Backbone& backbone = *model.backbone;
  std::vector<Encoding> texts;
  texts.reserve(examples.size());
  for (const datasets::TextExample& example : examples)
    texts.push_back(backbone.tokenizer().encode(example.text, Input::raw));
  Tensor vectors = Tensor::zeros({std::ssize(examples), backbone.width()});
  const auto forward = [&](const datasets::Batch& batch) {
    return backbone.text_vectors(model.encode(batch), batch);
  };
  const auto keep = [&, rows = vectors.mutable_data()](std::size_t i, std::span<float> vector) {
    std::ranges::copy(vector, rows + (i * vector.size()));
  };
  predict_texts(backbone, texts, forward, keep, progress);
  return vectors;
}

}  // namespace

bool learns_from_few(Examples examples, const TrainingRun& run) {
  return run.parent() != nullptr && is_sentence_encoder(*run.parent()) && !has_pairs(examples) &&
         are_few(std::ssize(examples), TaughtExamples::labels_of(examples).size(), run.options());
}

// Logistic regression by Nesterov's method. The vectors have length 1, so a step of 1 cannot overshoot.
void fit_head(ClassifierModel& model, Examples examples, const Progress& progress) {
  constexpr float freedom = 10;  // the variance of a weight's prior
  const Tensor vectors = vectors_of(model, examples, progress);
  const auto count = static_cast<float>(examples.size());
  Tensor truth = Tensor::zeros({std::ssize(examples), model.labels.size()});
  for (float* row = truth.mutable_data(); const datasets::TextExample& example : examples) {
    row[model.labels.id(example.labels[0])] = 1;
    row += model.labels.size();
  }
  Tensor weight = Tensor::zeros(model.output.weight.shape());
  Tensor bias = Tensor::zeros(model.output.bias.shape());
  Tensor weight_ahead = weight;
  Tensor bias_ahead = bias;
  for (int step = 0; step < 400; ++step) {
    const Tensor errors = (softmax(matmul(vectors, transpose(weight_ahead)) + bias_ahead) - truth) / count;
    const Tensor new_weight =
        (weight_ahead * (1 - (1 / (freedom * count)))) - matmul(transpose(errors), vectors);
    const Tensor new_bias = bias_ahead - sum(errors, 0);
    const float momentum = static_cast<float>(step) / static_cast<float>(step + 3);
    weight_ahead = new_weight + ((new_weight - weight) * momentum);
    bias_ahead = new_bias + ((new_bias - bias) * momentum);
    weight = new_weight;
    bias = new_bias;
    progress(0);
  }
  model.output.weight.assign(weight);
  model.output.bias.assign(bias);
}

}  // namespace heed::tasks::detail
