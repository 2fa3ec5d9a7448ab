#include <heed/datasets/segmentation.hpp>
#include <heed/tasks/detail/privacy/scrub.hpp>
#include <heed/tasks/detail/tagger/model.hpp>

namespace heed::tasks::detail {
namespace {

/// The sorted hashes of a list of words, which a checkpoint holds as text until it is scrubbed.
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
      has_spans(datasets::detail::is_bio(head.labels.entries())) {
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
    return head.predict(row_vectors(batch), batch.lengths);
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
    result.push_back(segments ? tokenizer.encode_words(datasets::segmentation_units(text))
                              : tokenizer.split(text, input));
  }
  if (segments) {
    const auto forward = [&](const datasets::Batch& batch) {
      return segmenter->logits(row_vectors(batch, Unit::characters));
    };
    const std::vector<Encoding> units = std::exchange(result, std::vector<Encoding>(texts.size()));
    predict_words(*backbone, Unit::characters, units, forward, [&](std::size_t i, std::span<float> logits) {
      result[i] =
          tokenizer.encode_words(datasets::segment(texts[i], segmenter->names(segmenter->best_tags(logits))));
    });
  }
  for (std::size_t i = 0; has_spans && i < texts.size(); ++i)
    result[i].paragraph_starts = paragraph_starts(result[i].words, texts[i]);
  return result;
}

void TaggerModel::answer(std::span<const Encoding> sentences, const VisitTags& visit,
                         const OnProgress& progress) const {
  const auto decode = [&](std::size_t i, std::span<float> logits) {
    visit(i, head.best_tags(logits, sentences[i].paragraph_starts));
  };
  predict_logits(sentences, decode, progress);
}

double TaggerModel::probability_of(const DecodedTags& decoded, const datasets::TagSpan& span) const {
  return 1 / (1 + std::exp(config.span_doubt -
                           (config.span_sharpness * log_odds(head.weakest_link(decoded, span)))));
}

std::vector<Tagging> TaggerModel::tag(std::vector<Encoding> sentences, std::span<const std::string> texts,
                                      Index top) const {
  std::vector<Tagging> all(sentences.size());
  answer(sentences, [&](std::size_t i, const DecodedTags& decoded) {
    Tagging& tagging = all[i] = {std::move(sentences[i].words), head.names(decoded)};
    for (std::size_t word = 0; word < decoded.tags.size(); ++word) {
      tagging.probabilities.push_back(decoded.probability(word));
      if (top <= 0) continue;
      std::vector<Prediction>& best = tagging.top.emplace_back();
      for (const auto& [tag, probability] : top_answers(decoded.probabilities_of(word), top))
        best.push_back({head.labels[tag], std::min(probability, 1.0)});
    }
    if (!has_spans) return;
    const std::vector<WordOffsets> offsets = offsets_of(tagging.tokens, texts[i]);
    std::vector<Entity>& entities = tagging.entities.emplace();
    for (const datasets::TagSpan& span :
         cut_at(sentences[i].paragraph_starts, datasets::bio_spans(tagging.tags))) {
      const WordOffsets& first = offsets[span.begin];
      const WordOffsets& last = offsets[span.end - 1];
      entities.push_back({texts[i].substr(first.first_byte, last.end_byte - first.first_byte), first.begin,
                          last.end, span.type, probability_of(decoded, span)});
    }
  });
  return all;
}

}  // namespace heed::tasks::detail
