#pragma once

#include <heed/datasets/treebank.hpp>

namespace heed::tasks::detail::html {

/// The first words of a sentence in a row, with their tags and lemmas, under an arrow from the head of each.
std::string tree(const datasets::ParsedSentence& sentence, std::size_t most_words);

}  // namespace heed::tasks::detail::html
