#pragma once

#include <heed/datasets/packed_sentences.hpp>
#include <heed/tasks/detail/heads/tag_head.hpp>
#include <heed/tasks/detail/model.hpp>
#include <heed/tasks/detail/prediction/scorer.hpp>
#include <heed/tasks/detail/prediction/windows.hpp>
#include <heed/tasks/detail/training/teacher.hpp>

namespace heed::tasks::detail {

/// A backbone under up to three TagHeads.
class TaggerModel : public Model {
 public:
  TaggerModel(const Archive& description, const ParametersOptions& options);

  Tensor loss(const TrainingBatch& batch, const SupervisedHyperparameters& weights,
              const TaughtLoss& of_tags);

  /// The words of raw texts, found by the segmenter if there is one.
  std::vector<Encoding> split(std::span<const std::string> texts, Input input) const;
  using VisitTags = std::function<void(std::size_t sentence, const DecodedTags&)>;
  void answer(std::span<const Encoding> sentences, const VisitTags& visit,
              const Progress& progress = unobserved) const;
  /// With entities, whose offsets are in `texts`, and the `top` likeliest tags of each word.
  std::vector<Tagging> tag(std::vector<Encoding> sentences, std::span<const std::string> texts,
                           Index top) const;
  /// That a span's extent and type are right.
  double probability_of(const DecodedTags& decoded, const datasets::TagSpan& span) const;

  /// `[words, labels]` for each sentence.
  void predict_logits(std::span<const Encoding> sentences, const VisitLogits& visit,
                      const Progress& progress) const;

  /// `on_mistake`, if given, gets every one of them.
  Evaluation evaluate(const datasets::PackedSentences& examples,
                      const std::function<void(const Mistake&)>& on_mistake = {},
                      const Progress& progress = unobserved) const;
  /// Span F1 if the tags mark spans, else accuracy.
  DevScore dev_score(const datasets::PackedSentences& examples, const Progress& progress) const;

  /// What scoring must know of the training words.
  struct TrainingWords {
    std::vector<std::string> rare;       // seen, but without a row of their own
    std::vector<std::string> ambiguous;  // seen with several tags
  };

  TagHead head;
  std::optional<TagHead> fine_head;             // only there to teach the backbone more
  std::optional<TagHead> segmenter;             // finds the words of unspaced text
  std::optional<TrainingWords> training_words;  // unknown for a published model
  std::optional<Evaluation> dev_scores;
  bool has_spans;
  /// A span's log-odds are those of its weakest link times the first, less the second (Platt, 1999).
  std::array<float, 2> span_calibration{1, 0};

  /// What `calibrate_tagger` fits.
  Fields calibration_fields();

 private:
  Tensor row_vectors(const datasets::Batch& batch, Unit unit) const {
    return backbone->row_vectors(encode(batch, unit), batch);
  }
};

/// `spans` are those of one sentence.
inline bool has_span(const std::vector<datasets::TagSpan>& spans, const datasets::TagSpan& span) {
  const auto found = std::ranges::lower_bound(spans, span.begin, {}, &datasets::TagSpan::begin);
  return found != spans.end() && *found == span;
}

/// Fits the probabilities on `dev`, and for spans how readily the model answers O. It stores them in the
/// checkpoint.
void calibrate_tagger(TaggerModel& model, const datasets::PackedSentences& dev, const Progress& progress,
                      Archive& checkpoint);

std::shared_ptr<const TaggerModel> train_tagger(const datasets::PackedSentences& examples,
                                                const datasets::PackedSentences& dev,
                                                const TrainOptions& options);

}  // namespace heed::tasks::detail
