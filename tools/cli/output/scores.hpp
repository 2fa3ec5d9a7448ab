#pragma once

#include "json.hpp"
#include "pages/pages.hpp"

namespace heed::cli {

/// How a model did, in each form that a command may show.
struct Scores {
  std::string headline;  // like "accuracy 95.12%, macro-F1 ..."
  std::string table;     // whole lines
  Json json;
  std::string page;
};

/// These also warn of what the user should know, like labels that the model lacks.
Scores scores_of(const Scored& scored, const tasks::Evaluation& evaluation);
Scores scores_of(const Scored& scored, const tasks::ParserEvaluation& evaluation);
Scores scores_of(const Scored& scored, const tasks::RegressionEvaluation& evaluation);
Scores scores_of(const Scored& scored, const tasks::TranslationEvaluation& evaluation);
Scores scores_of(const Scored& scored, const tasks::MaskedLmEvaluation& evaluation);

void warn_of_length_limit(Index translations_cut_short);

}  // namespace heed::cli
