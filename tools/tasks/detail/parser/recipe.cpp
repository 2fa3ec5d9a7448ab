// Trees take a deeper network than tags, and longer training. The values were chosen on dev data.

#include <heed/tasks/detail/parser/model.hpp>

namespace heed::tasks::detail {
namespace {

ScratchDefaults parser_from_scratch(const RecipeInput& input) {
  const Index tokens = input.corpus.lengths.total();
  const bool is_unspaced = rules_of(input.corpus.tokenizer).needs_segmenter;
  ScratchDefaults defaults = defaults_for_words(input.corpus);
  ScratchConfig& config = defaults.config;
  config.width = 192;
  config.feed_forward = 384;
  config.layers = 1;
  config.recurrent_layers = 3;
  config.neighbours = false;
  config.positions = Positions::none;
  config.features.bigrams = false;
  if (!is_unspaced) config.segment_features = config.features;

  SupervisedHyperparameters& learning = defaults.learning;
  learning.dropout = 0.25F;
  learning.epochs = rounded(scaled(tokens, 10, 0.5, 60), 3);
  learning.batch_tokens = batch_tokens_for(tokens, 1000);
  learning.segment_share = is_unspaced ? 0.6F : 0.2F;
  learning.windows_apart = false;
  defaults.update_slowdown = 6;  // nothing is rehearsed
  return defaults;
}

void parser_fine_tuning(const RecipeInput& input, const PretrainedFacts& facts,
                        SupervisedHyperparameters& learning) {
  // A large encoder needs fewer passes, if the heads keep up with it.
  const bool is_large = facts.layers >= 12 && facts.words > 100'000;
  learning.epochs *= is_large ? 2 : 3;
  learning.head_rate_factor = is_large ? 15 : 5;
  if (is_large && !input.run.options().frozen_layers) learning.frozen_by_end = 0.6F;
  learning.segment_share = facts.is_unspaced ? 0.5F : 0.12F;
  learning.windows_apart = false;
}

}  // namespace

const Recipe parser_recipe{parser_from_scratch, parser_fine_tuning};

}  // namespace heed::tasks::detail
