#include <algorithm>
#include <cmath>
#include <heed/tasks/detail/recipe.hpp>

// The values were chosen on dev data. docs/accuracy.md says what each part earns.
namespace heed::tasks::detail {
namespace {

/// `usual` for a corpus of 200,000 tokens, and more for a smaller one, up to `most`.
double scaled(Index tokens, double usual, double power, double most) {
  return std::min(most, usual * std::pow(200'000 / static_cast<double>(tokens), power));
}

int epochs_for(Index tokens, double usual, double power) {
  return static_cast<int>(std::max(2L, std::lround(scaled(tokens, usual, power, 5 * usual))));
}

/// A small corpus gets small batches, or it would have too few steps.
int batch_tokens_for(Index tokens) {
  return static_cast<int>(std::clamp<Index>(tokens / 50, 32, 600));
}

/// The tables stay under 40 MB, which loads within a few hundredths of a second.
Index buckets_for(Index tokens, Index most) {
  return std::clamp<Index>(4 * tokens, 1'024, most);
}

/// Whether nearly every token is one character, as in Chinese or Japanese that comes without spaces.
bool is_read_by_characters(const datasets::Corpus& corpus) {
  const auto starts_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; };
  Index single = 0;
  for (Id form = 0; form < corpus.forms.size(); ++form) {
    if (std::ranges::count_if(corpus.forms[form], starts_character) == 1) single += corpus.forms.count(form);
  }
  return 4 * single > 3 * corpus.lengths.total();
}

}  // namespace

Recipe tagger_recipe(const datasets::Corpus& corpus) {
  const Index tokens = corpus.lengths.total();
  const Index buckets = buckets_for(tokens, 48'000);
  Recipe recipe;
  recipe.width = 96;
  recipe.feed_forward = 192;
  recipe.neighbours = true;
  recipe.features = {.buckets = buckets,
                     .prefixes = 5,
                     .suffixes = 5,
                     .max_ngram = 4,
                     .shape = true,
                     .lower_case = true,
                     .bigrams = true};
  if (corpus.tokenizer.needs_segmenter()) {  // its words are short, and each character means something
    recipe.features = {.buckets = buckets,
                       .prefixes = 2,
                       .suffixes = 2,
                       .characters = true,
                       .shape = true,
                       .lower_case = true};
  }
  recipe.segment_features = {.buckets = buckets, .characters = true, .shape = true, .bigrams = true};

  recipe.dropout = 0.2F;
  recipe.input_dropout = 0.3F;
  recipe.word_dropout = 1;
  recipe.adversarial = 0.06F;
  recipe.adversarial_from = 0.2F;
  recipe.learning_rate = 3e-3F;
  recipe.weight_decay = 0.1F;
  recipe.average_decay = 0.998F;
  recipe.epochs = epochs_for(tokens, 10, 0.35);
  recipe.batch_tokens = batch_tokens_for(tokens);
  return recipe;
}

Recipe classifier_recipe(const datasets::Corpus& corpus) {
  const Index tokens = corpus.lengths.total();
  Recipe recipe;
  recipe.width = 128;
  recipe.feed_forward = 128;
  const bool is_large = tokens > 500'000;  // enough to learn how words combine
  recipe.layers = is_large ? 2 : 1;
  recipe.neighbours = is_large;
  recipe.features = {.buckets = buckets_for(tokens, 65'536),
                     .prefixes = 4,
                     .suffixes = 3,
                     .min_ngram = 5,
                     .max_ngram = 6,
                     .bigrams = true};
  if (is_read_by_characters(corpus)) {  // the model has to put the words together itself
    recipe.features = {.buckets = recipe.features.buckets, .bigrams = true};
    recipe.neighbours = true;
  }
  recipe.embedding_deviation = 0.003F;  // a rare word then says next to nothing until it is learned

  recipe.token_weight = 0.3F;
  recipe.adversarial = static_cast<float>(scaled(tokens, 0.09, 0.35, 0.18));
  recipe.learning_rate = 1e-3F;
  recipe.epochs = epochs_for(tokens, is_large ? 4 : 5, 0.25);
  recipe.batch_tokens = batch_tokens_for(tokens);
  return recipe;
}

}  // namespace heed::tasks::detail
