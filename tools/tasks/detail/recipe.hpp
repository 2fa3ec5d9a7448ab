#pragma once

#include <heed/datasets/corpus.hpp>
#include <heed/tasks/options.hpp>

// Every hyper-parameter. A new one needs a field, and a line in `for_each_setting`. A checkpoint that lacks a
// setting gets the value written here, so a new part of the network must be off by default.
namespace heed::tasks::detail {

/// What gives the weights their shapes and meaning. Fine-tuning keeps it.
struct Architecture {
  int width = 128;
  int heads = 4;
  int layers = 2;
  int feed_forward = 256;
  bool attention = true;
  bool neighbours = false;
  int relative_reach = 8;
  Positions positions = Positions::learned;
  int max_length = 256;
  float sinusoid_scale = 0.1F;
  datasets::FeatureOptions features{};
  datasets::FeatureOptions segment_features{};  // of the characters to segment, hashed into the same table

  bool operator==(const Architecture&) const = default;
};

struct Recipe : Architecture {
  int min_count = 2;  // a rarer word has no row of its own, only its features
  int max_words = 12'000;
  float embedding_deviation = 0.02F;
  int extra_vectors = 50'000;  // word vectors kept from the top of their file, beside those of training words
  float vector_scale = 0.2F;   // the root mean square that each word vector is given

  float dropout = 0.25F;
  float input_dropout = 0.25F;
  float word_dropout = 0.25F;  // see BatchOptions
  float smoothing = 0.05F;
  bool class_weights = false;
  float fine_weight = 0.5F;    // of the loss on the second tags
  float segment_weight = 1;    // of the loss on segmentation
  float token_weight = 0;      // of the loss on each token of a text guessing the text's label
  float adversarial = 0;       // the size of the noise on the embeddings; see optim::adversarial
  float adversarial_from = 0;  // the shares of the run between which it grows from nothing
  float adversarial_full = 0.3F;

  int epochs = 1;
  int patience = 0;
  int batch_tokens = 600;
  float learning_rate = 2e-3F;
  float table_rate_factor = 1;
  float fine_tuning_rate_factor = 0.5F;
  float warmup = 0.05F;
  float beta2 = 0.99F;
  float weight_decay = 0.01F;
  float clip_norm = 1;
  float average_decay = 0.995F;
};

/// Calls `visit(name, field)` for each setting, with its name under /config.
template <class AnyRecipe, class Visit>
void for_each_setting(AnyRecipe& recipe, const Visit& visit) {
  visit("width", recipe.width);
  visit("heads", recipe.heads);
  visit("layers", recipe.layers);
  visit("feed_forward", recipe.feed_forward);
  visit("attention", recipe.attention);
  visit("neighbours", recipe.neighbours);
  visit("relative_reach", recipe.relative_reach);
  visit("positions", recipe.positions);
  visit("max_length", recipe.max_length);
  visit("sinusoid_scale", recipe.sinusoid_scale);
  visit("features", recipe.features);
  visit("segment_features", recipe.segment_features);
  visit("min_count", recipe.min_count);
  visit("max_words", recipe.max_words);
  visit("embedding_deviation", recipe.embedding_deviation);
  visit("extra_vectors", recipe.extra_vectors);
  visit("vector_scale", recipe.vector_scale);
  visit("dropout", recipe.dropout);
  visit("input_dropout", recipe.input_dropout);
  visit("word_dropout", recipe.word_dropout);
  visit("smoothing", recipe.smoothing);
  visit("class_weights", recipe.class_weights);
  visit("fine_weight", recipe.fine_weight);
  visit("segment_weight", recipe.segment_weight);
  visit("token_weight", recipe.token_weight);
  visit("adversarial", recipe.adversarial);
  visit("adversarial_from", recipe.adversarial_from);
  visit("adversarial_full", recipe.adversarial_full);
  visit("epochs", recipe.epochs);
  visit("patience", recipe.patience);
  visit("batch_tokens", recipe.batch_tokens);
  visit("learning_rate", recipe.learning_rate);
  visit("table_rate_factor", recipe.table_rate_factor);
  visit("fine_tuning_rate_factor", recipe.fine_tuning_rate_factor);
  visit("warmup", recipe.warmup);
  visit("beta2", recipe.beta2);
  visit("weight_decay", recipe.weight_decay);
  visit("clip_norm", recipe.clip_norm);
  visit("average_decay", recipe.average_decay);
}

Recipe tagger_recipe(const datasets::Corpus& corpus);
Recipe classifier_recipe(const datasets::Corpus& corpus);

}  // namespace heed::tasks::detail
