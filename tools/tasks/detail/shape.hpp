#pragma once

#include <cmath>
#include <heed/core/error.hpp>
#include <heed/core/tensor.hpp>
#include <heed/tasks/options.hpp>

// The sizes that the recipes of the tagger, the classifier and the translator have in common.
namespace heed::tasks::detail {

inline void check_range(const char* name, double value, double least, double most) {
  if (std::isnan(value) || value < least || value > most) {
    throw Error("{} is {}, outside {} to {}", name, value, least, most);
  }
}

/// Throws if a size is out of range.
template <class AnyRecipe>
void check_shape(const AnyRecipe& recipe, int least_layers, int least_length) {
  check_range("width", recipe.width, 1, 16'384);
  check_range("heads", recipe.heads, 1, 16'384);
  check_range("layers", recipe.layers, least_layers, 256);
  check_range("feed_forward", recipe.feed_forward, 1, 65'536);
  check_range("relative_reach", recipe.relative_reach, 0, 65'536);
  check_range("max_length", recipe.max_length, least_length, 65'536);
  if (recipe.width % recipe.heads != 0) {
    throw Error("a width of {} does not divide into {} heads", recipe.width, recipe.heads);
  }
}

/// The feed-forward part keeps its proportion to the width.
template <class AnyRecipe>
void apply_shape_options(const TrainOptions& options, AnyRecipe& recipe) {
  if (options.width) {
    recipe.feed_forward = static_cast<int>(Index{recipe.feed_forward} * *options.width / recipe.width);
    recipe.width = *options.width;
  }
  recipe.heads = options.heads.value_or(recipe.heads);
  recipe.layers = options.layers.value_or(recipe.layers);
  recipe.max_length = options.max_length.value_or(recipe.max_length);
  recipe.positions = options.positions.value_or(recipe.positions);
}

}  // namespace heed::tasks::detail
