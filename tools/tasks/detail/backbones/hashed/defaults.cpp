#include <algorithm>
#include <cmath>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/spans.hpp>
#include <heed/tasks/detail/backbones/hashed/hashed.hpp>

// The values were chosen on dev data. docs/accuracy.md says what each part earns.
namespace heed::tasks::detail {
namespace {

/// `usual` for a corpus of 200,000 tokens, and more for a smaller one, up to `most`.
double scaled(Index tokens, double usual, double power, double most) {
  return std::min(most, usual * std::pow(200'000 / static_cast<double>(tokens), power));
}

int rounded(double value, int least) {
  return std::max(least, static_cast<int>(std::lround(value)));
}

/// A small corpus gets small batches, or it would have too few steps.
int batch_tokens_for(Index tokens, Index most) {
  return static_cast<int>(std::clamp<Index>(tokens / 50, 32, most));
}

/// Whether nearly every token is one character, as in Chinese or Japanese that comes without spaces.
bool is_read_by_characters(const datasets::Corpus& corpus) {
  const auto starts_character = std::not_fn(datasets::detail::continues_character);
  Index single = 0;
  for (Id form = 0; form < corpus.forms.size(); ++form) {
    if (std::ranges::count_if(corpus.forms[form], starts_character) == 1) single += corpus.forms.count(form);
  }
  return 4 * single > 3 * corpus.lengths.total();
}

HashedDefaults defaults_for_words(const datasets::Corpus& corpus) {
  const Index tokens = corpus.lengths.total();
  // The table stays under 20 MB, which loads within a few hundredths of a second.
  const Index buckets = std::clamp<Index>(4 * tokens, 1'024, 48'000);
  HashedConfig config;
  config.width = 96;
  config.feed_forward = 192;
  config.neighbours = true;
  config.features = {.buckets = buckets,
                     .prefixes = 5,
                     .suffixes = 5,
                     .max_ngram = 4,
                     .shape = true,
                     .lower_case = true,
                     .bigrams = true};
  if (corpus.tokenizer.needs_segmenter()) {  // its words are short, and each character means something
    config.features = {.buckets = buckets,
                       .prefixes = 2,
                       .suffixes = 2,
                       .characters = true,
                       .shape = true,
                       .lower_case = true};
  }
  config.segment_features = {.buckets = buckets, .characters = true, .shape = true, .bigrams = true};
  config.input_dropout = 0.3F;

  SupervisedHyperparameters learning;
  learning.dropout = 0.2F;
  learning.word_dropout = 1;
  learning.smoothing = 0.05F;
  learning.adversarial = 0.06F;
  learning.adversarial_from = 0.2F;
  learning.learning_rate = 3e-3F;
  learning.weight_decay = 0.1F;
  learning.average_decay = 0.998F;
  learning.epochs = rounded(scaled(tokens, 10, 0.35, 50), 2);
  learning.batch_tokens = batch_tokens_for(tokens, 600);
  return {config, learning};
}

/// Short runs have little time to overfit, and much noise would only slow them down.
HashedDefaults defaults_for_tags(const datasets::Corpus& corpus) {
  const Index tokens = corpus.lengths.total();
  auto [config, learning] = defaults_for_words(corpus);
  if (datasets::is_bio(corpus.labels.entries())) {
    // Most names in new text are new, so it must not learn by heart.
    config.features.bigrams = false;
    config.embedding_deviation = 0.06F;
    config.input_dropout = 0.4F;
  } else if (tokens > 50'000) {
    learning.epochs = rounded(scaled(tokens, 7, 0.5, 50), 2);
    learning.dropout = static_cast<float>(std::max(0.05, scaled(tokens, 0.05, 1, 0.2)));
    config.input_dropout = static_cast<float>(std::max(0.1, scaled(tokens, 0.1, 1, 0.3)));
    learning.word_dropout = 2;
  }
  return {config, learning};
}

HashedDefaults defaults_for_trees(const datasets::Corpus& corpus) {
  const Index tokens = corpus.lengths.total();
  const bool is_unspaced = corpus.tokenizer.needs_segmenter();
  auto [config, learning] = defaults_for_words(corpus);
  config.width = 192;
  config.feed_forward = 384;
  config.layers = 1;
  config.recurrent_layers = 3;
  config.neighbours = false;
  config.positions = Positions::none;
  config.features.bigrams = false;
  if (!is_unspaced) config.segment_features = config.features;

  learning.dropout = 0.25F;
  learning.epochs = rounded(scaled(tokens, 10, 0.5, 60), 3);
  learning.batch_tokens = batch_tokens_for(tokens, 1000);
  learning.segment_share = is_unspaced ? 0.6F : 0.2F;
  learning.windows_apart = false;
  return {config, learning};
}

HashedDefaults defaults_for_texts(const datasets::Corpus& corpus, const TrainOptions& options, Index taught) {
  const int heads = options.heads.value_or(0);
  const Index tokens = corpus.lengths.total();
  const bool pairs = !corpus.segments.empty();
  const Index all_texts = corpus.lengths.size() / (pairs ? 2 : 1);
  const Index texts = all_texts - taught;  // a teacher's must not make the model slower
  HashedConfig config;
  // Few labels cannot fill a wide model, however long their texts are.
  config.width = 16 * std::min(rounded(8 * std::cbrt(static_cast<double>(texts) / 6'000), 4), 8);
  const bool is_large = texts > 40'000;  // enough labels to learn how words combine
  // A narrow model does as well on a choice of two or three, unless it also has to put words together.
  const bool is_narrowed = config.width > 64 && corpus.targets.front() != no_label &&
                           corpus.labels.size() <= 3 && !pairs && !is_large && taught == 0 &&
                           !is_read_by_characters(corpus);
  if (is_narrowed) config.width = 64;
  if (heads > 0 && config.width % heads != 0) config.width = 128;
  config.feed_forward = config.width;
  config.max_length = 64;  // the maximum over many more tokens is that of rare words, which tell nothing
  config.layers = is_large ? 2 : 1;
  config.neighbours = is_large;
  config.features = {.buckets = std::clamp<Index>(tokens / 2, 1'024, 65'536),
                     .prefixes = 4,
                     .suffixes = 3,
                     .min_ngram = 5,
                     .max_ngram = 6,
                     .bigrams = true};
  if (is_read_by_characters(corpus)) {  // the model has to put the words together itself
    config.features = {.buckets = config.features.buckets, .bigrams = true};
    config.neighbours = true;
    config.max_length *= 2;  // a word is about two characters
  }
  config.embedding_deviation = 0.003F;  // a rare word then says next to nothing until it is learned

  SupervisedHyperparameters learning;
  learning.dropout = is_narrowed ? 0.15F : 0.25F;
  learning.word_dropout = 0.25F;
  learning.smoothing = 0.05F;
  learning.token_weight = 0.3F;
  // Noise is sized by all of a window and falls on its few telling words. The longer the text, the less a
  // window tells, so noise fades from texts of 25 tokens to those of 400.
  const double length = static_cast<double>(tokens) / static_cast<double>(all_texts);
  const double shortness = std::clamp(std::log(400 / length) / std::log(400.0 / 25), 0.0, 1.0);
  learning.adversarial = static_cast<float>(shortness * scaled(tokens, 0.09, 0.35, 0.18));
  learning.learning_rate = is_narrowed ? 1.5e-3F : 1e-3F;
  learning.average_decay = 0.995F;
  learning.epochs = rounded(scaled(tokens, is_large ? 4 : 5, 0.25, 25), 2);
  learning.batch_tokens = batch_tokens_for(tokens, 600);
  // The linear model is fitted once for each label, which beyond this many would outlast the training.
  learning.linear_cost = corpus.labels.size() <= 1'000 ? 1 : 0;
  if (pairs) {  // the answer lies in how the texts relate, which no word alone tells
    config.pairs = true;
    config.layers = 2;
    config.max_length *= 2;
    learning.token_weight = learning.linear_cost = 0;
  }
  return {config, learning};
}

}  // namespace

HashedDefaults hashed_defaults(const datasets::Corpus& corpus, const TrainOptions& options, Needs needs,
                               Index taught) {
  if (needs == Needs::trees) return defaults_for_trees(corpus);
  return corpus.tagged ? defaults_for_tags(corpus) : defaults_for_texts(corpus, options, taught);
}

}  // namespace heed::tasks::detail
