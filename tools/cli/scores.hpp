#pragma once

#include <heed/tasks/results.hpp>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace heed::cli {

/// One line, like "test accuracy 95.12%, macro-F1 ...".
void print_headline(std::string_view name, const tasks::Evaluation& scores);
/// Every score, and the table of classes.
void print_scores(const tasks::Evaluation& scores);
nlohmann::ordered_json scores_as_json(const tasks::Evaluation& scores);

/// Warns of labels that the model lacks, and of a model that gives one answer to everything.
void warn_about(std::string_view data, const tasks::Evaluation& scores);

}  // namespace heed::cli
