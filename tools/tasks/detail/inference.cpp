#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/datasets/plan.hpp>
#include <heed/tasks/detail/inference.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::Tokens;

constexpr Index tokens_per_pass = 1'024;

struct Piece {
  std::size_t text;
  datasets::Window window;
};

Tokens tokens_between(const Tokens& text, Index begin, Index end) {
  return {{text.surface.begin() + begin, text.surface.begin() + end},
          {text.forms.begin() + begin, text.forms.begin() + end}};
}

/// Each text must fit the model: row i of the batch is then token i.
datasets::Batch batch_of(const Blueprint& blueprint, const datasets::Lexicon& lexicon,
                         std::span<const Tokens> texts) {
  datasets::Batch batch = datasets::classifying_batch(lexicon, texts, blueprint.recipe.max_length);
  if (blueprint.vector_width == 0) return batch;

  // Many files of word vectors are all in lower case.
  static const datasets::Tokenizer lower = datasets::Tokenizer().lower_cased();
  std::vector<Id> ids;
  for (const Tokens& text : texts) {
    for (const std::string& form : text.forms) {
      const Id id = batch.ids[std::ssize(ids)];
      ids.push_back(id != 0 ? id : lexicon.words.id(lower.form(form)));
    }
  }
  batch.ids = std::move(ids);
  return batch;
}

/// Calls `visit` with batches that have a sequence for each of their pieces.
void for_each_pass(const Blueprint& blueprint, const datasets::Lexicon& lexicon,
                   std::span<const Tokens> texts, Index context,
                   const std::function<void(const datasets::Batch&, const std::vector<Piece>&)>& visit) {
  std::vector<Piece> pieces;
  std::vector<Tokens> tokens;
  Index pending = 0;
  const auto run = [&] {
    visit(batch_of(blueprint, lexicon, tokens), pieces);
    pieces.clear();
    tokens.clear();
    pending = 0;
  };
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const Index length = std::ssize(texts[i].forms);
    for (const auto& window : datasets::windows(length, blueprint.recipe.max_length, context)) {
      pieces.push_back({i, window});
      tokens.push_back(tokens_between(texts[i], window.begin, window.end));
      pending += std::max<Index>(1, window.end - window.begin);
      if (pending >= tokens_per_pass) run();
    }
  }
  if (!pieces.empty()) run();
}

}  // namespace

std::vector<Tokens> tokenize(const datasets::Tokenizer& tokenizer, std::span<const std::string> texts,
                             Input input) {
  const datasets::Tokenizer split = input == Input::pretokenized ? tokenizer.pretokenized() : tokenizer;
  std::vector<Tokens> tokens;
  tokens.reserve(texts.size());
  for (const std::string& text : texts) tokens.push_back(split(text));
  return tokens;
}

std::vector<Logits> token_logits(const Blueprint& blueprint, const datasets::Lexicon& lexicon,
                                 std::span<const Tokens> texts, const Forward& forward) {
  std::vector<Logits> result(texts.size());
  const Index context = blueprint.recipe.max_length / 4;
  for_each_pass(blueprint, lexicon, texts, context, [&](const auto& batch, const auto& pieces) {
    const Tensor logits = forward(batch);
    const Index labels = logits.shape()[1];
    Index sequence = 0;
    for (const auto& [text, window] : pieces) {
      const float* rows = logits.data() + batch.lengths.start(sequence++) * labels;
      result[text].insert(result[text].end(), rows + (window.own_begin - window.begin) * labels,
                          rows + (window.own_end - window.begin) * labels);
    }
  });
  return result;
}

std::vector<Logits> text_logits(const Blueprint& blueprint, std::span<const Tokens> texts,
                                const Forward& forward) {
  std::vector<Logits> result(texts.size(), Logits(static_cast<std::size_t>(blueprint.lexicon.labels.size())));
  for_each_pass(blueprint, blueprint.lexicon, texts, 0, [&](const auto& batch, const auto& pieces) {
    const Tensor logits = forward(batch);
    const float* next = logits.data();
    for (const auto& [text, window] : pieces) {
      const auto length = static_cast<float>(texts[text].forms.size());
      const float share = length == 0 ? 1 : static_cast<float>(window.end - window.begin) / length;
      for (float& logit : result[text]) logit += share * *next++;
    }
  });
  return result;
}

std::vector<double> probabilities(std::span<const float> logits, double temperature) {
  const double highest = *std::ranges::max_element(logits);
  std::vector<double> result;
  result.reserve(logits.size());
  double total = 0;
  for (const float logit : logits) total += result.emplace_back(std::exp((logit - highest) / temperature));
  if (!std::isfinite(total)) throw Error("the model's output is not finite: its weights have diverged");
  for (double& value : result) value /= total;
  return result;
}

Explanation look_inside(const Blueprint& blueprint, const TextEncoder& encoder, const Tokens& text) {
  if (text.forms.empty()) throw Error("the text has no tokens");
  const Index shown = std::min<Index>(std::ssize(text.forms), blueprint.recipe.max_length);
  const Tokens start = tokens_between(text, 0, shown);
  const Tensor positions = encoder.learned_positions();
  return {.task = blueprint.task,
          .tokens = start.surface,
          .cut = std::ssize(text.forms) - shown,
          .attention = encoder.attention_weights(batch_of(blueprint, blueprint.lexicon, {&start, 1})),
          .positions = positions.defined() ? positions.clone() : positions};
}

}  // namespace heed::tasks::detail
