#pragma once

#include <heed/core/archive.hpp>
#include <heed/datasets/bleu.hpp>
#include <heed/datasets/pairs.hpp>
#include <heed/tasks/options.hpp>
#include <heed/tasks/results.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::tasks {

namespace detail {
class TranslatorModel;
}

struct TranslateOptions {
  int beam = 5;              // 1 is greedy search
  float length_penalty = 1;  // see nn::SearchOptions
  /// The most subwords that a sentence's translation may have. 0 scales the limit to the sentence.
  int length_limit = 0;
};

struct Translation {
  std::string text;
  /// How many parts it was translated in: several if the input was too long for the model, 0 if it was blank.
  Index parts = 0;
  /// The length limit stopped it before the model ended it.
  bool cut_short = false;
};

struct TranslationEvaluation {
  Index count = 0;  // of pairs
  datasets::Bleu bleu;
  std::vector<Translation> translations;  // one for each pair
  std::vector<datasets::TextPair> pairs{};
};

/// Where the decoder looked as it wrote each subword of a translation.
struct Alignment {
  std::string translation;
  /// Subwords, in which "▁" stands for a space. Each list closes with the end mark "</s>".
  std::vector<std::string> source;
  std::vector<std::string> target;
  Index cut = 0;  // further subwords of the text, left out because they lie beyond its first part
  /// For each decoder layer, `[heads, target, source]`.
  std::vector<Tensor> attention;
};

/// Turns a text into another. Immutable: copies share one model, and any number of threads may use it.
class Translator {
 public:
  /// From a MODEL.h5. Throws if it is damaged or holds no translator.
  explicit Translator(const std::string& path);
  explicit Translator(const Archive& checkpoint);

  /// Returns the model with the best BLEU on `dev`. If that is empty, a seeded part of `examples` is held
  /// out. Throws on unusable data, on options that do not apply to translation, and as optim::train does.
  static Translator train(std::span<const datasets::TextPair> examples,
                          std::span<const datasets::TextPair> dev, const TrainOptions& options = {});

  /// Translates a text of any length; a long one in parts, cut between sentences where it can be. A blank
  /// text gives an empty one. Throws if an option is out of range.
  Translation translate(std::string_view text, const TranslateOptions& options = {}) const;
  /// The same results for many texts, faster.
  std::vector<Translation> translate_all(std::span<const std::string> texts,
                                         const TranslateOptions& options = {}) const;

  /// Throws if there are no examples.
  TranslationEvaluation evaluate(std::span<const datasets::TextPair> examples,
                                 const TranslateOptions& options = {}) const;
  /// Throws if the text is blank.
  Alignment explain(std::string_view text, const TranslateOptions& options = {}) const;

  /// Its dev score is the BLEU of greedy search, from 0 to 100; or 100·e^−loss, if the dev targets average
  /// under four words.
  const History& history() const;
  /// Of a model that `train` has just returned, on rank 0, if it had a dev set.
  const std::optional<TranslationEvaluation>& dev_scores() const;

 private:
  explicit Translator(std::shared_ptr<const detail::TranslatorModel> model) : model_(std::move(model)) {}

  std::shared_ptr<const detail::TranslatorModel> model_;
};

}  // namespace heed::tasks
