#pragma once

#include <heed/core/archive.hpp>
#include <heed/datasets/pairs.hpp>
#include <heed/tasks/model.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::tasks {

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

/// Turns a text into another.
class Translator : public Model {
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
  Report evaluate(std::span<const datasets::TextPair> examples, const TranslateOptions& options = {}) const;
  /// Where the decoder looked as it wrote each subword. Throws if the text is blank.
  Explanation explain(std::string_view text, const TranslateOptions& options = {}) const;

 private:
  explicit Translator(std::shared_ptr<const detail::TaskModel> model) : Model(std::move(model)) {}
};

}  // namespace heed::tasks
