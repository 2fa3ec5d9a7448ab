#include <cmath>
#include <filesystem>
#include <heed/autograd/ops.hpp>
#include <heed/optim/detail/differences.hpp>
#include <heed/optim/detail/long_phase.hpp>
#include <heed/tasks/detail/privacy/scrub.hpp>
#include <heed/tasks/detail/training/training_run.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks::detail {

TrainingRun::TrainingRun(const char* task, TrainOptions options, std::uint64_t data)
    : task_(task), options_(std::move(options)), data_(in_hex(data)) {
  if (options_.precision == Precision::int8) {
    throw Error("a model cannot be trained in int8; train it first, then quantize it");
  }
  if (options_.target_accuracy && std::string_view(task) != "classifier")
    throw Error("only a classifier takes a target accuracy");
  optim::detail::check_output(
      {.out = options_.out, .resume = options_.resume, .overwrite = options_.overwrite});
  if (options_.resume && !options_.out.empty()) read_stopped_run();
  if (options_.keep_labels && options_.replace_labels) throw Error("labels cannot be both kept and replaced");
  if (stopped_ && restored<RunChoices>(*stopped_).replaces_labels && !options_.keep_labels)
    options_.replace_labels = true;
  if (stopped_ && options_.precision) {
    const auto began = restored<Hyperparameters>(*stopped_);
    if (began.precision() != options_.precision)
      throw Error("{}: its run began in {}; to go on, leave out --precision", stopped_->source(),
                  heed::detail::name_of(began.precision()));
  }
  if (stopped_ && !began_in_0_2()) {
    const bool kept = restored<RunChoices>(*stopped_).keeps_private_data;
    if (options_.keep_private_data && !kept)
      throw Error(
          "{}: its run began without --keep-private-data; to start afresh, ask to --overwrite and not to "
          "--resume",
          stopped_->source());
    options_.keep_private_data = kept;
  }
  if (options_.from.empty() && stopped_ && stopped_->contains("origin/parent"))
    throw Error("{}: its run began --from a model; to go on, give that again", options_.out);
  if (options_.from.empty()) return;
  if (!options_.vectors.empty()) throw Error("word vectors cannot be added to a model that is fine-tuned");
  const std::shared_ptr<Archive> read = std::exchange(options_.from_files.parent, nullptr);
  parent_ = read ? std::move(*read) : read_model(options_.from);
  if (parent_->contains("training"))
    warn(options_.from + " is the state of an unfinished run, not a finished model");
  // Heed 0.2 wrote MODEL.h5 as it went, so a run in place has overwritten the weights that it began with.
  starting_weights_ = began_in_0_2() && is_in_place()
                          ? stopped_->text("training/settings/run/starting_weights")
                          : fingerprint_of_model(*parent_);
  if (options_.keep_labels && parent_->text("task") != task_)
    throw Error("{}: it is no {} model, so it has no labels to keep", options_.from, task_);
  updates_ = parent_->text("task") == task_ && !options_.replace_labels && !began_in_0_2();
  if (restored<RunChoices>(*parent_).keeps_private_data) options_.keep_private_data = true;
  if (updates_) seen_ = SeenTexts(*parent_);
}

void TrainingRun::learns_from(std::vector<std::uint64_t> hashes) {
  std::ranges::sort(hashes);
  examples_ = std::ssize(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  hashes_ = std::move(hashes);
  left_behind_ = seen_.size() - std::lround(seen_.count_among(hashes_));
  if (10 * left_behind_ < seen_.size()) left_behind_ = 0;
}

TrainingRun TrainingRun::fold(const Archive& description) const {
  TrainingRun run = *this;
  run.is_fold_ = true;
  run.stopped_ = description;
  run.stopped_->set("origin/data", data_);
  run.options_.out.clear();
  run.options_.resume = run.options_.verbose = false;
  run.options_.warn = nullptr;
  return run;
}

// A file that does not fit this run is ignored here, and the loop then refuses it.
void TrainingRun::read_stopped_run() {
  std::error_code missing;
  Archive file;
  if (const std::string path = optim::detail::resume_file(options_.out);
      std::filesystem::exists(path, missing)) {
    file = read_archive(path);
    if (!file.contains("training")) return;
  } else {
    try {
      file = read_archive(options_.out);
      if (file.text("origin/data") != data_) return;
    } catch (const Error&) {
      return;
    }
    if (options_.overwrite && !is_in_place()) return;  // its settings must not pass to a run that replaces it
  }
  if (file.text("task") != task_) return;
  for (const char* large : {"parameters", "training/best", "training/optimizer"}) file.erase(large);
  stopped_ = std::move(file);
}

bool TrainingRun::is_in_place() const {
  std::error_code missing;
  return std::filesystem::equivalent(options_.from, options_.out, missing);
}

void TrainingRun::release_parent_weights() {
  if (parent_) parent_->erase("parameters");
}

ParametersOptions TrainingRun::parameters_options(const Hyperparameters& hyperparameters) const {
  const Precision precision = hyperparameters.precision();
  if (precision != Precision::float32 && !heed::detail::is_fast(precision))
    note(fmt::format("on this CPU, {} is no faster than float32", heed::detail::name_of(precision)));
  return {.seed = options_.seed, .initialize = !parent_, .precision = precision};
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

void TrainingRun::note_unused_rows(Index pieces, Index rows) const {
  if (rows - pieces < 128) return;  // tables are often padded by so much
  note(fmt::format(
      "{}: the vocabulary has {} pieces, but the model {}; is its file cut short, or another model's?",
      options_.from, pieces, rows));
}

OnProgress TrainingRun::progress(std::string name, Index total) const {
  const bool is_shown = options_.verbose && !options_.json_progress;
  const auto phase = std::make_shared<optim::detail::LongPhase>(std::move(name), total, is_shown);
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

optim::TrainOptions TrainingRun::loop_options(const TrainingPlan& plan) const {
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
    loop.keep_last = (!plan.dev.can_choose(chosen) || plan.dev.keeps_last) && chosen.patience == 0;
    if (loop.keep_last && !plan.dev.keeps_last) {
      note(fmt::format(
          "a dev set of {} is too small to choose a model by ({} would do), so the last one is kept",
          plan.dev.items, chosen.least_dev_items));
    }
  }

  loop.out = options_.out;
  loop.resume = options_.resume;
  loop.overwrite = options_.overwrite;
  loop.checkpoint_every = options_.checkpoint_every;
  if (options_.json_progress) loop.progress = optim::Progress::json;
  if (!options_.verbose) loop.progress = optim::Progress::quiet;
  loop.run_settings = plan.run_settings;
  loop.run_settings["dev_data"] = in_hex(plan.dev.fingerprint);
  loop.run_settings["starting_weights"] = starting_weights_;

  loop.model = plan.description;
  loop.model.merge(options_.from_files.memory);
  loop.model.set("origin/data", data_);
  if (began_in_0_2()) loop.model.set("origin/began_in", "0.2");
  if (examples_ > 0) loop.model.set("origin/examples", examples_);
  store(RunChoices{options_.replace_labels, options_.keep_private_data}.fields(), loop.model);
  if (parent_) loop.model.set("origin/parent", starting_weights_);
  return loop;
}

void TrainingRun::finalise(const TrainingPlan& plan, Archive& model) const {
  if (model.contains("origin/settings")) return;  // the run had finished before
  if (plan.finalise) plan.finalise(model);
  scrub(model);
  if (hashes_.empty() || began_in_0_2()) return;
  SeenTexts seen = seen_;
  seen.add(hashes_);
  seen.store(model);
}

void TrainingRun::score_finished(const TrainingPlan& plan, const TaskModel& trained, TaskModel& finished,
                                 const std::function<Report(const OnProgress&)>& evaluate,
                                 Archive& checkpoint) const {
  if (plan.dev.items == 0 || this_rank() != 0) return;
  if (precision_for_predicting(checkpoint) == plan.hyperparameters.precision())
    finished.encoded = trained.encoded;
  const Report& report =
      finished.dev_report.emplace(evaluate(progress("scoring the dev set", plan.dev.examples)));
  finished.encoded = nullptr;
  checkpoint.set("origin/dev_metric", ReportData::of(report).main.name);
  checkpoint.set("origin/dev_score", ReportData::of(report).main.value);
}

bool TrainingRun::has_finished_in_place(const TrainingPlan& plan) const {
  if (!has_finished() || !stopped_->contains("origin/parent") || !is_in_place()) return false;
  Archive asked;
  store(Hyperparameters(plan.hyperparameters).fields(), asked);
  asked.set("origin/settings/seed", std::to_string(options_.seed));
  for (const auto& [path, value] : asked.entries()) {
    const auto had = stopped_->entries().find(path);
    if (had == stopped_->entries().end() || optim::detail::same_value(had->second, value)) continue;
    throw Error("{}: its run has finished, with another {}; to update it again, leave out --resume",
                options_.out, path.substr(path.rfind('/') + 1));
  }
  note(fmt::format("{}: this run has already finished", options_.out));
  return true;  // it is not scored, as the dev split cannot be made again without its parent
}

}  // namespace heed::tasks::detail
