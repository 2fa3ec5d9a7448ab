#pragma once

#include <heed/tasks/masked_language_model.hpp>
#include <heed/tasks/multi_label_classifier.hpp>
#include <heed/tasks/translator.hpp>

#include "json.hpp"

// A line of `heed predict --json` for each task. The C library gives the same.
namespace heed::cli {

/// Of a classifier; `predictions` is empty for a blank text.
Json answer_as_json(const std::vector<tasks::Prediction>& predictions, bool with_top);
Json answer_as_json(const tasks::Labelling& labelling, const std::vector<std::string>& all_labels);
/// Of a regressor; nothing for a blank text.
Json answer_as_json(std::optional<double> value, int digits);
/// `indent` characters stood before the text in the input.
Json answer_as_json(const tasks::Tagging& tagging, std::size_t indent);
Json answer_as_json(const std::vector<datasets::ParsedSentence>& sentences);
Json answer_as_json(const tasks::Translation& translation);
Json answer_as_json(const tasks::Filling& filling);

/// A row of `[texts, width]` as a JSON array.
std::string embedding_of(const Tensor& vectors, Index row);
/// The lines of `heed embed`. An empty text has no vector.
std::string embedding_lines(const Tensor& vectors, std::span<const std::string> texts);

Json sentence_as_json(const datasets::ParsedSentence& sentence);
/// The significant digits of a regressor's values.
int digits_of_values(const Archive& checkpoint);

}  // namespace heed::cli
