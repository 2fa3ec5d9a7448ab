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

/// Whether the run updates a model that was made from the names of its labels. That has learned from no real
/// example, so its first ones get this recipe, however many they are.
bool follows_names(const TrainingRun& run);

/// From 0 to 1: how far such an update may go beyond moving the centres, given each label's examples.
/// Learning to tell a few classes from the rest would take texts from the others.
float readiness_of(std::span<const float> counts);

/// Sets up such a run. If there are `centres`, they are the head. `sharpening` gets a function that tells how
/// much tuning has widened the logits.
void tune_under_probe(ClassifierModel& model, TextTraining& training, Examples examples,
                      const Tensor& centres, std::function<double()>& sharpening);

}  // namespace heed::tasks::detail
