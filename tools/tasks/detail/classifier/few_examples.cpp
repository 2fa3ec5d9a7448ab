#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/classifier/few_examples.hpp>
#include <heed/tasks/detail/texts/teaching.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks::detail {
namespace {

/// The mean vector of each class: `[labels, width]`. That of a class without examples is zeros.
Tensor centres_of_classes(const ClassifierModel& model, Examples examples, const Progress& progress) {
  const Backbone& backbone = *model.backbone;
  std::vector<Encoding> texts;
  std::vector<float> counts(model.labels.size());
  for (const datasets::TextExample& example : examples) {
    texts.push_back(backbone.tokenizer().encode(example.text, Input::raw));
    ++counts[model.labels.id(example.labels[0])];
  }
  Tensor centres = Tensor::zeros({model.labels.size(), backbone.width()});
  float* sums = centres.mutable_data();
  const auto forward = [&](const datasets::Batch& batch) {
    return backbone.text_vectors(model.encode(batch), batch);
  };
  const auto add = [&](std::size_t i, std::span<float> vector) {
    const Id label = model.labels.id(examples[i].labels[0]);
    for (float* sum = sums + (label * backbone.width()); const float value : vector)
      *sum++ += value / counts[label];
  };
  predict_texts(backbone, texts, forward, add, progress);
  return centres;
}

}  // namespace

bool learns_from_few(Examples examples, const TrainOptions& options) {
  const auto is_single = [](const datasets::TextExample& example) { return example.pair.empty(); };
  return !options.from.empty() && std::ranges::all_of(examples, is_single) &&
         are_few(std::ssize(examples), TaughtExamples::labels_of(examples).size(), options) &&
         is_sentence_encoder(read_model(options.from));
}

void aim_at_classes(ClassifierModel& model, Examples examples, const Progress& progress) {
  Tensor rows = centres_of_classes(model, examples, progress);
  rows = rows / sqrt(sum(rows * rows));
  for (int step = 0; step < 30; ++step)
    rows = (1.5F * rows) - (0.5F * matmul(rows, matmul(transpose(rows), rows)));  // Newton and Schulz
  model.output.weight.assign(rows);
  model.output.bias.assign(Tensor::zeros(model.output.bias.shape()));
}

Tensor loss_of_cosines(const Tensor& cosines, const Ids& labels, const CrossEntropyOptions& /*unused*/) {
  const Index classes = cosines.shape()[1];
  Tensor targets = Tensor::zeros(cosines.shape());
  for (Index i = 0; i < labels.size(); ++i) targets.mutable_data()[(i * classes) + labels[i]] = 1;
  return squared_error(cosines, targets) * static_cast<float>(classes);
}

void choose_by_centres(ClassifierModel& model, Examples examples, const Progress& progress,
                       Archive& checkpoint) {
  constexpr double sharpness = 6;  // until a dev set says better
  const Tensor centres = centres_of_classes(model, examples, progress);
  model.output.weight = centres;
  model.output.bias = sum(centres * centres, 1) * -0.5F;
  adjust_output(model, std::vector<double>(model.labels.size(), sharpness),
                std::vector<double>(model.labels.size()), checkpoint);
}

}  // namespace heed::tasks::detail
