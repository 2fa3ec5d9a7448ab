#include "training_flags.hpp"

#include <heed/core/ranks.hpp>
#include <heed/datasets/data_path.hpp>

#include "../output/text.hpp"

namespace heed::cli {
namespace {

Flags learning_flags(Request& request) {
  tasks::TrainOptions& options = request.training;
  return {
      {"--from", &options.from, "Update this model, or fine-tune this encoder", "MODEL.h5|FOLDER|NAME"},
      needing("--from",
              only_for(Trait::reads_words,
                       opposing("--replace-labels",
                                {"--keep-labels", &options.keep_labels,
                                 "Add the file's labels to the model's, though it has none of those"}))),
      needing("--from",
              only_for(Trait::reads_words, {"--replace-labels", &options.replace_labels,
                                            "Drop the model's labels, and start another job from it"})),
      needing("--from",
              only_for(Trait::takes_a_bert,
                       number_flag("--frozen-layers", &options.frozen_layers,
                                   "Leave a BERT's embeddings and N lowest layers as they are", 0, 256))),
      number_flag("--seed", &request.seed, "Fixes every random choice (default: 1)", 0, 2'147'483'647),
      number_flag("--epochs", &options.epochs, "Passes over the data (default: scaled to its size)", 1,
                  10'000),
      number_flag("--patience", &options.patience, "Stop after so many dev scores that are no better", 0),
      number_flag("--learning-rate", &options.learning_rate, "The peak learning rate", 0, 1e38, 0),
      number_flag("--batch-tokens", &options.batch_tokens, "Tokens in a batch", 1),
      number_flag("--dropout", &options.dropout, "On the embeddings and the residual branches", 0, 1, 1),
      training_precision_flag(request.precision),
      only_for(Trait::reads_words, {"--keep-private-data", &options.keep_private_data,
                                    "Learn and store addresses and long numbers"}),
      only_for(Trait::weighs_classes,
               {"--class-weights", &options.class_weights, "Make rare labels weigh as much as common ones"}),
      only_for(Trait::fills_masks, number_flag("--mask-rate", &request.masking.mask_rate,
                                               "The share of the pieces to guess (default: 0.15)", 0, 1, 0))};
}

Flags shape_flags(Request& request) {
  tasks::TrainOptions& options = request.training;
  using enum Trait;
  const auto from_scratch = [](Trait trait, const Flag& flag) {
    return only_for(trait, opposing("--from", flag));
  };
  return {number_flag("--width", &options.width, "The size of a token's vector", 1, 16'384),
          number_flag("--heads", &options.heads, "Attention heads; they must divide the width", 1, 16'384),
          number_flag("--layers", &options.layers, "Layers of the encoder, and of a decoder", 0, 256),
          number_flag("--max-length", &options.max_length, "Longer input is read in parts of this size", 1,
                      65'536),
          only_for(chooses_positions,
                   choice_flag("--positions", &request.positions, "What tells a token its place",
                               {"learned", "sinusoidal", "none"})),
          only_for(reads_words, {"--no-attention", &request.no_attention,
                                 "Leave attention out, to measure what it earns"}),
          pretokenized_flag(request),
          from_scratch(reads_words,
                       {"--vectors", &options.vectors, "GloVe, word2vec or fastText word vectors", "FILE"}),
          from_scratch(learns_subwords,
                       number_flag("--subwords", &options.subwords, "The most subwords to learn", 1, 1e6)),
          from_scratch(fills_masks, {"--cased", &request.masking.cased, "Keep capitals"})};
}

}  // namespace

Flags training_flags(Request& request) {
  return under("Learning", learning_flags(request)) + under("The model", shape_flags(request));
}

void complete_training_options(Request& request) {
  tasks::TrainOptions& options = request.training;
  options.vectors_encoding = request.reading.options().encoding;
  options.out = request.model;
  options.from = datasets::model_path(options.from);
  options.verbose = this_rank() == 0;
  options.warn = warn;
  options.seed = static_cast<std::uint64_t>(request.seed);
  options.input = request.input();
  if (request.no_attention) options.attention = false;
  if (request.positions == "learned") options.positions = tasks::Positions::learned;
  if (request.positions == "sinusoidal") options.positions = tasks::Positions::sinusoidal;
  if (request.positions == "none") options.positions = tasks::Positions::none;
  options.precision = chosen_precision(request.precision);
  if (options.width && options.heads && *options.width % *options.heads != 0) {
    throw UsageError("--heads must divide --width");
  }
}

}  // namespace heed::cli
