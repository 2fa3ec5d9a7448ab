#pragma once

#include <heed/autograd/checkpoint.hpp>
#include <heed/tasks/detail/pretrained.hpp>
#include <heed/tasks/detail/recipe.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <optional>
#include <string>
#include <vector>

namespace heed::tasks::detail {

/// What takes the place of the recipe's architecture and the lexicon's words, in a model built on a BERT.
struct BertBlueprint {
  nn::BertOptions options;
  datasets::WordPiece pieces;
  std::optional<int> frozen_layers{};
  /// Whether the tokeniser's rules and the lists of training words hold. Only a tagger that was fine-tuned
  /// here has them.
  bool knows_words = false;
};

/// All of a model but its weights.
struct Blueprint {
  std::string task;
  Recipe recipe;
  datasets::Lexicon lexicon;
  /// The first so many words have a learned row. Those after them are known only by their word vectors.
  Index learned_words = 0;
  Index vector_width = 0;  // 0 without word vectors

  // For a tagger.
  std::vector<std::string> fine_labels;
  std::vector<std::string> rare_words;       // seen in training, but without a learned row
  std::vector<std::string> ambiguous_words;  // seen with several tags
  bool iob1 = false;                         // its spans open with I, and B only parts neighbours

  std::optional<BertBlueprint> bert;

  bool knows_words() const { return !bert || bert->knows_words; }
};

Archive describe(const Blueprint& blueprint);
/// Throws, naming the file, unless it holds a model for `task`. If that is empty, any model that can be
/// fine-tuned will do: a tagger, a classifier, or a BERT with any head or none.
Blueprint read_blueprint(const Archive& checkpoint, std::string_view task = {});

/// The recipe that a checkpoint of the tagger's or the classifier's own network holds. Throws if it is
/// unsound.
Recipe read_recipe(const Archive& checkpoint);
/// Sets what a checkpoint says of how its BERT was fine-tuned.
void read_bert_recipe(const Archive& checkpoint, Recipe& recipe);

/// Throws if a size is out of range.
void check_recipe(const Recipe& recipe);
/// The pieces of text in a window of `length`, beside [CLS] and [SEP]. Throws if there is no room for one, or
/// the BERT has too few positions.
int pieces_per_window(Index length, const nn::BertOptions& bert);

}  // namespace heed::tasks::detail
