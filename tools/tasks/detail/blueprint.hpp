#pragma once

#include <heed/autograd/checkpoint.hpp>
#include <heed/tasks/detail/recipe.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <string>
#include <vector>

namespace heed::tasks::detail {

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
};

Archive describe(const Blueprint& blueprint);
/// Throws, naming the file, unless it holds a model for `task`; or for either task, if that is empty.
Blueprint read_blueprint(const Archive& checkpoint, std::string_view task = {});

/// Throws if a size is out of range.
void check_recipe(const Recipe& recipe);

}  // namespace heed::tasks::detail
