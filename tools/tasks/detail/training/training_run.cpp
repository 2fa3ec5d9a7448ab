#include <filesystem>
#include <heed/core/detail/printable.hpp>
#include <heed/core/random.hpp>
#include <heed/core/ranks.hpp>
#include <heed/core/runtime.hpp>
#include <heed/optim/detail/long_phase.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

namespace heed::tasks::detail {
namespace {

std::string fingerprint_text(std::uint64_t fingerprint) {
  return fmt::format("{:016x}", fingerprint);
}

}  // namespace

std::uint64_t fingerprint_of_tensors(const Archive& weights) {
  std::uint64_t hash = fnv1a("");
  for (const auto& [path, value] : weights.entries()) {
    const auto values = weights.tensor(path).values();
    hash = fnv1a({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, fnv1a(path, hash));
  }
  return hash;
}

TrainingRun::TrainingRun(std::string_view task, TrainOptions options) : options_(std::move(options)) {
  if (options_.precision == Precision::int8) {
    throw Error("a model cannot be trained in int8; train it in float32 or bf16, then quantize it");
  }
  optim::check_output({.out = options_.out, .resume = options_.resume, .overwrite = options_.overwrite});
  const std::string path = optim::resume_file(options_.out);
  std::error_code missing;
  if (!options_.resume || options_.out.empty() || !std::filesystem::exists(path, missing)) return;

  Archive file = read_archive(path);
  if (!file.contains("training") || file.text("task") != task) return;  // the loop refuses it
  for (const char* large : {"parameters", "training/best", "training/optimizer"}) file.erase(large);
  stopped_ = std::move(file);
}

ParametersOptions TrainingRun::parameters_options(const Hyperparameters& hyperparameters) const {
  if (!hyperparameters.bf16) return {.seed = options_.seed};
  if (runtime().bf16_kernel == "emulated") {
    note("this CPU has no bf16 products, so they are emulated, which is slower than float32");
  }
  return {.seed = options_.seed, .precision = Precision::bf16};
}

void TrainingRun::starts_from(const Archive& weights) {
  // A model that is fine-tuned in place has been replaced by the run itself.
  std::error_code missing;
  if (stopped_ && std::filesystem::equivalent(options_.from, options_.out, missing)) {
    starting_weights_ = stopped_->text("training/settings/run/starting_weights");
  } else {
    starting_weights_ = fingerprint_text(fingerprint_of_tensors(weights));
  }
}

void TrainingRun::note(const std::string& line) const {
  if (options_.verbose && this_rank() == 0) fmt::print(stderr, "{}\n", heed::detail::printable(line));
}

void TrainingRun::note_unknown_pieces(Index unknown, Index all) const {
  if (options_.from.empty() && 100 * unknown > all) {
    note(fmt::format(
        "{} words are lost as [UNK]: they have rare characters, or over 100 with no space among them",
        unknown));
  } else if (20 * unknown > all) {
    note(fmt::format("{}: {}% of the training text's pieces are unknown to it; is it for another language?",
                     options_.from, 100 * unknown / all));
  }
}

Progress TrainingRun::progress(std::string name, Index total) const {
  const auto phase = std::make_shared<optim::detail::LongPhase>(std::move(name), total, options_.verbose);
  return [phase](Index done) { phase->advance(done); };
}

optim::AdamOptions TrainingRun::adam_options(const TrainingPlan& plan) {
  const Hyperparameters& chosen = plan.hyperparameters;
  return {.learning_rate = chosen.learning_rate,
          .beta2 = chosen.beta2,
          .epsilon = chosen.epsilon,
          .weight_decay = chosen.weight_decay,
          .decay_vectors = false,
          .clip_norm = chosen.clip_norm,
          .average_decay = chosen.average_decay,
          .groups = plan.groups};
}

optim::TrainOptions TrainingRun::loop_options(const TrainingPlan& plan, Archive& best) const {
  const Hyperparameters& chosen = plan.hyperparameters;
  optim::TrainOptions loop;
  loop.epochs = chosen.epochs;
  loop.schedule = {.decay = optim::Decay::linear, .warmup = chosen.warmup};
  if (const char* exact = "training/settings/warmup"; stopped_ && stopped_->contains(exact)) {
    loop.schedule.warmup = stopped_->real(exact);  // the loop compares it in double precision
  }
  loop.evaluate_every = plan.dev.steps_between_scores;
  if (plan.dev.items > 0) {
    loop.dev_score = [&] { return plan.dev.score(progress("scoring the dev set", plan.dev.examples)); };
    loop.patience = chosen.patience;
    loop.keep_last = !plan.dev.can_choose(chosen) && chosen.patience == 0;
    if (loop.keep_last) {
      note(fmt::format(
          "a dev set of {} is too small to choose a model by ({} would do), so the last one is kept",
          plan.dev.items, chosen.least_dev_items));
    }
  }

  loop.out = options_.out;
  loop.resume = options_.resume;
  loop.overwrite = options_.overwrite;
  loop.checkpoint_every = options_.checkpoint_every;
  loop.progress = options_.verbose ? optim::Progress::automatic : optim::Progress::quiet;
  loop.run_settings = plan.run_settings;
  loop.run_settings["dev_data"] = fingerprint_text(plan.dev.fingerprint);
  loop.run_settings["starting_weights"] = starting_weights_;

  loop.model = plan.description;
  const Archive annotations = describe_model({}, options_.annotations).group("config");
  for (const auto& [name, value] : annotations.entries()) {
    if (loop.model.contains("config/" + name))
      throw Error("the annotation '{}' is a setting of the model", name);
    loop.model.set("config/" + name, value);
  }
  loop.amend = [&](Archive& model) {
    if (plan.amend) plan.amend(model);
    best = model;
  };
  return loop;
}

}  // namespace heed::tasks::detail
