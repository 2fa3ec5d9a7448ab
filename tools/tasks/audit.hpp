#pragma once

#include <heed/datasets/examples.hpp>
#include <heed/tasks/options.hpp>
#include <heed/tasks/report.hpp>
#include <span>

namespace heed::tasks {

/// What cross-validation says of a labelled set.
struct Audit {
  /// For each score, the headline first: its name in the JSON of `heed eval`, and its value in each fold.
  std::vector<std::pair<std::string, std::vector<double>>> scores;

  /// The answers that a model trained on the other folds disputes, the least believable first. `expected` is
  /// the given answer and `predicted` the model's. For a regressor, the tenth with the largest errors.
  std::vector<Mistake> suspects;
  /// Groups of examples with the same text and different answers, by their indices.
  std::vector<std::vector<std::size_t>> conflicts;
};

/// Trains a model for each of the `folds` on all the others, and saves none. Examples with the same text
/// share a fold. Throws if there are fewer than two folds or more than texts, and as training does.
Audit audit(std::span<const datasets::TextExample> examples, datasets::Target target, int folds = 5,
            const TrainOptions& options = {});
Audit audit(std::span<const datasets::TaggedSentence> sentences, int folds = 5,
            const TrainOptions& options = {});

}  // namespace heed::tasks
