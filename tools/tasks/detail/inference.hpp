#pragma once

#include <functional>
#include <heed/tasks/detail/network.hpp>
#include <span>
#include <vector>

namespace heed::tasks::detail {

using Logits = std::vector<float>;
using Forward = std::function<Tensor(const datasets::Batch&)>;

/// By the model's rules; or, if it is a BERT without any, as its own tokeniser finds words.
std::vector<datasets::Tokens> tokenize(const Blueprint& blueprint, std::span<const std::string> texts,
                                       Input input);

// These two run a network over texts of any length, a few windows at a time, so its memory stays bounded.

/// For each text, `[tokens, labels]`. Windows overlap, so that every token has context on both sides.
/// A BERT answers for a token at its first piece.
std::vector<Logits> token_logits(const Blueprint& blueprint, const datasets::Lexicon& lexicon,
                                 std::span<const datasets::Tokens> texts, const Forward& forward);
/// For each text, `[labels]`: the mean over its windows, weighted by their lengths.
std::vector<Logits> text_logits(const Blueprint& blueprint, std::span<const std::string> texts, Input input,
                                const Forward& forward);

/// The softmax of `logits / temperature`. Throws if a logit is not finite.
std::vector<double> probabilities(std::span<const float> logits, double temperature = 1);

/// All of an explanation but the predictions. Throws if there is no token.
Explanation look_inside(const Blueprint& blueprint, const Network& network, const datasets::Tokens& text);

}  // namespace heed::tasks::detail
