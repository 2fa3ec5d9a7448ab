#pragma once

#include <heed/tasks/results.hpp>

#include "json.hpp"

// The words that drove an answer, in each form that a command may show.
namespace heed::cli {

inline constexpr std::size_t shown_bytes_of_mistake = 600;

/// At most so many bytes, ending with a whole character.
std::string_view start_of(std::string_view text, std::size_t bytes);

/// `indent` characters stood before the text in the input.
Json reasons_as_json(const std::vector<tasks::Reason>& reasons, std::size_t indent);

/// Like "dull +2.10, but -0.35": the first five for each label.
std::string weightiest_words(const std::vector<tasks::Reason>& reasons);

/// Calls `visit` with the parts of one text of a pair, in order, and how strongly each speaks for `label`:
/// from -1 to 1, beside the weightiest word.
void for_each_shade(std::string_view text, bool is_pair, const std::vector<tasks::Reason>& reasons,
                    std::string_view label,
                    const std::function<void(std::string_view part, double shade)>& visit);

/// Whether standard output is a terminal whose user has not turned colours off.
bool takes_colour();
/// For each label, a line of the text with the words for it on blue, and those against on orange.
std::string in_colours(std::string_view text, std::string_view pair,
                       const std::vector<tasks::Reason>& reasons);

}  // namespace heed::cli
