#include <unistd.h>

#include <algorithm>
#include <array>
#include <heed/core/detail/archive_file.hpp>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/ranks.hpp>
#include <heed/core/runtime.hpp>
#include <heed/optim/detail/checkpoint_files.hpp>
#include <heed/optim/detail/data_parallel.hpp>
#include <heed/optim/detail/differences.hpp>

namespace heed::optim {

using heed::detail::file_exists;
using heed::detail::state_of;

namespace {

constexpr std::string_view resume_suffix = ".resume.h5";

/// All that a checkpoint says of its model, apart from what training changes.
Archive description_in(Archive checkpoint) {
  for (const char* group : {"parameters", "history", "training", "origin"}) checkpoint.erase(group);
  return checkpoint;
}

std::vector<std::string> differences_in_settings(const Archive& before, const Archive& now) {
  std::vector<std::string> found = detail::differences(before, now);
  const auto is_of_data = [](const std::string& text) { return text.starts_with("data_fingerprint"); };
  // It comes last, since another setting may be its cause.
  if (std::erase_if(found, is_of_data) > 0) found.emplace_back("the training data or their batches differ");
  return found;
}

/// `now` without the settings that the stopped run lacks, since a later release may have added them. Those
/// that only a caller adds are kept: frozen parameters, the optimiser's groups, further optimisers, parts of
/// the schedule and `run_settings`.
Archive without_new_settings(const Archive& now, const Archive& stopped) {
  Archive shared;
  for (const auto& [path, value] : now.entries()) {
    const bool is_asked_for = path.starts_with("frozen/") || path.starts_with("group_") ||
                              path.starts_with("optimizer_") || path.starts_with("schedule/") ||
                              path.starts_with("run/");
    if (is_asked_for || stopped.contains(path)) shared.set(path, value);
  }
  return shared;
}

/// A function cannot be stored, so it is known by what it gives.
std::string fingerprint_of(const Schedule& schedule, Index steps) {
  std::uint64_t hash = 0;
  for (Index step = 0; step < steps; ++step)
    hash = fnv1a(fmt::format("{:.4e} ", schedule.function(step, steps)), hash);
  return fmt::format("{:016x}", hash);
}

/// Heed 0.2 did not store this, and wrote MODEL.h5 during a run, so its runs may always replace it.
bool may_replace_model(const Archive& resume_file) {
  return !resume_file.contains("training/replaces_model") ||
         resume_file.integer("training/replaces_model") != 0;
}

History history_in(const Archive& file) {
  History history{.step = file.integers("history/step"),
                  .epoch = file.reals("history/epoch"),
                  .loss = file.reals("history/loss"),
                  .dev_score = {},
                  .best = file.integer("history/best")};
  if (file.contains("history/dev_score")) history.dev_score = file.reals("history/dev_score");

  for (const Archive metrics = file.group("history/metrics"); const auto& entry : metrics.entries())
    history.metrics[entry.first] = metrics.reals(entry.first);

  const Index rows = std::ssize(history.step);
  const auto is_whole = [&](const auto& metric) { return std::ssize(metric.second) == rows; };
  const bool rows_agree = std::ssize(history.epoch) == rows && std::ssize(history.loss) == rows &&
                          std::ranges::all_of(history.metrics, is_whole) &&
                          (!file.contains("history/dev_score") || std::ssize(history.dev_score) == rows);
  const bool best_is_a_row = history.best < rows && history.best >= (rows == 0 ? -1 : 0);
  const bool has_ended = !file.contains("training") || file.integer("training/finished") != 0;
  if (!rows_agree || !best_is_a_row || (has_ended && rows == 0)) {
    throw Error("{}: the history contradicts itself", file.source());
  }
  return history;
}

detail::TrainingState state_in(const Archive& file) {
  detail::TrainingState state{.step = file.integer("training/step"),
                              .epoch = file.integer("training/epoch"),
                              .batch = file.integer("training/batch"),
                              .loss_sum = file.real("training/loss_sum"),
                              .loss_weight = file.real("training/loss_weight"),
                              .metrics = detail::MetricSums(file.group("training/metrics")),
                              .history = history_in(file),
                              .finished = file.integer("training/finished") != 0,
                              .replaces_model = may_replace_model(file)};
  if (file.contains("training/best")) state.best_weights = file.group("training/best");
  return state;
}

/// Loads the model's weights, except those that `finalise` added.
detail::TrainingState finished_state(Archive model, Parameters& parameters) {
  LoadOptions own;
  for (const Parameter& parameter : parameters.all()) own.only.push_back(parameter.path());
  load(model, parameters, own);
  const History history = history_in(model);
  return {
      .step = history.step.back(), .history = history, .finished = true, .finished_model = std::move(model)};
}

}  // namespace

namespace detail {

std::string resume_file(const std::string& out) {
  return out.substr(0, out.size() - (out.ends_with(".h5") ? 3 : 0)).append(resume_suffix);
}

void check_output(const TrainOptions& options) {
  heed::detail::collective::require_support();
  if (options.out.empty() || this_rank() != 0) return;
  if (options.out.ends_with(resume_suffix)) {
    throw Error("{}: names the state of a run; the output is the model, {}.h5", options.out,
                options.out.substr(0, options.out.size() - resume_suffix.size()));
  }
  for (const std::string& file : {options.out, resume_file(options.out)}) {
    heed::detail::check_writable(file);
    if (!options.resume && !options.overwrite && file_exists(file)) {
      throw Error("{}: exists already; ask to --resume its run or to --overwrite it", file);
    }
  }
}

void copy_weights(const Parameters& parameters, std::optional<Archive>& kept) {
  Archive copy;
  for (const Parameter& parameter : parameters.all()) {
    const std::string& path = parameter.path();
    const Shape shape = parameter.value().shape();
    const bool fits = kept && kept->contains(path) && kept->tensor(path).shape() == shape;
    copy.set(path, fits ? kept->tensor(path) : Tensor::empty(shape));
  }
  // Only now, so that running out of slots leaves the old copy whole.
  for (const Parameter& parameter : parameters.all())
    Tensor(copy.tensor(parameter.path())).assign(parameter.value());
  kept = std::move(copy);
}

CheckpointFiles::CheckpointFiles(OptimizerSet& optimizers, const TrainOptions& options,
                                 std::uint64_t fingerprint, Index steps)
    : optimizers_(optimizers), parameters_(optimizers.parameters()), options_(options) {
  constexpr std::array decays = {"constant", "linear", "cosine", "inverse_sqrt"};

  Settings settings = {{"data_fingerprint", fmt::format("{:016x}", fingerprint)},
                       {"seed", std::to_string(state_of(parameters_).options.seed)},
                       {"epochs", options.epochs},
                       {"steps", steps},
                       {"accumulate", options.accumulate},
                       {"decay", decays.at(static_cast<std::size_t>(options.schedule.decay))},
                       {"warmup", options.schedule.warmup},
                       {"warmup_steps", options.schedule.warmup_steps},
                       {"dev_score", options.dev_score ? "on" : "off"},
                       {"evaluate_every", options.evaluate_every},
                       {"patience", options.patience}};
  if (options.schedule.function) settings["schedule/function"] = fingerprint_of(options.schedule, steps);
  if (options.schedule.plateau_patience > 0) {
    settings["schedule/plateau_patience"] = options.schedule.plateau_patience;
    settings["schedule/plateau_factor"] = options.schedule.plateau_factor;
  }
  settings.merge(optimizers.settings());
  for (const auto& [name, value] : options.run_settings) settings["run/" + name] = value;
  for (const Parameter& parameter : parameters_.all()) {
    if (parameter.frozen()) settings["frozen/" + parameter.path()] = "true";
  }
  for (const auto& setting : settings) {
    std::visit([&](const auto& value) { settings_.set(setting.first, value); }, setting.second);
  }
}

TrainingState CheckpointFiles::open() {
  if (rank_count() > 1) require_same_run_as_rank_0();
  Archive file = this_rank() == 0 && options_.resume ? file_to_resume_from() : Archive();
  heed::detail::collective::broadcast(file);
  if (file.entries().empty()) {
    broadcast_weights(parameters_);
    return {.replaces_model = file_exists(options_.out)};
  }
  if (!file.contains("training")) return finished_state(std::move(file), parameters_);
  TrainingState state = state_in(file);
  const Index tapes = file.integer("training/tape_count");
  load(file, parameters_);
  optimizers_.restore(file.group("training"));
  state_of(parameters_).tape_count = tapes;

  if (file.contains("training/frozen")) {
    parameters_.freeze("", false);
    for (const std::string& path : file.texts("training/frozen")) parameters_.freeze(path);
  }
  return state;
}

Archive CheckpointFiles::description() const {
  Archive description = description_in(options_.model);
  description.erase("architecture");  // a parent's, if the options came from a checkpoint
  description.merge(state_of(parameters_).architecture, "architecture");
  return description;
}

Archive CheckpointFiles::file_to_resume_from() const {
  if (!file_exists(resume_file(options_.out))) return own_model();
  Archive file = read_archive(resume_file(options_.out));
  if (!file.contains("training")) throw Error("{}: holds no run to resume", file.source());
  if (const auto found = differences_from(file); !found.empty()) {
    throw Error(
        "{}: cannot resume a different run: {}; to replace it, ask to --overwrite and not to --resume",
        file.source(), summary(found));
  }
  if (!may_replace_model(file)) own_model();  // throws if another model was put there since the run began
  return file;
}

Archive CheckpointFiles::own_model() const {
  if (!file_exists(options_.out)) return {};
  try {
    Archive model = read_archive(options_.out);
    if (!model.contains("origin/settings")) throw Error("{}: does not say which run made it", options_.out);
    if (const auto found = differences_from(model); !found.empty())
      throw Error("{}: is the finished model of a different run: {}", options_.out, summary(found));
    return model;
  } catch (const Error& error) {
    if (options_.overwrite) return {};
    throw Error("{}; to replace it, ask to --overwrite", error.what());
  }
}

std::vector<std::string> CheckpointFiles::differences_from(const Archive& file) const {
  const bool is_finished = !file.contains("training");
  const Archive settings = file.group(is_finished ? "origin/settings" : "training/settings");
  Archive stored = description_in(file);
  if (is_finished) {
    for (const std::string& path : file.texts("origin/amended")) stored.erase(path);
  }
  std::vector<std::string> found = differences(stored, without_new_settings(description(), stored));
  std::ranges::move(differences_in_settings(settings, without_new_settings(settings_, settings)),
                    std::back_inserter(found));
  // Other data changes many settings, so the message names only that cause.
  const Archive& now = options_.model;
  if (file.contains("origin/data") && now.contains("origin/data") &&
      file.text("origin/data") != now.text("origin/data"))
    found = {"the training data differ"};
  return found;
}

void CheckpointFiles::require_same_run_as_rank_0() const {
  Archive own = settings_;
  std::uint64_t layout = 0;
  for (const Parameter& parameter : parameters_.all()) {
    layout = fnv1a(parameter.path() + parameter.value().shape().str(), layout);
  }
  own.set("the model", std::vector{static_cast<Index>(layout)});
  Archive of_rank_0 = own;
  heed::detail::collective::broadcast(of_rank_0);
  if (const auto found = differences_in_settings(of_rank_0, own); !found.empty()) {
    throw Error("train: from rank 0 to rank {}, the run changes: {}", this_rank(), summary(found));
  }
}

void CheckpointFiles::finish_writing() {
  if (writing_.valid()) writing_.get();
}

void CheckpointFiles::write_resume_file(const TrainingState& state) {
  if (this_rank() != 0) return;
  finish_writing();
  Archive training;
  training.set("step", state.step);
  training.set("epoch", state.epoch);
  training.set("batch", state.batch);
  training.set("tape_count", static_cast<Index>(state_of(parameters_).tape_count));
  training.set("loss_sum", state.loss_sum);
  training.set("loss_weight", state.loss_weight);
  training.set("finished", static_cast<Index>(state.finished));
  training.set("replaces_model", static_cast<Index>(state.replaces_model));
  if (!state.history.dev_score.empty()) {  // for people to read: resuming takes both from the history
    training.set("best_score", state.history.dev_score[state.history.best]);
    training.set("patience", state.scores_since_best());
  }
  // A script's callbacks may have changed this since the run began.
  std::vector<std::string> frozen;
  for (const Parameter& parameter : parameters_.all()) {
    if (parameter.frozen()) frozen.push_back(parameter.path());
  }
  training.set("frozen", frozen);
  if (state.best_weights) training.merge(*state.best_weights, "best");
  training.merge(state.metrics.stored(), "metrics");
  optimizers_.store(training);
  training.merge(settings_, "settings");

  Archive file = model(state);
  file.merge(training, "training");
  writing_ = std::async(std::launch::async | std::launch::deferred,
                        heed::detail::stage_archive(resume_file(options_.out), file));
}

void CheckpointFiles::write_finished_model(Archive model) {
  if (this_rank() != 0) return;
  finish_writing();
  std::vector<std::string> amended;  // a later run must leave these out when it compares
  const Archive before = description();
  for (const Archive after = description_in(model); const auto& [path, value] : after.entries()) {
    const auto given = before.entries().find(path);
    if (given == before.entries().end() || !same_value(value, given->second)) amended.push_back(path);
  }
  model.set("origin/amended", amended);
  model.merge(settings_, "origin/settings");
  write_archive(options_.out, model);
  unlink(resume_file(options_.out).c_str());
}

Archive CheckpointFiles::model(const TrainingState& state) const {
  const History& history = state.history;
  Archive file = description();
  file.merge(options_.model.group("origin"), "origin");
  file.set("origin/heed_version", std::string(heed::detail::version));
  file.merge(heed::detail::shared_weights(parameters_), "parameters");
  file.set("history/step", history.step);
  file.set("history/epoch", history.epoch);
  file.set("history/loss", history.loss);
  if (options_.dev_score) file.set("history/dev_score", history.dev_score);
  file.set("history/best", history.best);
  for (const auto& [name, means] : history.metrics) file.set("history/metrics/" + name, means);
  return file;
}

}  // namespace detail
}  // namespace heed::optim
