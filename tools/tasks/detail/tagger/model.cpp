#include <heed/datasets/detail/tokenizers/segmentation.hpp>
#include <heed/tasks/detail/heads/span_grammar.hpp>
#include <heed/tasks/detail/heads/temperature.hpp>
#include <heed/tasks/detail/privacy/scrub.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/detail/tagger/word_offsets.hpp>
#include <heed/tasks/detail/task_model.hpp>

namespace heed::tasks::detail {
namespace {

/// A model has them as text until it is scrubbed.
std::vector<std::int64_t> hashes_in(const Archive& description, const std::string& name) {
  std::vector<std::int64_t> hashes;
  if (description.contains("training_words/" + name)) hashes = description.integers("training_words/" + name);
  std::ranges::transform(list_in(description, name), std::back_inserter(hashes), word_hash);
  std::ranges::sort(hashes);
  return hashes;
}

}  // namespace

TaggerModel::TaggerModel(const Archive& description, const ParametersOptions& options)
    : BackboneModel(of_task(description, tagger_name), options, Level::words),
      config(restored<TaggerConfig>(description)),
      head(parameters, "head", backbone->width(), list_in(description, "labels"),
           restored<HeadConfig>(description)),
      has_spans(datasets::is_bio(head.labels.entries())) {
  if (auto labels = list_in(description, "fine_labels"); !labels.empty()) {
    fine_head.emplace(parameters, "fine_head", backbone->width(), std::move(labels));
  }
  if (rules_of(backbone->tokenizer().rules()).needs_segmenter) {
    segmenter = TagHead(parameters, "segmenter/head", backbone->width(), {"B", "E", "M", "S"});
  }
  if (description.contains("vocabulary/rare_words") || description.contains("training_words"))
    training_words = {hashes_in(description, "rare_words"), hashes_in(description, "ambiguous_words")};

  head.temperature = Temperature(description).temperature;
  // A published head's tags are left as they are, since its scheme is unknown.
  if (has_spans && training_words)
    head.transitions = well_formed_transitions(head.labels.entries(), config.scheme);
}

Tensor TaggerModel::loss(const TrainingBatch& batch, const SupervisedHyperparameters& weights,
                         const SoftTargets& soft) {
  const auto loss_of = [&](const Tensor& rows, const CrossEntropyOptions& scoring) {
    return soft.loss(head, head.logits(rows, batch.lengths),
                     {.labels = batch.labels, .lengths = batch.lengths}, batch.target_rows, scoring);
  };
  const Tensor encoded = encode_with_noise(
      batch, [&](const Tensor& clean) { return loss_of(backbone->row_vectors(clean, batch), {}); });
  const Tensor rows = backbone->row_vectors(encoded, batch);
  const CrossEntropyOptions smoothed{.smoothing = weights.smoothing};
  Tensor total = optim::across_ranks(loss_of(rows, batch.scoring));
  if (fine_head)
    total = total + weights.fine_weight * fine_head->mean_loss(rows, batch.fine_labels, smoothed);
  if (segmenter) {
    const Tensor characters = row_vectors(*batch.characters, Unit::characters);
    total =
        total + weights.segment_weight * segmenter->mean_loss(characters, batch.characters->labels, smoothed);
  }
  return total;
}

void TaggerModel::predict_logits(std::span<const Encoding> sentences, const VisitLogits& visit,
                                 const OnProgress& progress) const {
  const auto forward = [&](const datasets::Batch& batch) {
    return head.predict(row_vectors(batch, Unit::words), batch.lengths);
  };
  predict_words(*backbone, Unit::words, sentences, forward, visit, progress);
}

std::vector<Encoding> TaggerModel::split(std::span<const std::string> texts, Input input) const {
  const WordTokenizer& tokenizer = backbone->tokenizer();
  const bool segments = segmenter && input == Input::raw;
  std::vector<Encoding> result;
  result.reserve(texts.size());
  for (const std::string& text : texts) {
    within_limits(text);
    result.push_back(segments ? tokenizer.encode_words(datasets::detail::segmentation_units(text))
                              : tokenizer.split(text, input));
  }
  const auto with_paragraphs = [&](std::vector<Encoding> all) {
    for (std::size_t i = 0; has_spans && i < texts.size(); ++i)
      all[i].paragraph_starts = paragraph_starts(all[i].words, texts[i]);
    return all;
  };
  if (!segments) return with_paragraphs(std::move(result));
  std::vector<Encoding> words(texts.size());
  const auto forward = [&](const datasets::Batch& batch) {
    return segmenter->logits(row_vectors(batch, Unit::characters));
  };
  predict_words(*backbone, Unit::characters, result, forward, [&](std::size_t i, std::span<float> logits) {
    words[i] = tokenizer.encode_words(
        datasets::detail::segment(texts[i], segmenter->names(segmenter->best_tags(logits))));
  });
  return with_paragraphs(std::move(words));
}

void TaggerModel::answer(std::span<const Encoding> sentences, const VisitTags& visit,
                         const OnProgress& progress) const {
  predict_logits(
      sentences,
      [&](std::size_t i, std::span<float> logits) {
        visit(i, head.best_tags(logits, sentences[i].paragraph_starts));
      },
      progress);
}

}  // namespace heed::tasks::detail
