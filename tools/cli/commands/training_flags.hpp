#pragma once

#include "../arguments/request.hpp"

// How a model learns and what shape it has, for the commands that train one.
namespace heed::cli {

Flags training_flags(Request& request);

/// Fills in `request.training` from the flags that do not point into it.
void complete_training_options(Request& request);

}  // namespace heed::cli
