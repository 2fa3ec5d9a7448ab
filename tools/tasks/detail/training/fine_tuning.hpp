#pragma once

#include <heed/autograd/parameters.hpp>
#include <heed/core/archive.hpp>
#include <heed/datasets/vocabulary.hpp>

// What a model takes over from the one that it starts from.
namespace heed::tasks::detail {

/// Copies the weights of `base` into the model of `description`. Words and labels go by their names. Throws
/// if a weight does not fit.
void copy_weights(const Archive& base, const Archive& description, bool replaces_labels,
                  Parameters& parameters);

}  // namespace heed::tasks::detail
