#pragma once

#include <heed/autograd/parameters.hpp>
#include <heed/core/archive.hpp>
#include <heed/datasets/vocabulary.hpp>

// What a model takes over from the one that it starts from.
namespace heed::tasks::detail {

/// The scopes whose parameters have a row for each entry of a vocabulary, and the name of that. It may grow
/// or change its order.
using LabelRows = std::map<std::string, std::string>;

/// Copies the weights of `base` into the model of `description`. Words and labels go by their names. Throws
/// if a weight does not fit.
void copy_weights(const Archive& base, const Archive& description, bool replaces_labels, LabelRows named_rows,
                  Parameters& parameters);

}  // namespace heed::tasks::detail
