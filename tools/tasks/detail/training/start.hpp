#pragma once

#include <heed/autograd/parameters.hpp>
#include <heed/core/archive.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <heed/tasks/detail/training/recipe.hpp>

namespace heed::tasks::detail {

/// What a run learns from: sentences with a tag for each word, or else texts.
struct TrainingExamples {
  const datasets::PackedSentences* sentences = nullptr;
  std::vector<datasets::TextExample> texts{};  // with one label or none
  bool are_pairs = false;                      // the two texts of each follow each other
  const datasets::Vocabulary& labels;
  ExampleCounts counts;
  int hints = 0;  // how many different hints the task gives; see datasets::detail::TaskColumns
};

/// The backbone's part of the set-up of a run, before the task adds its heads.
struct BackboneSetup {
  datasets::Corpus corpus;  // numbered as the backbone numbers its tokens
  SupervisedHyperparameters hyperparameters{};
  Archive description{};               // the backbone's part of the checkpoint
  std::vector<optim::Group> groups{};  // parameters with optimiser settings of their own
  Tensor word_vectors{};               // for "vectors/weight", if a file gave them
};

/// Each indexes the examples, and resolves the settings from the recipe, a stopped run and the options. The
/// first also updates a model that was trained so. They throw if the options do not suit the backbone.
BackboneSetup start_from_scratch(TrainingRun& run, const TrainingExamples& examples, const Recipe& recipe);
BackboneSetup start_from_pretrained(TrainingRun& run, const TrainingExamples& examples, const Recipe& recipe);

/// Gives an indexed corpus the examples' labels and pairs. Throws if it has no text.
datasets::Corpus with_targets(datasets::Corpus corpus, const TrainingExamples& examples);

/// The rules that split text into words: those of the run to resume, or else what `learn(least_texts)` gives.
datasets::Tokenizer word_rules(const TrainingRun& run, const std::function<datasets::Tokenizer(int)>& learn);

/// Maps each scope whose parameters have a row for each label to the name of that list of labels. The list
/// may grow or change its order.
using LabelRows = std::map<std::string, std::string>;

/// Copies the weights of `base` into the model of `description`. Words and labels go by their names. Throws
/// if a weight does not fit.
void copy_weights(const Archive& base, const Archive& description, bool replaces_labels, LabelRows named_rows,
                  Parameters& parameters);

}  // namespace heed::tasks::detail
