// The values were chosen on dev data.

#include <algorithm>
#include <cmath>
#include <heed/tasks/detail/strings.hpp>
#include <heed/tasks/detail/texts/training.hpp>

namespace heed::tasks::detail {
namespace {

/// Whether nearly every token is one character, as in Chinese or Japanese that comes without spaces.
bool is_read_by_characters(const datasets::Corpus& corpus) {
  Index single = 0;
  for (Id form = 0; form < corpus.forms.size(); ++form) {
    if (code_points_in(corpus.forms[form]) == 1) single += corpus.forms.count(form);
  }
  return 4 * single > 3 * corpus.lengths.total();
}

}  // namespace

ScratchDefaults texts_from_scratch(const RecipeInput& input) {
  const datasets::Corpus& corpus = input.corpus;
  const auto soft = static_cast<Index>(input.counts.distilled);
  const int heads = input.run.options().heads.value_or(0);
  const Index tokens = corpus.lengths.total();
  const bool pairs = !corpus.segments.empty();
  const Index all_texts = corpus.lengths.size() / (pairs ? 2 : 1);
  const Index texts = all_texts - soft;  // distilled texts must not make the model larger
  ScratchConfig config;
  // Few examples cannot train a wide model, however long their texts are.
  config.width = 16 * std::min(rounded(8 * std::cbrt(static_cast<double>(texts) / 6'000), 4), 8);
  const bool is_large = texts > 40'000;  // enough examples to learn how words combine
  // With two or three classes a narrow model does as well, unless it has to combine words.
  const bool is_narrowed = config.width > 64 && corpus.targets.front() != no_label &&
                           corpus.labels.size() <= 3 && !pairs && !is_large && soft == 0 &&
                           !is_read_by_characters(corpus);
  if (is_narrowed) config.width = 64;
  if (heads > 0 && config.width % heads != 0) config.width = 128;
  config.feed_forward = config.width;
  config.max_length = 64;  // over a longer window, max pooling picks up rare words, which are noise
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
  learning.token_weight = 0.3F;  // a second loss: each token also predicts the text's label
  // Adversarial noise is scaled to the whole window, but falls on its few informative words. The longer the
  // text, the fewer of those a window has, so the noise fades out from texts of 25 tokens to those of 400.
  // On SST-2's dev set it earns about a point.
  const double length = static_cast<double>(tokens) / static_cast<double>(all_texts);
  const double shortness = std::clamp(std::log(400 / length) / std::log(400.0 / 25), 0.0, 1.0);
  learning.adversarial = static_cast<float>(shortness * scaled(tokens, 0.09, 0.35, 0.18));
  learning.learning_rate = is_narrowed ? 1.5e-3F : 1e-3F;
  learning.average_decay = 0.995F;
  learning.epochs = rounded(scaled(tokens, is_large ? 4 : 5, 0.25, 25), 2);
  learning.batch_tokens = batch_tokens_for(tokens, 600);
  // The encoder knows word order, and wins on sentences. A long text has one label for hundreds of words, too
  // little to train it on, and there a linear model wins. The dev set decides how much each of the two
  // counts. The linear model is fitted once for each label, which beyond this many would outlast the
  // training.
  learning.linear_cost = corpus.labels.size() <= 1'000 ? 1 : 0;
  if (pairs) {  // the answer lies in how the texts relate, which no word alone tells
    config.pairs = true;
    config.layers = 2;
    config.max_length *= 2;
    learning.token_weight = learning.linear_cost = 0;
  }
  return {config, learning};
}

}  // namespace heed::tasks::detail
