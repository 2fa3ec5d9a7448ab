#pragma once

#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/texts/training.hpp>

// Learning from a few examples a class. A new head over [CLS] would need hundreds, so the model keeps a
// sentence encoder's own vector. A linear probe is fitted to it first, and the encoder is then tuned under
// that fixed head, which disturbs it far less than a random one (Kumar et al., 2022).
namespace heed::tasks::detail {

/// Whether so many examples are few enough, in a run that allows for this recipe.
bool are_few(Index texts, Id labels, const TrainingRun& run);

/// Whether the run would use this recipe.
bool learns_from_few(Examples examples, const TrainingRun& run);

/// `[examples, width]`, from the encoder as it stands.
Tensor vectors_of(const ClassifierModel& model, Examples examples, const OnProgress& progress);
/// Sets the head to the logistic regression on those vectors.
void fit_head(ClassifierModel& model, Examples examples, const Tensor& vectors, const OnProgress& progress);
/// Cross-validates such a head, for answers to calibrate on.
std::vector<EnsembleLogits> cross_validate_head(const ClassifierModel& model, Examples examples,
                                                const Tensor& vectors, const OnProgress& progress);

}  // namespace heed::tasks::detail
