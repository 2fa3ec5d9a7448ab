#include <algorithm>
#include <cmath>
#include <heed/tasks/detail/recipe.hpp>

namespace heed::tasks::detail {
namespace {

/// `usual` for a corpus of 200,000 tokens. One a quarter of that size gets twice as many, and so half the
/// steps.
int epochs_for(Index tokens, double usual) {
  const double epochs = usual * std::sqrt(200'000 / static_cast<double>(tokens));
  return static_cast<int>(std::lround(std::clamp(epochs, 2.0, 5 * usual)));
}

/// A small corpus gets small batches, or it would have too few steps.
int batch_tokens_for(Index tokens) {
  return static_cast<int>(std::clamp<Index>(tokens / 30, 32, 600));
}

/// With `max_words` rows for words, the tables stay within 20 MB at width 128.
Index buckets_for(Index tokens) {
  return std::clamp<Index>(tokens / 2, 1'024, 28'000);
}

}  // namespace

Recipe tagger_recipe(const datasets::Corpus& corpus) {
  const Index tokens = corpus.lengths.total();
  const Index buckets = buckets_for(tokens);
  Recipe recipe;
  recipe.features = {.buckets = buckets,
                     .prefixes = 5,
                     .suffixes = 5,
                     .characters = corpus.tokenizer.needs_segmenter(),
                     .shape = true,
                     .lower_case = true};
  recipe.segment_features = {.buckets = buckets, .characters = true, .shape = true, .bigrams = true};
  recipe.epochs = epochs_for(tokens, 12);
  recipe.batch_tokens = batch_tokens_for(tokens);
  return recipe;
}

Recipe classifier_recipe(const datasets::Corpus& corpus) {
  const Index tokens = corpus.lengths.total();
  Recipe recipe;
  recipe.features = {.buckets = buckets_for(tokens),
                     .prefixes = 5,
                     .suffixes = 5,
                     .shape = true,
                     .lower_case = true,
                     .bigrams = true};
  recipe.learning_rate = 1e-3F;
  recipe.epochs = epochs_for(tokens, 5);
  recipe.batch_tokens = batch_tokens_for(tokens);
  return recipe;
}

}  // namespace heed::tasks::detail
