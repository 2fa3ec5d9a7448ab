#pragma once

#include <heed/datasets/lines.hpp>
#include <heed/tasks/detail/piece_spool.hpp>
#include <heed/tasks/detail/pretrained.hpp>
#include <heed/tasks/masked_language_model.hpp>
#include <optional>
#include <span>

namespace heed::tasks::detail {

/// The lines of several files, one file after another.
class TextLines {
 public:
  TextLines(std::vector<std::string> files, std::string encoding)
      : files_(std::move(files)), encoding_(std::move(encoding)) {}

  bool next(std::string& line);
  /// The files, for a message.
  std::string name() const;

 private:
  std::vector<std::string> files_;
  std::string encoding_;
  std::size_t opened_ = 0;
  std::optional<datasets::LineReader> reader_;
};

/// A BERT under its masked-LM head.
class MaskedModel {
 public:
  /// With the weights that `start` has, and first values from the seed for the others.
  MaskedModel(const Pretrained& start, const ParametersOptions& options);

  /// The scores of every piece at some places of a batch: `[places, vocabulary_size]`
  Tensor logits(const Ids& ids, const Lengths& lengths, const Ids& places) const;
  /// Adds a text's ids as sequences of at most `max_length`, but for any that have nothing to guess.
  void spool_text(std::span<const Id> ids, Index max_length, PieceSpool& spool) const;
  /// Throws if the lines hold nothing to guess.
  PieceSpool spool_lines(TextLines lines, Index max_length, const std::string& folder = {}) const;
  MaskedLmEvaluation evaluate(const PieceSpool& text) const;

  datasets::WordPiece pieces;
  Parameters parameters;
  nn::Bert bert;
  nn::MaskedLmHead head;
  History history;
};

/// All that MaskedLanguageModel::train does. Returns the best model's checkpoint.
Archive pretrain(const std::vector<std::string>& files, const std::vector<std::string>& dev,
                 const TrainOptions& asked, const MaskedLmOptions& masking);

}  // namespace heed::tasks::detail
