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
  /// An answer for each word.
  std::vector<std::vector<Answer>> answer(std::span<const Encoding> sentences,
                                          const Progress& progress = unobserved) const;

  /// `[words, labels]` for each sentence.
  void predict_logits(std::span<const Encoding> sentences, const VisitLogits& visit,
                      const Progress& progress) const;

  /// `on_mistake`, if given, gets every one of them.
  Evaluation evaluate(const datasets::PackedSentences& examples,
                      const std::function<void(const Mistake&)>& on_mistake = {}) const;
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
  bool has_spans;

 private:
  Tensor row_vectors(const datasets::Batch& batch, Unit unit) const {
    return backbone->row_vectors(encode(batch, unit), batch);
  }
  std::vector<std::vector<Answer>> decode(const TagHead& with, Unit unit, std::span<const Encoding> texts,
                                          const Progress& progress) const;
};

/// Returns the checkpoint of the best model.
Archive train_tagger(const datasets::PackedSentences& examples, const datasets::PackedSentences& dev,
                     const TrainOptions& options);

}  // namespace heed::tasks::detail
