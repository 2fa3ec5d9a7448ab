#pragma once

#include <heed/tasks/classifier.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

// Zero-shot classification. A sentence encoder puts a text near the name of its class, so the names are a
// first guess at the classes' centres. Unlabelled texts move each centre to where its class really lies.
// Tuning the encoder on their guessed labels earned nothing on dev data.
namespace heed::tasks::detail {

/// An example for each name: its description, or else its own words. Throws unless there are two labels or
/// more, and each can be read.
std::vector<datasets::TextExample> described(std::span<const LabelName> names);

/// → `[labels, width]`, in the labels' natural order. All have the length that makes their products with a
/// text's unit vector roughly calibrated logits. Throws unless the run starts from a sentence encoder.
Tensor find_centres(const TrainingRun& run, std::span<const datasets::TextExample> descriptions,
                    std::span<const datasets::TextExample> unlabelled);

/// Marks a model whose head holds such centres.
struct NamesConfig {
  bool from_names = false;

  Fields fields() { return {{"from_names", &from_names, ConfigField::omitted}}; }
};

}  // namespace heed::tasks::detail
