#include "options.hpp"

namespace heed::cli {
namespace {

Flags learning_flags(Options& given) {
  tasks::TrainOptions& options = given.request.training;
  return {
      {"--from", &options.from, "Update this model, or fine-tune this published one", "MODEL.h5|FOLDER|NAME"},
      needing("--from",

              opposing("--replace-labels",
                       {"--keep-labels", &options.keep_labels,
                        "Add the file's labels to the model's, though it has none of those"})),
      needing("--from", {"--replace-labels", &options.replace_labels,
                         "Drop the model's labels, and start another job from it"}),
      needing("--from",

              number_flag("--frozen-layers", &options.frozen_layers,
                          "Leave a published model's embeddings and N lowest layers as they are", 0, 256)),
      number_flag("--seed", &given.seed, "Fixes every random choice (default: 1)", 0, 2'147'483'647),
      number_flag("--epochs", &options.epochs, "Passes over the data (default: scaled to its size)", 1,
                  10'000),
      number_flag("--patience", &options.patience, "Stop after so many dev scores that are no better", 0),
      number_flag("--learning-rate", &options.learning_rate, "The peak learning rate", 0, 1e38, 0),
      number_flag("--batch-tokens", &options.batch_tokens, "Tokens in a batch", 1),
      number_flag("--dropout", &options.dropout, "On the embeddings and the residual branches", 0, 1, 1),
      training_precision_flag(given.precision),
      {"--keep-private-data", &options.keep_private_data, "Learn and store addresses and long numbers"},
      {"--class-weights", &options.class_weights, "Make rare labels count as much as common ones"}};
}

Flags shape_flags(Options& given) {
  tasks::TrainOptions& options = given.request.training;

  return {
      number_flag("--width", &options.width, "The size of a token's vector", 1, 16'384),
      number_flag("--heads", &options.heads, "Attention heads; they must divide the width", 1, 16'384),
      number_flag("--layers", &options.layers, "Layers of the encoder, and of a decoder", 0, 256),
      number_flag("--max-length", &options.max_length, "Longer input is read in parts of this size", 1,
                  65'536),

      choice_flag("--positions", &given.positions, "What tells a token its position",
                  {"learned", "sinusoidal", "none"}),
      {"--no-attention", &given.no_attention, "Leave attention out, to measure what it earns"},
      pretokenized_flag(given),
      opposing("--from", {"--vectors", &options.vectors, "GloVe, word2vec or fastText word vectors", "FILE"}),
      opposing("--from", number_flag("--subwords", &options.subwords, "The most subwords to learn", 1, 1e6))};
}

}  // namespace

Flags training_flags(Options& given) {
  return under("Learning", learning_flags(given)) + under("The model", shape_flags(given));
}

}  // namespace heed::cli
