#include <unistd.h>

#include <algorithm>
#include <array>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/ranks.hpp>
#include <heed/optim/detail/differences.hpp>
#include <heed/optim/detail/exchange.hpp>
#include <heed/optim/detail/run_files.hpp>
#include <heed/optim/detail/updater.hpp>

namespace heed::optim {

using heed::detail::state_of;

namespace {

constexpr std::string_view resume_suffix = ".resume.h5";

bool file_exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

/// All that a checkpoint says of its model, apart from what training changes.
Archive description_in(Archive checkpoint) {
  for (const char* group : {"parameters", "history", "training"}) checkpoint.erase(group);
  return checkpoint;
}

std::vector<std::string> differences_in_settings(const Archive& before, const Archive& now) {
  std::vector<std::string> found = detail::differences(before, now);
  for (std::string& difference : found) {
    if (difference.starts_with("data_fingerprint")) difference = "the training data or their batches differ";
  }
  return found;
}

/// `now` without the settings that the stopped run lacks, since a later release may have more of them. What
/// only the caller can have added stays: a frozen parameter, a group of the optimiser, one of `run_settings`.
Archive without_new_settings(const Archive& now, const Archive& stopped) {
  Archive shared;
  for (const auto& [path, value] : now.entries()) {
    const bool is_asked_for =
        path.starts_with("frozen/") || path.starts_with("group_") || path.starts_with("run/");
    if (is_asked_for || stopped.contains(path)) shared.set(path, value);
  }
  return shared;
}

/// What a script's callbacks may have changed since the run began.
void describe_changes(const Optimizer& optimizer, Archive& training) {
  training.set("learning_rate", double{optimizer.learning_rate()});
  std::vector<std::string> frozen;
  for (const Parameter& parameter : optimizer.parameters().all()) {
    if (parameter.frozen()) frozen.push_back(parameter.path());
  }
  training.set("frozen", frozen);
}

void restore_changes(const Archive& file, Optimizer& optimizer) {
  if (file.contains("training/learning_rate"))
    optimizer.set_learning_rate(static_cast<float>(file.real("training/learning_rate")));
  if (!file.contains("training/frozen")) return;
  optimizer.parameters().freeze("", false);
  for (const std::string& path : file.texts("training/frozen")) optimizer.parameters().freeze(path);
}

detail::RunState state_in(const Archive& file) {
  detail::RunState state{.step = file.integer("training/step"),
                         .epoch = file.integer("training/epoch"),
                         .batch = file.integer("training/batch"),
                         .loss_sum = file.real("training/loss_sum"),
                         .loss_weight = file.real("training/loss_weight"),
                         .finished = file.integer("training/finished") != 0,
                         .spares_old_model = file.integer("training/spares_old_model") != 0};
  History& history = state.history;
  history.step = file.integers("history/step");
  history.epoch = file.reals("history/epoch");
  history.loss = file.reals("history/loss");
  if (file.contains("history/dev_score")) history.dev_score = file.reals("history/dev_score");
  history.best = file.integer("history/best");
  if (file.contains("training/best")) state.best_weights = file.group("training/best");

  const Index rows = std::ssize(history.step);
  const bool rows_agree = std::ssize(history.epoch) == rows && std::ssize(history.loss) == rows &&
                          (!file.contains("history/dev_score") || std::ssize(history.dev_score) == rows);
  const bool best_is_a_row = history.best < rows && history.best >= (rows == 0 ? -1 : 0);
  if (!rows_agree || !best_is_a_row || (state.finished && rows == 0)) {
    throw Error("{}: the history contradicts itself", file.source());
  }
  return state;
}

}  // namespace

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
    check_writable(file);
    if (!options.resume && !options.overwrite && file_exists(file)) {
      throw Error("{}: exists already; ask to --resume its run or to --overwrite it", file);
    }
  }
}

namespace detail {

RunFiles::RunFiles(Optimizer& optimizer, const TrainOptions& options, std::uint64_t fingerprint, Index steps)
    : optimizer_(optimizer), options_(options) {
  constexpr std::array decays = {"constant", "linear", "cosine", "inverse_sqrt"};
  const Parameters& parameters = optimizer.parameters();
  Settings settings = {{"data_fingerprint", fmt::format("{:016x}", fingerprint)},
                       {"seed", std::to_string(parameters.seed())},
                       {"epochs", options.epochs},
                       {"steps", steps},
                       {"accumulate", options.accumulate},
                       {"decay", decays.at(static_cast<std::size_t>(options.schedule.decay))},
                       {"warmup", options.schedule.warmup},
                       {"warmup_steps", options.schedule.warmup_steps},
                       {"dev_score", options.dev_score ? "on" : "off"},
                       {"evaluate_every", options.evaluate_every},
                       {"patience", options.patience}};
  settings.merge(updater_of(optimizer).rule().settings());
  for (const auto& [name, value] : options.run_settings) settings["run/" + name] = value;
  for (const Parameter& parameter : parameters.all()) {
    if (parameter.frozen()) settings["frozen/" + parameter.path()] = "true";
  }
  for (const auto& setting : settings) {
    std::visit([&](const auto& value) { settings_.set(setting.first, value); }, setting.second);
  }
}

RunState RunFiles::open() {
  if (rank_count() > 1) require_same_run_as_rank_0();
  Archive file;
  if (this_rank() == 0 && options_.resume && file_exists(resume_file(options_.out))) {
    file = read_archive(resume_file(options_.out));
    if (!file.contains("training")) throw Error("{}: holds no run to resume", file.source());
    refuse_other_run(file);
  }
  heed::detail::collective::broadcast(file);
  if (file.entries().empty()) {
    broadcast_weights(optimizer_.parameters());
    return {.spares_old_model = file_exists(options_.out)};
  }
  RunState state = state_in(file);
  const Index tapes = file.integer("training/tape_count");
  load(file, optimizer_.parameters());
  optimizer_.restore(file.group("training/optimizer"));
  state_of(optimizer_.parameters()).tape_count = tapes;
  restore_changes(file, optimizer_);
  return state;
}

void RunFiles::refuse_other_run(const Archive& file) const {
  const Archive settings = file.group("training/settings");
  const Archive description = description_in(file);
  std::vector<std::string> found =
      differences_in_settings(settings, without_new_settings(settings_, settings));
  const auto of_model =
      differences(description, without_new_settings(description_in(options_.model), description));
  found.insert(found.begin(), of_model.begin(), of_model.end());
  if (found.empty()) return;
  throw Error("{}: cannot resume a different run: {}; to replace it, ask to --overwrite and not to --resume",
              file.source(), summary(found));
}

void RunFiles::require_same_run_as_rank_0() const {
  Archive own = settings_;
  std::uint64_t layout = 0;
  for (const Parameter& parameter : optimizer_.parameters().all()) {
    layout = fnv1a(parameter.path() + parameter.value().shape().str(), layout);
  }
  own.set("the model", std::vector{static_cast<Index>(layout)});
  Archive of_rank_0 = own;
  heed::detail::collective::broadcast(of_rank_0);
  if (const auto found = differences_in_settings(of_rank_0, own); !found.empty()) {
    throw Error("train: from rank 0 to rank {}, the run changes: {}", this_rank(), summary(found));
  }
}

void RunFiles::write_resume_file(const RunState& state) const {
  if (this_rank() != 0) return;
  const Parameters& parameters = optimizer_.parameters();
  Archive training;
  training.set("step", state.step);
  training.set("epoch", state.epoch);
  training.set("batch", state.batch);
  training.set("tape_count", static_cast<Index>(state_of(parameters).tape_count));
  training.set("loss_sum", state.loss_sum);
  training.set("loss_weight", state.loss_weight);
  training.set("finished", static_cast<Index>(state.finished));
  training.set("spares_old_model", static_cast<Index>(state.spares_old_model));
  if (!state.history.dev_score.empty()) {  // for people to read: resuming takes both from the history
    training.set("best_score", state.history.dev_score[state.history.best]);
    training.set("patience", state.scores_since_best());
  }
  describe_changes(optimizer_, training);
  if (state.best_weights) training.merge(*state.best_weights, "best");
  training.merge(optimizer_.state(), "optimizer");
  training.merge(settings_, "settings");

  Archive file = model(state, weights_of(parameters));
  file.merge(training, "training");
  write_archive(resume_file(options_.out), file);
}

void RunFiles::write_model(const RunState& state) const {
  if (this_rank() != 0) return;
  if (state.best_weights) {
    write_archive(options_.out, model(state, *state.best_weights));
  } else if (!state.spares_old_model) {
    const AveragedWeights averaged(optimizer_);
    write_archive(options_.out, model(state, weights_of(optimizer_.parameters())));
  }
}

Archive RunFiles::model(const RunState& state, const Archive& weights) const {
  const History& history = state.history;
  Archive file = description_in(options_.model);
  file.merge(weights, "parameters");
  file.set("history/step", history.step);
  file.set("history/epoch", history.epoch);
  file.set("history/loss", history.loss);
  if (options_.dev_score) file.set("history/dev_score", history.dev_score);
  file.set("history/best", history.best);
  return file;
}

}  // namespace detail
}  // namespace heed::optim
