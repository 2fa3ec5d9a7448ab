#include <heed/autograd/tape.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/causal_lm.hpp>
#include <heed/nn/detail/family.hpp>

namespace heed::nn {
namespace {

/// A prompt that is being continued.
struct OpenText {
  std::size_t prompt;
  Random random;
  std::vector<Id> context;  // what the model reads
  Index cached = 0;         // how much of it the cache has
};

/// Feeds the model what its cache lacks of each text. → `[texts, vocabulary_size]`
Tensor next_logits(const CausalLm& model, std::vector<OpenText>& texts, EncoderCache& cache, Index to_come,
                   Index opening) {
  const Index room = model.body.options.max_length;
  std::vector<Id> ids;
  std::vector<Index> lengths;
  for (OpenText& text : texts) {
    if (std::ssize(text.context) > room) {
      const Index kept = room - std::min(to_come, room / 2);
      const Index first = std::clamp<Index>(opening, 0, kept - 1);
      text.context.erase(text.context.begin() + first, text.context.end() - (kept - first));
      if (std::exchange(text.cached, 0) > 0) cache.clear(static_cast<Id>(lengths.size()));
    }
    ids.insert(ids.end(), text.context.begin() + text.cached, text.context.end());
    lengths.push_back(std::ssize(text.context) - text.cached);
    text.cached = std::ssize(text.context);
  }
  return model.output(pool(model.body.step(std::move(ids), lengths, cache), lengths, Pooling::last));
}

}  // namespace

void detail::require_decoder(const BertOptions& options) {
  if (family_named(options.family, "CausalLm").block.causal) return;
  throw Error("a {} is an encoder, and a language model needs a decoder, such as a gpt2 or a llama",
              options.family);
}

CausalLm::CausalLm(const Scope& scope, const BertOptions& options)
    : body(scope / "bert", options),
      output(detail::vocabulary_layer(scope / "lm_head", body, Linear::Bias::no)) {
  detail::require_decoder(options);
}

Tensor CausalLm::operator()(const Ids& ids, const Lengths& lengths) const {
  return output(body(ids, lengths));
}

std::vector<std::vector<Id>> generate(const CausalLm& model, const std::vector<std::vector<Id>>& prompts,
                                      const GenerationOptions& options) {
  if (options.max_tokens < 0) throw Error("generate: max_tokens cannot be {}", options.max_tokens);
  const NoTape predicting;
  std::vector<OpenText> texts;
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    if (prompts[i].empty()) throw Error("generate: prompt {} has no tokens", i);
    texts.push_back({i, Random(options.seed).fork(options.first_prompt + i), prompts[i]});
  }

  std::vector<std::vector<Id>> generated(prompts.size());
  EncoderCache cache;
  for (Index step = 0; step < options.max_tokens && !texts.empty(); ++step) {
    const Tensor logits =
        next_logits(model, texts, cache, options.max_tokens - step - 1, options.opening_tokens);
    std::vector<Id> tokens(texts.size());
    parallel_for(std::ssize(texts), 1, [&](Index i, Index end) {
      tokens[i] = sample(slice(logits, 0, i, end), texts[i].random, options.sampling)[0];
    });
    std::vector<Id> kept;
    std::vector<OpenText> unfinished;
    for (Id i = 0; i < std::ssize(texts); ++i) {
      if (std::ranges::count(model.body.options.end_ids, tokens[i]) > 0) continue;
      generated[texts[i].prompt].push_back(tokens[i]);
      if (options.on_token) options.on_token(texts[i].prompt, tokens[i]);
      kept.push_back(i);
      unfinished.emplace_back(std::move(texts[i])).context.push_back(tokens[i]);
    }
    texts = std::move(unfinished);
    cache.select(std::move(kept));
  }
  return generated;
}

}  // namespace heed::nn
