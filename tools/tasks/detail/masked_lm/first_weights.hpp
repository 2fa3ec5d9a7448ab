#pragma once

#include <heed/nn/bert.hpp>
#include <span>

// First values that spare a small BERT the longest part of its training. The architecture stays BERT's.
namespace heed::tasks::detail {

/// Makes heads 0, 1, 2, 3, ... of every layer look at distances −1, +1, −2, +2, ... From random weights, a
/// BERT guesses by frequency alone for thousands of steps, until positions, queries and keys agree.
void look_at_neighbours(nn::Bert& bert);

/// Makes the head guess each piece as often as it was counted.
void guess_by_frequency(nn::detail::MaskedLmHead& head, std::span<const Index> counts);

}  // namespace heed::tasks::detail
