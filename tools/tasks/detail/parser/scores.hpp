#pragma once

#include <heed/tasks/detail/parser/model.hpp>
#include <heed/tasks/detail/prediction/scorer.hpp>

// The scores of the CoNLL 2018 shared task (Zeman et al., 2018).
namespace heed::tasks::detail {

/// From the given words, or from the text that they came from.
Report evaluate(const ParserModel& model, Sentences examples, bool from_text,
                const OnProgress& progress = unobserved);
/// Throws if the sentences fill none of the model's columns.
void check_scorable(const ParserModel& model, Sentences examples);

}  // namespace heed::tasks::detail
