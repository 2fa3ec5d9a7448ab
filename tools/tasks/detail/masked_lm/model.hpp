#pragma once

#include <heed/nn/bert.hpp>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/plain_text/piece_spool.hpp>
#include <heed/tasks/detail/progress.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/masked_language_model.hpp>
#include <span>

namespace heed::tasks::detail {

inline constexpr const char* masked_lm_name = "masked-lm";

/// A BERT under its masked-LM head.
class MaskedModel : public TaskModel {
 public:
  MaskedModel(const Archive& description, const ParametersOptions& options);

  /// Loads the BERT of a checkpoint, and its head if it has one.
  void load_weights(const Archive& checkpoint);

  /// The logits at some positions of a batch: `[positions, vocabulary_size]`
  Tensor logits(const Ids& ids, const Lengths& lengths, const Ids& positions) const;
  /// Progress counts pieces.
  Report evaluate(const PieceSpool& text, const OnProgress& progress = no_progress) const;

  Explanation explain(std::string_view text, Input input) const override;

  BertConfig config;
  nn::Bert bert;
  nn::detail::MaskedLmHead head;
};

// These two give initial weights that spare a small BERT the longest part of its training.

/// Makes heads 0, 1, 2, 3, ... of every layer look at distances −1, +1, −2, +2, ... From random weights, a
/// BERT guesses by frequency alone for thousands of steps, until positions, queries and keys agree.
void look_at_neighbours(nn::Bert& bert);

/// Makes the head guess each piece as often as it was counted.
void guess_by_frequency(nn::detail::MaskedLmHead& head, std::span<const Index> counts);

/// All that MaskedLanguageModel::train does.
std::shared_ptr<const MaskedModel> pretrain(const std::vector<std::string>& files,
                                            const std::vector<std::string>& dev, const TrainOptions& options,
                                            const MaskedLmOptions& masking);

}  // namespace heed::tasks::detail
