#pragma once

#include <heed/autograd/parameters.hpp>
#include <heed/datasets/word_piece.hpp>
#include <heed/nn/bert.hpp>
#include <heed/tasks/options.hpp>
#include <heed/tasks/results.hpp>
#include <span>
#include <string>
#include <vector>

namespace heed::tasks::detail {

/// Whether a checkpoint, as from read_model, holds a BERT.
bool holds_bert(const Archive& checkpoint);

/// A BERT with all that gives its weights meaning. nn/bert_folder.hpp names the tasks and the scopes.
struct Pretrained {
  std::string source;  // for messages
  std::string task;
  nn::BertOptions options;
  datasets::WordPiece pieces;
  std::vector<std::string> labels{};  // of the "head", if it has one
  Archive weights{};                  // by their paths: "bert/...", "pooler/...", "masked_lm/...", "head/..."
};

/// Throws, naming the file, if the checkpoint holds no BERT or its parts do not fit each other.
Pretrained read_pretrained(const Archive& checkpoint);
/// All of a checkpoint but the weights.
Archive describe(const Pretrained& model);

/// Copies the weights under each of `scopes` that `start` has; the others keep their first values.
/// Throws, naming the file, if a scope's parameters differ from the model's.
void copy_weights(const Pretrained& start, Parameters& parameters, const std::vector<std::string>& scopes);

/// Throws if the options ask for another width, number of heads or layers, or for what a BERT does not have:
/// word vectors, other positions, no attention.
void check_keeps_shape(const Pretrained& start, const TrainOptions& options);

/// `ids` between [CLS] and [SEP].
std::vector<Id> framed(std::span<const Id> ids, const datasets::WordPiece& pieces);

/// All of an explanation but its task and predictions. Its tokens and its pieces are [CLS], as many of `ids`
/// as fit, and [SEP]. Throws if there are no ids.
Explanation look_inside(const nn::Bert& bert, const datasets::WordPiece& pieces, std::vector<Id> ids);

}  // namespace heed::tasks::detail
