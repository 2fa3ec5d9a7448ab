#pragma once

#include <heed/tasks/masked_language_model.hpp>
#include <heed/tasks/results.hpp>
#include <heed/tasks/translator.hpp>
#include <string>
#include <string_view>

// Each page is one HTML file with no script, which loads nothing from elsewhere.
namespace heed::cli {

/// Which model was scored, and on what.
struct Scored {
  std::string_view model;
  std::string_view data;
  const tasks::History& history;
};

/// What an evaluation counts, in the plural.
const char* items_of(const tasks::Evaluation& evaluation);

using NamedScores = std::vector<std::pair<std::string, tasks::Score>>;
NamedScores classes_of(const tasks::Evaluation& evaluation);
/// Those that it has, by name.
std::vector<std::pair<std::string, double>> scores_in(const tasks::ParserEvaluation& evaluation);

/// The training curves, unless the history is empty.
std::string report_page(const Scored& scored);
/// With the scores, a table of the classes, the confusion matrix and the mistakes.
std::string report_page(const Scored& scored, const tasks::Evaluation& evaluation);
/// With a table of the relations, and wrong attachments.
std::string report_page(const Scored& scored, const tasks::ParserEvaluation& evaluation);
/// With a scatter plot and the largest errors.
std::string report_page(const Scored& scored, const tasks::RegressionEvaluation& evaluation);
/// With BLEU, and the first translations beside their pairs.
std::string report_page(const Scored& scored, const tasks::TranslationEvaluation& evaluation);
std::string report_page(const Scored& scored, const tasks::MaskedLmEvaluation& evaluation);

/// The predictions, a heat map for each layer and head, and the similarity of the learned positions.
std::string attention_page(std::string_view model, const tasks::Explanation& explanation);
/// The translation of `text`, and heat maps of where the decoder looked.
std::string alignment_page(std::string_view model, std::string_view text, const tasks::Alignment& alignment);

/// Replaces the file whole, or throws and leaves it as it was. Refuses a file that is no page of ours.
void write_page(const std::string& file, std::string_view page);
/// Throws now if write_page would later. An existing file stays as it is.
void check_page(const std::string& file);

}  // namespace heed::cli
