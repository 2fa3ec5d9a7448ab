#include <fcntl.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>
#include <nlohmann/json.hpp>
#include <sstream>
#include <support/support.hpp>

#include "toy.hpp"

BOOST_AUTO_TEST_SUITE(training)
using namespace heed;
using namespace heed::optim;
using namespace heed::test;

BOOST_AUTO_TEST_CASE(the_loop_equals_one_written_by_hand) {
  Toy looped;
  looped.options.dev_score = nullptr;
  looped.options.accumulate = 2;  // 5 batches make steps of 2, 2 and 1
  const History history = looped.train();
  BOOST_TEST(looped.adam.learning_rate() == 0.05F);

  Toy manual;
  std::vector<double> losses;
  for (Index epoch = 0, step = 0; epoch < 4; ++epoch) {
    double total = 0;
    double tokens = 0;
    for (Index i = 0; i < 5; ++i) {
      const auto batch = manual.data.batch(epoch, i, 0, 1);
      Tape tape(manual.parameters);
      const Tensor loss = manual.loss(batch);
      tape.backward(loss);
      total += loss.item() * static_cast<double>(batch.tokens());
      tokens += static_cast<double>(batch.tokens());
      if (i == 0 || i == 2) continue;
      manual.adam.set_learning_rate(0.05F * manual.options.schedule.factor(step++, 12));
      manual.adam.step();
    }
    losses.push_back(total / tokens);
  }
  const AveragedWeights averaged(manual.adam);
  BOOST_TEST(first_difference(weights_of(looped.parameters), weights_of(manual.parameters)) == "");
  BOOST_TEST(history.loss == losses);
  BOOST_TEST(history.loss.back() < 0.7 * history.loss.front());
  BOOST_TEST(history.step == (std::vector<Index>{3, 6, 9, 12}));
  BOOST_TEST(history.dev_score.empty());
  BOOST_TEST(history.best == 3);
}

BOOST_AUTO_TEST_CASE(the_seed_decides_the_weights_and_scoring_or_saving_does_not) {
  const TemporaryFolder folder;
  Toy plain;
  plain.options.dev_score = nullptr;
  plain.train();
  Toy watched(folder / "model.h5");
  watched.options.dev_score = [score = 0.0]() mutable { return ++score; };
  watched.options.evaluate_every = 6;
  watched.options.checkpoint_every = 4;
  const History history = watched.train();
  BOOST_TEST(history.step == (std::vector<Index>{6, 12, 18, 20}));
  BOOST_TEST(history.epoch == (std::vector<double>{1.2, 2.4, 3.6, 4}));
  BOOST_TEST(first_difference(weights_of(plain.parameters), weights_of(watched.parameters)) == "");

  Toy other("", {.seed = 2});
  other.options.dev_score = nullptr;
  other.train();
  BOOST_TEST(first_difference(weights_of(plain.parameters), weights_of(other.parameters)) != "");
}

BOOST_AUTO_TEST_CASE(patience_ends_the_run_with_the_best_weights_in_memory_and_on_disk) {
  const TemporaryFolder folder;
  Toy toy(folder / "model.h5");
  const std::vector<double> scores = {0.5, 0.4, 0.7, 0.7, 0.6};  // a tie is no gain
  std::vector<Tensor> scored;
  toy.options.dev_score = [&] {
    BOOST_TEST(!training_noise().has_value());
    scored.push_back(toy.table.clone());
    return scores.at(scored.size() - 1);
  };
  toy.options.evaluate_every = 2;
  toy.options.patience = 2;
  const History history = toy.train();
  BOOST_TEST(history.epoch.back() < toy.options.epochs);
  BOOST_TEST(history.best == 2);
  BOOST_TEST(toy.batches_seen == 10);
  BOOST_TEST(toy.table.values() == scored[2].values(), boost::test_tools::per_element());

  const Archive file = read_archive(toy.options.out);
  BOOST_TEST(first_difference(file.group("parameters"), weights_of(toy.parameters)) == "");
  BOOST_TEST(file.reals("history/dev_score") == scores);
  BOOST_TEST(file.reals("history/loss") == history.loss);
  BOOST_TEST(file.integer("config/width") == 8);
  BOOST_TEST(file.texts("vocabulary/labels").at(2) == "two");
  BOOST_TEST(!file.contains("training"));
}

BOOST_AUTO_TEST_CASE(a_nan_names_its_step_and_op_and_the_last_checkpoint_stays) {
  const TemporaryFolder folder;
  Toy toy(folder / "model.h5");
  toy.options.checkpoint_every = 3;
  toy.options.evaluate_every = 7;
  toy.on_loss = [&](const Tensor& loss) { return toy.batches_seen < 8 ? loss : sqrt(-loss); };
  const std::string error = error_of([&] { toy.train(); });
  BOOST_TEST(contains(error, "at step 8 the loss is NaN (sqrt"), error);
  BOOST_TEST(contains(error, "model.resume.h5 holds step 6"), error);
  BOOST_TEST(read_archive(folder / "model.resume.h5").integer("training/step") == 6);
  BOOST_TEST(!std::filesystem::exists(toy.options.out));
}

BOOST_AUTO_TEST_CASE(a_bad_gradient_under_a_finite_loss_does_not_reach_the_weights) {
  Parameters parameters;
  const Tensor x = parameters.root().parameter("x", {}, init::constant(0));
  Sgd sgd(parameters);  // which checks nothing by itself
  const auto loss = [&](const ToyData::Batch& /*batch*/) { return sqrt(x); };
  const std::string error = error_of([&] { train(sgd, ToyData{}, loss, {.progress = Progress::quiet}); });
  BOOST_TEST(contains(error, "at step 1 the gradient of x"), error);
  BOOST_TEST(x.item() == 0);
}

BOOST_AUTO_TEST_CASE(a_wild_learning_rate_never_saves_wild_weights) {
  for (const float rate : {1e6F, 1e30F}) {
    const TemporaryFolder folder;
    Toy toy(folder / "model.h5", {.learning_rate = rate});
    toy.options.checkpoint_every = 1;
    const std::string error = error_of([&] { toy.train(); });
    BOOST_TEST(contains(error, "train: at step"), error);
    BOOST_TEST_REQUIRE(std::filesystem::exists(folder / "model.resume.h5") == (rate == 1e6F));
    if (rate != 1e6F) continue;
    const Archive file = read_archive(folder / "model.resume.h5");
    for (const float x : file.tensor("parameters/table").values()) BOOST_TEST(std::isfinite(x));
  }
  Toy toy;
  toy.options.dev_score = [] { return std::nan(""); };
  BOOST_TEST(contains(error_of([&] { toy.train(); }), "at step 5 the dev score is nan"));
}

BOOST_AUTO_TEST_CASE(bad_options_are_named_before_any_batch) {
  const auto refusal = [](const TrainOptions& options, Index batches = 5) {
    Toy toy;
    toy.options = options;
    toy.data.batches = batches;
    const std::string error = error_of([&] { toy.train(); });
    BOOST_TEST(toy.batches_seen == 0);
    return error;
  };
  BOOST_TEST(contains(refusal({.epochs = 0}), "epochs"));
  BOOST_TEST(contains(refusal({.schedule = {.warmup = 2}}), "warmup"));
  BOOST_TEST(contains(refusal({.accumulate = 0}), "accumulate"));
  BOOST_TEST(contains(refusal({.evaluate_every = -1}), "evaluate_every"));
  BOOST_TEST(contains(refusal({.patience = -1}), "patience"));
  BOOST_TEST(contains(refusal({.resume = true}), "resume"));
  BOOST_TEST(contains(refusal({.checkpoint_every = -1}), "checkpoint_every"));
  BOOST_TEST(contains(refusal({.checkpoint_seconds = -1}), "checkpoint_seconds"));
  BOOST_TEST(contains(refusal({}, 0), "no batches"));
}

/// What a toy run writes to standard error, when that is a terminal or a pipe.
std::string progress_of(Progress progress, bool terminal) {
  int ends[2] = {-1, -1};
  if (terminal) {
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY);
    BOOST_TEST_REQUIRE((ends[0] >= 0 && grantpt(ends[0]) == 0 && unlockpt(ends[0]) == 0));
    ends[1] = open(ptsname(ends[0]), O_WRONLY | O_NOCTTY);
    setenv("TERM", "xterm", 1);
  } else {
    BOOST_TEST_REQUIRE(pipe(ends) == 0);
  }
  const int own = dup(STDERR_FILENO);
  dup2(ends[1], STDERR_FILENO);
  Toy toy;
  toy.options.progress = progress;
  if (progress == Progress::json) {
    toy.options.dev_score = [score = 0.0]() mutable {
      log_metric("a \"quote\"", 2);
      return --score;
    };
    toy.options.patience = 1;
  }
  const std::string error = error_of([&] { toy.train(); });
  dup2(own, STDERR_FILENO);
  close(own);
  close(ends[1]);
  std::string text;
  for (char byte = 0; read(ends[0], &byte, 1) == 1;) text += byte;
  close(ends[0]);
  BOOST_TEST(error == "(no error)");
  return text;
}

BOOST_AUTO_TEST_CASE(progress_is_a_bar_on_a_terminal_and_lines_elsewhere) {
  const std::string lines = progress_of(Progress::automatic, false);
  for (const char* part : {"epoch 1/4  step  5/20  loss ", " dev ", " tokens/s ", " left\n"}) {
    BOOST_TEST(contains(lines, part), lines);
  }
  BOOST_TEST(lines.find_first_of("\r\x1b") == std::string::npos);
  const std::string bar = progress_of(Progress::automatic, true);
  BOOST_TEST(contains(bar, "\r[="), bar);
  BOOST_TEST(contains(bar, "\r\x1b[Kepoch 4/4"), bar);
  BOOST_TEST(!contains(progress_of(Progress::lines, true), "\x1b"));
  BOOST_TEST(progress_of(Progress::quiet, true) == "");
}

BOOST_AUTO_TEST_CASE(json_progress_is_an_object_for_each_step_evaluation_and_message) {
  std::map<std::string, std::vector<nlohmann::json>> events;
  std::istringstream lines(progress_of(Progress::json, true));
  for (std::string line; std::getline(lines, line);) {
    const auto object = nlohmann::json::parse(line);
    events[object.at("event")].push_back(object);
  }
  BOOST_TEST_REQUIRE(
      (events["step"].size() == 10 && events["evaluation"].size() == 2 && events["message"].size() == 2));
  BOOST_TEST((events["step"][0].at("learning_rate") == 0.025 && events["step"][9].at("step") == 10));
  double total = 0;
  double tokens = 0;
  for (int i = 5; i < 10; ++i) {
    total += events["step"][i].at("loss").get<double>() * events["step"][i].at("tokens").get<double>();
    tokens += events["step"][i].at("tokens").get<double>();
  }
  const nlohmann::json& last = events["evaluation"][1];
  BOOST_TEST(std::abs(last.at("loss").get<double>() - (total / tokens)) < 1e-9);
  BOOST_TEST((last.at("dev_score") == -2 && last.at("best") == false &&
              last.at("metrics").at("dev_a \"quote\"") == 2));
}

/// A loss of `(i + 1)·w` for batch i, under plain SGD.
struct Slope {
  struct Batch {
    float slope;
    static Index tokens() { return 1; }
  };
  static Index count(Index /*epoch*/) { return 4; }
  static Batch batch(Index /*epoch*/, Index i, int /*rank*/, int /*ranks*/) {
    return {static_cast<float>(i + 1)};
  }
  static std::uint64_t fingerprint() { return 1; }

  Parameters parameters;
  Tensor w = parameters.root().parameter("w", {}, init::constant(0));
  Sgd sgd{parameters, {.learning_rate = 1}};
  TrainOptions options{.schedule = {.decay = Decay::linear}, .progress = Progress::quiet};

  History train() {
    return optim::train(
        sgd, *this, [&](const Batch& batch) { return with_loss_weight(w * batch.slope, 3); }, options);
  }
};

BOOST_FIXTURE_TEST_CASE(callbacks_see_the_steps_own_gradient_and_rate, Slope) {
  using Rows = std::vector<std::vector<double>>;
  Rows steps;
  Rows scores;
  options.on_step = [&](const Step& step) {
    steps.push_back({static_cast<double>(step.number), step.loss, step.gradient_norm, step.learning_rate,
                     parameters.at("w").gradient().item()});
  };
  options.evaluate_every = 2;
  options.keep_last = true;
  options.dev_score = [&] {
    scores.push_back({sgd.learning_rate(), parameters.at("w").gradient().item()});
    sgd.set_learning_rate(sgd.learning_rate() / 2);
    Tape tape(parameters);  // neither this nor the steps' gradients may leak into the other
    tape.backward(w * 100);
    BOOST_TEST(parameters.at("w").gradient().item() == 100);
    return 0;
  };
  train();
  BOOST_TEST(
      (steps == Rows{{1, 0, 1, 1, 1}, {2, -2, 2, 0.75, 2}, {3, -7.5, 3, 0.25, 3}, {4, -13, 4, 0.125, 4}}));
  BOOST_TEST((scores == Rows{{0.75, 2}, {0.125, 4}}));
  BOOST_TEST(w.item() == -3.75F);
  BOOST_TEST(sgd.learning_rate() == 0.25F);
}

BOOST_AUTO_TEST_SUITE_END()
