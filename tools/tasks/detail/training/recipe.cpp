// The values were chosen on dev data.

#include <cmath>
#include <heed/tasks/detail/training/recipe.hpp>

namespace heed::tasks::detail {

double scaled(Index tokens, double standard, double power, double most) {
  return std::min(most, standard * std::pow(200'000 / static_cast<double>(tokens), power));
}

int rounded(double value, int least) {
  return std::max(least, static_cast<int>(std::lround(value)));
}

int batch_tokens_for(Index tokens, Index most) {
  return static_cast<int>(std::clamp<Index>(tokens / 50, 32, most));
}

ScratchDefaults defaults_for_words(const datasets::Corpus& corpus) {
  const Index tokens = corpus.lengths.total();
  // The table stays under 20 MB, which loads within a few hundredths of a second.
  const Index buckets = std::clamp<Index>(4 * tokens, 1'024, 48'000);
  ScratchConfig config;
  config.width = 96;
  config.feed_forward = 192;
  config.neighbours =
      true;  // worth 0.2 points on EWT's dev set; attention is worth 0.7, a third layer nothing
  config.features = {.buckets = buckets,
                     .prefixes = 5,
                     .suffixes = 5,
                     .max_ngram = 4,
                     .shape = true,
                     .lower_case = true,
                     .bigrams = true};
  if (rules_of(corpus.tokenizer).needs_segmenter) {
    // Without spaces, words are short and each character has a meaning.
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
  // Adversarial noise earns about 0.15 points of dev accuracy on EWT, and 0.45 on Chinese GSD.
  learning.adversarial = 0.06F;
  learning.adversarial_from = 0.2F;
  learning.learning_rate = 3e-3F;
  learning.weight_decay = 0.1F;
  learning.average_decay = 0.998F;
  learning.epochs = rounded(scaled(tokens, 10, 0.35, 50), 2);
  learning.batch_tokens = batch_tokens_for(tokens, 600);
  return {config, learning};
}

SupervisedHyperparameters fine_tuning_defaults(const datasets::Corpus& corpus, const BertConfig& model,
                                               double words) {
  const nn::BertOptions& bert = model.options;
  // 1 for bert-base. A smaller model bears a higher rate; and a tiny one knows less, so needs more epochs.
  const double smallness = 768 / static_cast<double>(bert.width) * std::sqrt(12.0 / std::max(bert.layers, 1));
  // A long text has one label for all its windows. A batch needs several labels, and one epoch over many such
  // texts shows each label often enough.
  const double words_per_label = corpus.tagged ? 1 : words / static_cast<double>(corpus.lengths.size());
  const double window_words = std::min(words_per_label, 0.75 * std::min(model.window, 512));
  const double least_passes = std::clamp(200 / words_per_label, 0.5, 1.0);
  const double passes = corpus.segments.empty() ? 2 : 3;  // how two texts relate is new to an encoder
  const double epochs = passes * std::clamp(std::pow(200'000 / words, 0.35), least_passes, 5.0) *
                        std::clamp(smallness / 4, 1.0, 3.0);

  SupervisedHyperparameters learning;
  learning.epochs = static_cast<int>(std::lround(epochs));
  learning.batch_tokens = static_cast<int>(std::clamp(words / 50, 64.0, std::max(640.0, 6 * window_words)));
  learning.learning_rate = static_cast<float>(std::min((corpus.tagged ? 7e-5 : 3e-5) * smallness, 2e-3));
  learning.warmup = 0.1F;
  learning.beta2 = 0.999F;
  if (model.family().block.norm == nn::Norm::before) {
    // Such a model is stable at any depth. It relies on a few huge activations, which dropout would remove.
    learning.learning_rate = static_cast<float>(
        std::min((corpus.tagged ? 1e-4 : 5e-5) * 768 / static_cast<double>(bert.width), 2e-3));
    learning.beta2 = 0.98F;
    learning.dropout = bert.dropout;
  }
  return learning;
}

}  // namespace heed::tasks::detail
