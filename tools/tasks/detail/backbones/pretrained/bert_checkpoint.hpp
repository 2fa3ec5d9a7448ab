#pragma once

#include <heed/datasets/word_piece.hpp>
#include <heed/nn/bert.hpp>
#include <heed/tasks/detail/training/training_run.hpp>
#include <span>
#include <vector>

namespace heed::tasks::detail {

/// Whether a checkpoint, as from read_model, holds a BERT.
bool holds_bert(const Archive& checkpoint);

/// All that gives a BERT's weights their meaning. nn/bert_folder.hpp names their scopes.
struct BertConfig {
  nn::BertOptions options;
  datasets::WordPiece pieces;
  int window = 0;  // the most pieces that it reads at once, with [CLS] and [SEP]

  /// Throws, naming the file, if the checkpoint holds no BERT or its parts do not fit each other.
  static BertConfig read(const Archive& checkpoint);
  Archive describe();

  Fields fields() { return {{"window", &window}}; }
  /// Sets the window. Throws if the options ask for another shape, or for what a BERT does not have: word
  /// vectors, other positions, no attention.
  void apply(const TrainOptions& asked);

  /// Warns if the pieces do not suit the model, or the training text, which has so many unknown ones.
  void note_misfits(const TrainingRun& run, Index unknown, Index all) const;
};

/// `ids` between [CLS] and [SEP].
std::vector<Id> framed(std::span<const Id> ids, const datasets::WordPiece& pieces);

/// All of an explanation but its task and predictions. Its tokens and its pieces are [CLS], as many of `ids`
/// as fit, and [SEP]. Throws if there are no ids.
Explanation attention_maps(const nn::Bert& bert, const datasets::WordPiece& pieces, std::vector<Id> ids);

}  // namespace heed::tasks::detail
