#pragma once

#include <heed/datasets/lines.hpp>
#include <heed/tasks/detail/backbones/pretrained/bert_checkpoint.hpp>
#include <heed/tasks/detail/masked_lm/piece_spool.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/masked_language_model.hpp>
#include <optional>
#include <span>

namespace heed::tasks::detail {

inline constexpr const char* masked_lm_name = "masked-lm";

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

/// Adds a text's ids as sequences that fit the BERT's window, but for any that have nothing to guess.
void spool_text(std::span<const Id> ids, const BertConfig& bert, PieceSpool& spool);
/// Throws if the lines hold nothing to guess.
PieceSpool spool_lines(TextLines lines, const BertConfig& bert, const std::string& folder = {});

/// A BERT under its masked-LM head.
class MaskedModel : public TaskModel {
 public:
  MaskedModel(const Archive& description, const ParametersOptions& options);

  /// Loads the BERT of a checkpoint, and its head if it has one.
  void load_weights(const Archive& checkpoint);

  /// The scores of every piece at some places of a batch: `[places, vocabulary_size]`
  Tensor logits(const Ids& ids, const Lengths& lengths, const Ids& places) const;
  /// Progress counts pieces.
  Report evaluate(const PieceSpool& text, const OnProgress& progress = unobserved) const;

  Explanation explain(std::string_view text, Input input) const override;

  BertConfig config;
  nn::Bert bert;
  nn::detail::MaskedLmHead head;
};

/// All that MaskedLanguageModel::train does.
std::shared_ptr<const MaskedModel> pretrain(const std::vector<std::string>& files,
                                            const std::vector<std::string>& dev, const TrainOptions& options,
                                            const MaskedLmOptions& masking);

}  // namespace heed::tasks::detail
