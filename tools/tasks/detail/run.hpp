#pragma once

#include <heed/optim/train.hpp>
#include <heed/tasks/options.hpp>

namespace heed::tasks::detail {

/// What every task hands on to the training loop as the user gave it: the files, and the progress.
inline optim::TrainOptions loop_options(const TrainOptions& options) {
  return {.out = options.out,
          .resume = options.resume,
          .overwrite = options.overwrite,
          .checkpoint_every = options.checkpoint_every,
          .progress = options.verbose ? optim::Progress::automatic : optim::Progress::quiet};
}

}  // namespace heed::tasks::detail
