#pragma once

#include <heed/tasks/detail/report/report_data.hpp>
#include <heed/tasks/results.hpp>

// The words that drove an answer, in each form that a command may show.
namespace heed::tasks::detail {

inline constexpr std::size_t shown_bytes_of_mistake = 600;

/// `indent` characters stood before the text in the input.
Json explanation_as_json(const std::vector<WordWeight>& weights, std::size_t indent);

/// Like "dull +2.10, but -0.35": the first five for each label.
std::string top_words(const std::vector<WordWeight>& weights);

/// Calls `visit` with the parts of one text of a pair, in order, and the weight of each for `label`: from -1
/// to 1, relative to the largest.
void for_each_shade(std::string_view text, bool is_pair, const std::vector<WordWeight>& weights,
                    std::string_view label,
                    const std::function<void(std::string_view part, double shade)>& visit);

/// For each label, a line of the text with the words for it on blue, and those against on orange.
std::string in_colours(std::string_view text, std::string_view pair, const std::vector<WordWeight>& weights);

}  // namespace heed::tasks::detail
