#pragma once

#include "../arguments/options.hpp"

// How a model learns and what shape it has, for the commands that train one.
namespace heed::cli {

Flags training_flags(Options& given);

}  // namespace heed::cli
