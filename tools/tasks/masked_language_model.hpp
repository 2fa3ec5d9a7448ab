#pragma once

#include <heed/core/archive.hpp>
#include <heed/tasks/model.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::tasks {

/// What pre-training needs beside TrainOptions.
struct MaskedLmOptions {
  /// Keeps capitals. Only from scratch, as is TrainOptions::subwords.
  bool cased = false;
  /// The share of the pieces that the model has to guess, in (0, 1].
  float mask_rate = 0.15F;
  /// Of the text files, as for datasets::LineReader.
  std::string encoding{};
};

/// A text with its gaps filled.
struct Filling {
  std::string text;  // with each [MASK] replaced by its likeliest piece
  /// For each [MASK], the likeliest pieces, best first.
  std::vector<std::vector<Prediction>> masks;
};

/// A BERT that predicts masked pieces of text. A Tagger or a Classifier can be fine-tuned from it.
class MaskedLanguageModel : public Model {
 public:
  /// From a MODEL.h5 or a Hugging Face folder. Throws if it is damaged or holds no such model.
  explicit MaskedLanguageModel(const std::string& path);
  explicit MaskedLanguageModel(const Archive& checkpoint);

  /// Learns from files of plain text, a sentence or a paragraph a line, from scratch or from `options.from`.
  /// The text is kept on disk, not in memory. Returns the model that scored best on the files `dev`; without
  /// any, a seeded part of the text is held out. Throws on unusable data, on options that do not apply to a
  /// BERT, and as optim::train does.
  static MaskedLanguageModel train(const std::vector<std::string>& files, const std::vector<std::string>& dev,
                                   const TrainOptions& options = {}, const MaskedLmOptions& masking = {});

  /// Guesses each "[MASK]" in a text of any length, with `top` guesses for each. A text may have none.
  /// Throws unless `top` is positive.
  Filling fill(std::string_view text, int top = 5) const;
  /// How well it guesses 15% of the pieces, masked as in training and the same each time. Throws if the files
  /// hold no text.
  Report evaluate(const std::vector<std::string>& files, const std::string& encoding = {}) const;

 private:
  explicit MaskedLanguageModel(std::shared_ptr<const detail::TaskModel> model) : Model(std::move(model)) {}
};

}  // namespace heed::tasks
