#pragma once

#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/texts/training.hpp>

// Learning from a few examples a class. A new head over [CLS] would need hundreds, so the model keeps a
// sentence encoder's own vector. As in SetFit (Tunstall et al., 2022), training draws the vectors of a class
// together and sets the classes at right angles. Here each is drawn towards a fixed direction rather than
// towards other examples, so the loss is a mean over texts, and ranks can share a batch.
namespace heed::tasks::detail {

/// Whether this is how the run would learn.
bool learns_from_few(Examples examples, const TrainOptions& options);

/// Sets the head's rows to the orthonormal directions that lie nearest to the classes' centres.
void aim_at_classes(ClassifierModel& model, Examples examples, const Progress& progress);
/// Of the cosines with those directions.
Tensor loss_of_cosines(const Tensor& cosines, const Ids& labels, const CrossEntropyOptions& unused);
/// Makes the head give a text the class whose centre is nearest, in the model and in a checkpoint of it.
void choose_by_centres(ClassifierModel& model, Examples examples, const Progress& progress,
                       Archive& checkpoint);

}  // namespace heed::tasks::detail
