#pragma once

#include <heed/tasks/results.hpp>
#include <string>
#include <string_view>

// Each page is one HTML file with no script, which loads nothing from elsewhere.
namespace heed::cli {

/// Scores, training curves, per-class table, confusion matrix and mistakes. `model` and `data` say what was
/// scored, and on what. The curves are left out if `history` is empty, and all else if `evaluation` is.
std::string report_page(std::string_view model, std::string_view data, const tasks::Evaluation& evaluation,
                        const tasks::History& history);

/// The predictions, a heat map for each layer and head, and the similarity of the learned positions.
std::string attention_page(std::string_view model, const tasks::Explanation& explanation);

/// Throws, naming the file, if it cannot be written. Refuses to replace an HDF5 file, which would be a model.
void write_page(const std::string& file, std::string_view page);

}  // namespace heed::cli
