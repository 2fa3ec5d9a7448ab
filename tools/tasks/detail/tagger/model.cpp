#include <heed/datasets/segmentation.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/detail/task_names.hpp>

namespace heed::tasks::detail {

TaggerModel::TaggerModel(const Archive& description, const ParametersOptions& options)
    : Model(of_task(description, tagger_task), options, Level::words),
      head(parameters.root() / "head", backbone->width(), list_in(description, "labels")),
      has_spans(datasets::is_bio(head.labels.entries())) {
  if (auto labels = list_in(description, "fine_labels"); !labels.empty()) {
    fine_head.emplace(parameters.root() / "fine_head", backbone->width(), std::move(labels));
  }
  if (backbone->tokenizer().rules().needs_segmenter()) {
    segmenter = TagHead(parameters.root() / "segmenter" / "head", backbone->width(), {"B", "E", "M", "S"});
  }
  if (description.contains("vocabulary/rare_words")) {
    training_words = {list_in(description, "rare_words"), list_in(description, "ambiguous_words")};
  }
  // Spans that open with I are left as they are: IOB1's do, and a published head may have learned so.
  bool iob1 = false;
  restore({{"iob1", &iob1}}, description);
  head.mends_spans = has_spans && training_words && !iob1;
}

Tensor TaggerModel::loss(const TrainingBatch& batch, const SupervisedHyperparameters& weights,
                         const TaughtLoss& of_tags) {
  const Tensor encoded = encode_with_noise(batch, [&](const Tensor& clean) {
    return of_tags(head.logits(backbone->row_vectors(clean, batch)), batch.labels, {});
  });
  const Tensor rows = backbone->row_vectors(encoded, batch);
  const CrossEntropyOptions smoothed{.smoothing = weights.smoothing};
  Tensor total = optim::across_ranks(of_tags(head.logits(rows), batch.labels, batch.scoring));
  if (fine_head) total = total + weights.fine_weight * fine_head->loss(rows, batch.fine_labels, smoothed);
  if (segmenter) {
    const Tensor characters = row_vectors(*batch.characters, Unit::characters);
    total = total + weights.segment_weight * segmenter->loss(characters, batch.characters->labels, smoothed);
  }
  return total;
}

std::vector<std::vector<Answer>> TaggerModel::decode(const TagHead& with, Unit unit,
                                                     std::span<const Encoding> texts,
                                                     const Progress& progress) const {
  std::vector<std::vector<Answer>> answers(texts.size());
  const auto forward = [&](const datasets::Batch& batch) { return with.logits(row_vectors(batch, unit)); };
  const auto keep = [&](std::size_t i, std::span<float> logits) { answers[i] = with.decode(logits); };
  predict_words(*backbone, unit, texts, forward, keep, progress);
  return answers;
}

void TaggerModel::predict_logits(std::span<const Encoding> sentences, const VisitLogits& visit,
                                 const Progress& progress) const {
  const auto forward = [&](const datasets::Batch& batch) {
    return head.logits(row_vectors(batch, Unit::words));
  };
  predict_words(*backbone, Unit::words, sentences, forward, visit, progress);
}

std::vector<Encoding> TaggerModel::split(std::span<const std::string> texts, Input input) const {
  const WordTokenizer& tokenizer = backbone->tokenizer();
  const bool segments = segmenter && input == Input::raw;
  std::vector<Encoding> result;
  result.reserve(texts.size());
  for (const std::string& text : texts) {
    result.push_back(segments ? tokenizer.encode_words(datasets::segmentation_units(text))
                              : tokenizer.split(text, input));
  }
  if (!segments) return result;
  const auto places = decode(*segmenter, Unit::characters, result, unobserved);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    result[i] = tokenizer.encode_words(datasets::segment(texts[i], segmenter->names(places[i])));
  }
  return result;
}

std::vector<std::vector<Answer>> TaggerModel::answer(std::span<const Encoding> sentences,
                                                     const Progress& progress) const {
  return decode(head, Unit::words, sentences, progress);
}

}  // namespace heed::tasks::detail
