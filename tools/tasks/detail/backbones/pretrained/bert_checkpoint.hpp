#pragma once

#include <heed/datasets/pretrained_tokenizer.hpp>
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
  datasets::PretrainedTokenizer pieces;
  int window = 0;  // the most pieces that it reads at once, with [CLS] and [SEP]

  /// Throws, naming the file, if the checkpoint holds no BERT or its parts do not fit each other.
  static BertConfig read(const Archive& checkpoint);
  Archive describe();
  /// How many marks stand around one text, and how many of them before it.
  Index marks() const { return std::ssize(pieces.with_marks({}).ids); }
  Index marks_before() const;

  static Fields fields_of(int& window) { return {{"window", &window}}; }
  Fields fields() { return fields_of(window); }
  /// Sets the window. Throws if the options ask for another shape, or for what a BERT does not have: word
  /// vectors, other positions, no attention.
  void apply(const TrainOptions& asked);

  /// Warns if the pieces do not suit the model, or the training text, which has so many unknown ones.
  void note_misfits(const TrainingRun& run, Index unknown, Index all) const;
};

/// A piece as the vocabulary spells it, unless that is by its bytes: "▁café" rather than "ĠcafÃ©".
std::string legible(const datasets::PretrainedTokenizer& pieces, Id id);

/// All of an explanation but its task and predictions. Its tokens are the pieces, which must fit the model.
Explanation attention_maps(const nn::Bert& bert, const datasets::PretrainedTokenizer& pieces,
                           const datasets::MarkedPieces& text);

}  // namespace heed::tasks::detail
