#include <heed/tasks/detail/training/dev_split.hpp>

namespace heed::tasks::detail {

datasets::SplitOptions split_options_of(const TrainingRun& run) {
  if (run.began_in_0_2()) return {.seed = run.options().seed, .by_text = false};
  return {.stays = [&](std::uint64_t hash) { return run.seen().may_hold(hash); }};
}

bool accepts_split(const TrainingRun& run, std::size_t held_out, std::size_t all) {
  // An update holds nothing out unless that gives enough to score, since it needs each of its few examples.
  const auto least = static_cast<std::size_t>(run.updates() ? Hyperparameters().least_dev_items : 1);
  if (held_out >= least) {
    run.note(fmt::format("no --dev: holding out {} of the {} training examples", held_out, all));
  } else if (run.seen().holds_all()) {
    run.note(
        fmt::format("no --dev, and {} does not say which texts it has learned: nothing is held out or scored",
                    run.options().from));
  } else {
    run.note(fmt::format("no --dev, and too few {} texts to hold any out: learning from all {} examples",
                         run.updates() ? "new" : "different", all));
  }
  return held_out >= least;
}

void warn_of_overlap(const TrainOptions& options, std::string_view part, std::size_t all, Index in_training,
                     double known) {
  if (in_training > 0)
    warn(options, fmt::format("{} of the {} {} texts also occur in training", in_training, all, part));
  if (known > 0)
    warn(options, fmt::format("{0} has learned about {1:.0f} of the {2} {3} texts, so the {3} score flatters",
                              options.from, known, all, part));
}

}  // namespace heed::tasks::detail
