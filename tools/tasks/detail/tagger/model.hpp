#pragma once

#include <heed/core/shape.hpp>
#include <heed/core/tensor.hpp>
#include <heed/datasets/packed_sentences.hpp>
#include <heed/datasets/spans.hpp>
#include <heed/tasks/detail/backbone_model.hpp>
#include <heed/tasks/detail/heads/tag_head.hpp>
#include <heed/tasks/detail/prediction/mistakes.hpp>
#include <heed/tasks/detail/prediction/windows.hpp>
#include <heed/tasks/detail/training/recipe.hpp>
#include <heed/tasks/detail/training/soft_targets.hpp>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace heed::tasks::detail {

inline constexpr const char* tagger_name = "tagger";

/// The variants of a span scheme that its labels alone do not reveal.
struct SpanScheme {
  bool iob1 = false;  // B is used only between two adjacent spans of one type
  bool ioe1 = false;  // the same for E
};

/// Transitions for an nn::Crf that allow only well-formed tags: BIO, IOB1, IOE, BIOES and their spellings.
Tensor well_formed_transitions(std::span<const std::string> labels, SpanScheme scheme);

struct TaggerConfig {
  SpanScheme scheme{};
  // Platt scaling (1999): a span's log-odds are `span_sharpness` × those of its weakest link − `span_doubt`.
  float span_sharpness = 1;
  float span_doubt = 0;

  Fields fields() {
    constexpr auto omitted = ConfigField::omitted;
    return {{"iob1", &scheme.iob1, omitted},
            {"ioe1", &scheme.ioe1, omitted},
            {"span_sharpness", &span_sharpness, omitted, 1},
            {"span_doubt", &span_doubt, omitted}};
  }
};

struct TagScoring {
  bool from_text = false;  // the model finds the words itself, as it does anyway for a sentence that `is_raw`
  std::set<Id> as_outside{};                         // such an answer counts as O
  std::function<void(const Mistake&)> on_mistake{};  // gets every one of them
};

/// A backbone under up to three TagHeads.
class TaggerModel : public BackboneModel {
 public:
  TaggerModel(const Archive& description, const ParametersOptions& options);

  Tensor loss(const TrainingBatch& batch, const SupervisedHyperparameters& weights, const SoftTargets& soft);

  /// The words of raw texts, found by the segmenter if there is one.
  std::vector<Encoding> split(std::span<const std::string> texts, Input input) const;
  using VisitTags = std::function<void(std::size_t sentence, const DecodedTags&)>;
  void answer(std::span<const Encoding> sentences, const VisitTags& visit,
              const OnProgress& progress = no_progress) const;
  /// With entities, whose offsets are in `texts`, and the `top` likeliest tags of each word.
  std::vector<Tagging> tag(std::vector<Encoding> sentences, std::span<const std::string> texts,
                           Index top) const;
  /// The probability that a span's extent and type are right.
  double probability_of(const DecodedTags& decoded, const datasets::TagSpan& span) const;

  /// `[words, labels]` for each sentence.
  void predict_logits(std::span<const Encoding> sentences, const VisitLogits& visit,
                      const OnProgress& progress) const;

  Explanation explain(std::string_view text, Input input) const override;

  Report evaluate(const datasets::PackedSentences& examples, const TagScoring& scoring = {},
                  const OnProgress& progress = no_progress) const;
  /// Span F1 if the tags mark spans, else accuracy.
  DevScore dev_score(const datasets::PackedSentences& examples, const TagScoring& scoring,
                     const OnProgress& progress) const;

  /// The training words that the report breaks accuracy down by, as sorted `word_hash`es.
  struct TrainingWords {
    std::vector<std::int64_t> rare;       // seen, but without a row of their own
    std::vector<std::int64_t> ambiguous;  // seen with several tags
  };

  TaggerConfig config;
  TagHead head;
  std::optional<TagHead> fine_head;             // an auxiliary task, only for training
  std::optional<TagHead> segmenter;             // finds the words of unspaced text
  std::optional<TrainingWords> training_words;  // unknown for a published model
  bool has_spans;
};

/// Calls `visit(sentences, encodings)` with a few thousand words at a time.
void for_each_chunk(const TaggerModel& model, const datasets::PackedSentences& sentences, const auto& visit) {
  for (std::size_t next = 0; next < sentences.size();) {
    std::vector<datasets::TaggedSentence> chunk;
    std::vector<Encoding> encodings;
    for (std::size_t tokens = 0; next < sentences.size() && tokens < 10'000; ++next) {
      tokens += 1 + chunk.emplace_back(sentences[next]).tokens.size();
      encodings.push_back(model.backbone->tokenizer().encode_words(chunk.back().tokens));
    }
    visit(chunk, encodings);
  }
}

/// Where a word stands in its text.
struct WordOffsets {
  std::size_t first_byte = 0;
  std::size_t end_byte = 0;
  Index begin = 0;  // in code points
  Index end = 0;
};

/// Finds each word in the text. Words that are spelled otherwise there, like "à le" for "au", share the text
/// up to the next word that is found.
std::vector<WordOffsets> offsets_of(std::span<const std::string> words, std::string_view text);

/// The words that have a blank line before them, the first aside.
std::vector<Index> paragraph_starts(std::span<const std::string> words, std::string_view text);
/// Cuts the spans that run across one of `starts`.
std::vector<datasets::TagSpan> cut_at(std::span<const Index> starts, std::vector<datasets::TagSpan> spans);

/// `spans` are those of one sentence.
inline bool has_span(const std::vector<datasets::TagSpan>& spans, const datasets::TagSpan& span) {
  const auto found = std::ranges::lower_bound(spans, span.begin, {}, &datasets::TagSpan::begin);
  return found != spans.end() && *found == span;
}

/// Fits the probabilities on `dev`, and for spans the bias of O, and stores them in the checkpoint.
void calibrate_tagger(TaggerModel& model, const datasets::PackedSentences& dev, const OnProgress& progress,
                      Archive& checkpoint);

extern const Recipe tagger_recipe;

std::shared_ptr<const TaggerModel> train_tagger(const datasets::PackedSentences& examples,
                                                const datasets::PackedSentences& dev,
                                                const TrainOptions& options);
FoldAudit audit_tagger(const datasets::PackedSentences& train, const datasets::PackedSentences& held_out,
                       const TrainOptions& options);

}  // namespace heed::tasks::detail
