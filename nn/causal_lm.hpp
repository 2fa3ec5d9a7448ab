#pragma once

#include <heed/nn/bert.hpp>
#include <heed/nn/sampling.hpp>

namespace heed::nn {

/// A decoder of a published family, such as GPT-2 or Llama, which predicts each next token. Its parameters
/// lie under "bert" and "lm_head", as `read_bert` gives them.
struct CausalLm {
  Bert body;
  Linear output;  // [vocabulary_size, width]; usually the word embeddings

  /// Throws if the family is an encoder's, or a size is out of range.
  CausalLm(const Scope& scope, const BertOptions& options);

  /// The logits of what follows each token: `[tokens, vocabulary_size]`
  Tensor operator()(const Ids& ids, const Lengths& lengths) const;
};

struct GenerationOptions {
  Index max_tokens = 64;
  SamplingOptions sampling{.temperature = 0};
  /// Prompt i draws from the seed and `first_prompt` + i, so the rest of its batch does not matter.
  std::uint64_t seed = 1;
  Index first_prompt = 0;
  /// How many tokens open every text, like Llama's <s>. They stay when a text is cut.
  Index opening_tokens = 0;
  /// Gets each token as soon as it is chosen.
  std::function<void(std::size_t prompt, Id token)> on_token{};
};

/// Continues prompts of any lengths side by side, each up to one of the model's `end_ids`, which is left out.
/// A text that outgrows `max_length` loses its start, up to half of it. Throws if a prompt is empty.
std::vector<std::vector<Id>> generate(const CausalLm& model, const std::vector<std::vector<Id>>& prompts,
                                      const GenerationOptions& options = {});

namespace detail {
/// Throws if the family is an encoder's.
void require_decoder(const BertOptions& options);
}  // namespace detail

}  // namespace heed::nn
