#pragma once

#include <algorithm>
#include <cmath>
#include <heed/nn/bert.hpp>
#include <heed/tasks/detail/recipe.hpp>

namespace heed::tasks::detail {

/// How to fine-tune a BERT on a corpus of words: as Devlin et al. (2019) do, scaled to the size of both.
/// Its `max_length` counts the pieces of a window, without [CLS] and [SEP].
inline Recipe bert_recipe(const datasets::Corpus& corpus, const nn::BertOptions& bert) {
  const auto words = static_cast<double>(corpus.lengths.total());
  // 1 for bert-base. A smaller model bears a higher rate; and a tiny one knows less, so needs more epochs.
  const double smallness = 768 / static_cast<double>(bert.width) * std::sqrt(12.0 / std::max(bert.layers, 1));
  const double epochs =
      2 * std::clamp(std::pow(200'000 / words, 0.35), 1.0, 5.0) * std::clamp(smallness / 4, 1.0, 3.0);

  Recipe recipe;
  recipe.max_length = static_cast<int>(bert.max_length - 2);
  recipe.dropout = 0.1F;
  recipe.word_dropout = 0;
  recipe.smoothing = 0;
  recipe.epochs = static_cast<int>(std::lround(epochs));
  recipe.batch_tokens = static_cast<int>(std::clamp(words / 50, 64.0, 640.0));
  recipe.learning_rate = static_cast<float>(std::min((corpus.tagged ? 7e-5 : 3e-5) * smallness, 2e-3));
  recipe.warmup = 0.1F;
  recipe.beta2 = 0.999F;
  recipe.weight_decay = 0.01F;
  recipe.average_decay = 0;
  return recipe;
}

}  // namespace heed::tasks::detail
