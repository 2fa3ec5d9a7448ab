#pragma once

#include <heed/tasks/detail/backbones/backbone.hpp>
#include <heed/tasks/detail/backbones/pretrained/bert_checkpoint.hpp>
#include <heed/tasks/detail/backbones/starting_point.hpp>

// The backbone that comes trained: a BERT (Devlin et al., 2019), with the arithmetic of Hugging Face's
// classes for tokens and for sequences.
namespace heed::tasks::detail {

std::unique_ptr<const Backbone> make_pretrained_backbone(const Archive& description, Parameters& parameters,
                                                         Level level);
std::unique_ptr<StartingPoint> make_pretrained_start(const Archive& base, TrainingRun& run);

/// Whether a model's own vector for a text is what a classifier should start from, if its examples are few.
bool is_sentence_encoder(const Archive& base);
bool are_few(Index texts, Id labels, const TrainingRun& run);

}  // namespace heed::tasks::detail
