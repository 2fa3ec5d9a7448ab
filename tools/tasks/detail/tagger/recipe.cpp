// The values were chosen on dev data.

#include <heed/tasks/detail/tagger/model.hpp>

namespace heed::tasks::detail {
namespace {

ScratchDefaults tagger_from_scratch(const RecipeInput& input) {
  const datasets::Corpus& corpus = input.corpus;
  const Index tokens = corpus.lengths.total();
  ScratchDefaults defaults = defaults_for_words(corpus);
  ScratchConfig& config = defaults.config;
  SupervisedHyperparameters& learning = defaults.learning;
  if (datasets::detail::is_bio(corpus.labels.entries())) {
    // Most names in new text are unseen, so it must not memorise. A learned CRF or an LSTM gains nothing.
    config.features.bigrams = false;
    config.embedding_deviation = 0.06F;
    config.input_dropout = 0.4F;
  } else if (tokens > 50'000) {
    // Short runs have little time to overfit, and much noise would only slow them down.
    learning.epochs = rounded(scaled(tokens, 7, 0.5, 50), 2);
    learning.dropout = static_cast<float>(std::max(0.05, scaled(tokens, 0.05, 1, 0.2)));
    config.input_dropout = static_cast<float>(std::max(0.1, scaled(tokens, 0.1, 1, 0.3)));
    learning.word_dropout = 2;
  }
  if (corpus.labels.size() > input.run.old_labels()) {
    // The encoder has learned to ignore a new tag's words, and unlearning that fast costs the old tags.
    defaults.update_epochs = 8;
    defaults.update_slowdown = 3;
  }
  return defaults;
}

}  // namespace

const Recipe tagger_recipe{tagger_from_scratch};

}  // namespace heed::tasks::detail
