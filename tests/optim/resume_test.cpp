#include <boost/test/unit_test.hpp>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <heed/autograd/tape.hpp>
#include <heed/core/threads.hpp>
#include <heed/optim/detail/long_phase.hpp>
#include <support/support.hpp>
#include <thread>

#include "toy.hpp"

BOOST_AUTO_TEST_SUITE(resuming)
using namespace heed;
using namespace heed::optim;
using namespace heed::test;

struct Files {
  TemporaryFolder folder;
  std::string model = folder / "model.h5";
  std::string resume = folder / "model.resume.h5";

  Index saved_step() const { return read_archive(resume).integer("training/step"); }

  void expect_same_as(const Files& other) const {
    BOOST_TEST(first_difference(read_archive(model), read_archive(other.model)) == "");
    BOOST_TEST(!std::filesystem::exists(resume));
  }
};

using Change = std::function<void(Toy&)>;

BOOST_AUTO_TEST_CASE(a_run_stopped_anywhere_ends_with_the_same_bits) {
  const std::vector<Change> kinds = {[](Toy& /*toy*/) {}, [](Toy& toy) { toy.options.dev_score = nullptr; },
                                     [](Toy& toy) {
                                       toy.options.accumulate = 2;
                                       toy.options.evaluate_every = 5;
                                     },
                                     [](Toy& toy) {  // the callback changes the run
                                       toy.parameters.freeze("table");
                                       toy.options.dev_score = [&toy, score = toy.options.dev_score] {
                                         toy.adam.set_learning_rate(toy.adam.learning_rate() / 2);
                                         toy.parameters.freeze("table", false);
                                         return score();
                                       };
                                     }};
  for (const Change& kind : kinds) {
    const Files whole;
    Toy unbroken(whole.model);
    kind(unbroken);
    unbroken.train();

    const Files broken;
    Index batches = 0;
    for (const Index stop : {1, 4, 2, 3, 10, 0}) {  // inside epochs, at their ends, and in the last step
      Toy toy(broken.model);
      kind(toy);
      toy.options.resume = true;
      if (stop > 0) {
        toy.train_until(stop % 2 == 0 ? SIGINT : SIGTERM, std::min(stop, 20 - batches));
        BOOST_TEST(read_archive(broken.resume).contains("training/optimizer"));
        BOOST_TEST(!std::filesystem::exists(broken.model));
      } else {
        toy.train();
        BOOST_TEST(first_difference(weights_of(toy.parameters), weights_of(unbroken.parameters)) == "");
      }
      batches += toy.batches_seen;
    }
    BOOST_TEST(batches == 20);
    broken.expect_same_as(whole);
  }
}

/// Work in ten parts, with `signal` coming during the third. Counts the parts that were done.
void work_until(int signal, int& parts) {
  optim::detail::LongPhase phase("working", 10, /*verbose=*/false);
  for (int i = 0; i < 10; ++i) {
    if (++parts == 3) std::raise(signal);
    phase.advance();
  }
}

BOOST_AUTO_TEST_CASE(a_signal_or_a_failure_during_a_score_or_the_amending_loses_no_step) {
  const auto finalise = [](Archive& model) { model.set("config/fitted", 0.5); };
  const Files whole;
  Toy unbroken(whole.model);
  unbroken.options.finalise = finalise;
  unbroken.train();

  enum class Stop { signal_in_score, failure_in_score, signal_in_amend };
  for (const auto& [stop, step] : {std::pair{Stop::signal_in_score, 10},
                                   {Stop::signal_in_score, 20},
                                   {Stop::failure_in_score, 5},
                                   {Stop::signal_in_amend, 20}}) {
    const Files broken;
    Toy first(broken.model);
    int parts = 0;
    first.options.dev_score = [&, stop = stop, step = step, score = first.options.dev_score] {
      if (first.batches_seen == step && stop == Stop::failure_in_score) throw Error("out of memory");
      if (first.batches_seen == step && stop == Stop::signal_in_score) work_until(SIGHUP, parts);
      return score();
    };
    first.options.finalise = [&](Archive& /*model*/) { work_until(SIGTERM, parts); };
    const std::string error = error_of([&] { first.train(); });
    BOOST_TEST(contains(error, stop == Stop::failure_in_score ? "out of memory" : "interrupted"), error);
    BOOST_TEST(parts == (stop == Stop::failure_in_score ? 0 : 3));
    BOOST_TEST(broken.saved_step() == step);
    BOOST_TEST(!std::filesystem::exists(broken.model));

    Toy second(broken.model);
    second.options.resume = true;
    second.options.finalise = finalise;
    second.train();
    BOOST_TEST(second.batches_seen == 20 - step);
    broken.expect_same_as(whole);
  }
}

BOOST_AUTO_TEST_CASE(a_run_under_nohup_goes_on_after_a_hangup) {
  const Files files;
  const auto before = std::signal(SIGHUP, SIG_IGN);
  Toy toy(files.model);
  toy.on_loss = [](const Tensor& loss) {
    std::raise(SIGHUP);
    return loss;
  };
  BOOST_TEST(toy.train().step.back() == 20);
  std::signal(SIGHUP, before);
}

/// The process that the next test starts. It dies in its eighth step if asked to.
BOOST_AUTO_TEST_CASE(child, *boost::unit_test::disabled() * boost::unit_test::label("child")) {
  const char* out = std::getenv("TOY_OUT");
  BOOST_TEST_REQUIRE(out != nullptr);
  Toy toy(out);
  toy.options.resume = true;
  if (std::getenv("TOY_DIES") != nullptr) {
    toy.options.checkpoint_every = 7;
    toy.train_until(SIGKILL, 8);
  }
  set_threads(3);
  toy.train();
  BOOST_TEST(toy.batches_seen == 13);
}

BOOST_AUTO_TEST_CASE(twenty_steps_equal_seven_then_a_kill_then_thirteen_in_a_new_process) {
  const Files whole;
  Toy(whole.model).train();
  const Files broken;
  const std::string child = fmt::format("TOY_OUT='{}' '{}' --run_test=resuming/child", broken.model,
                                        boost::unit_test::framework::master_test_suite().argv[0]);
  BOOST_TEST(run("TOY_DIES=1 " + child + "; exit $?").status == 128 + SIGKILL);
  BOOST_TEST(broken.saved_step() == 7);
  const Outcome outcome = run(child);
  BOOST_TEST(outcome.status == 0, outcome.out + outcome.err);
  broken.expect_same_as(whole);
}

BOOST_AUTO_TEST_CASE(the_best_model_and_the_patience_survive_into_a_worse_epoch) {
  const Files files;
  Toy first(files.model);
  first.options.patience = 2;
  first.options.dev_score = [&] { return first.batches_seen == 5 ? 0.9 : 0.2; };
  first.train_until(SIGINT, 12);
  const Archive best = read_archive(files.resume).group("training/best");
  BOOST_TEST(read_archive(files.resume).integer("training/patience") == 1);

  Toy second(files.model);
  second.options.patience = 2;
  second.options.resume = true;
  second.options.dev_score = [] { return 0.5; };
  const History history = second.train();
  BOOST_TEST(history.epoch.back() < second.options.epochs);
  BOOST_TEST(history.dev_score == (std::vector<double>{0.9, 0.2, 0.5}));
  BOOST_TEST(first_difference(weights_of(second.parameters), best) == "");
  BOOST_TEST(first_difference(read_archive(files.model).group("parameters"), best) == "");
}

BOOST_AUTO_TEST_CASE(other_data_or_settings_are_refused_by_name) {
  const Files files;
  Toy(files.model).train_until(SIGINT, 7);
  const std::string saved = read_file(files.resume);
  const auto refused = [&](const char* words, const Toy::Setup& setup, const Change& change = {}) {
    Toy toy(files.model, setup);
    toy.options.resume = true;
    if (change) change(toy);
    const std::string error = error_of([&] { toy.train(); });
    BOOST_TEST((contains(error, words) && error.starts_with(files.resume) && !contains(error, "\n")), error);
    BOOST_TEST(first_difference(weights_of(toy.parameters), weights_of(Toy("", setup).parameters)) == "");
  };
  refused("seed was 1 and is now 2", {.seed = 2});
  refused("config/width was 8 and is now 9", {.width = 9});
  refused("head/weight", {.width = 9}, [](Toy& toy) { toy.options.model.set("config/width", Index{8}); });
  refused("learning_rate was 0.05 and is now 0.1", {.learning_rate = 0.1F});
  refused("the training data", {}, [](Toy& toy) { toy.data.seed = 2; });
  refused("epochs was 4 and is now 5", {}, [](Toy& toy) { toy.options.epochs = 5; });
  refused("decay was cosine", {}, [](Toy& toy) { toy.options.schedule.decay = Decay::linear; });
  refused("dev_score was on", {}, [](Toy& toy) { toy.options.dev_score = nullptr; });
  refused("run/dev was not set", {}, [](Toy& toy) { toy.options.run_settings = {{"dev", "abc"}}; });
  refused("frozen/table", {}, [](Toy& toy) { toy.parameters.freeze("table"); });
  refused("vocabulary/labels differs", {}, [](Toy& toy) {
    toy.options.model.set("vocabulary/labels", std::vector<std::string>{"zero", "two", "one"});
  });
  BOOST_TEST((read_file(files.resume) == saved));

  const Archive sound = read_archive(files.resume);
  for (const auto& [path, words] : {std::pair{"training/batch", "position"}, {"history/best", "history"}}) {
    Archive edited = sound;
    edited.set(path, Index{5});
    write_archive(files.resume, edited);
    Toy toy(files.model);
    toy.options.resume = true;
    BOOST_TEST(contains(error_of([&] { toy.train(); }), words));
  }
  files.folder.write("model.resume.h5", saved.substr(0, 500));
  refused("model.resume.h5", {});
}

BOOST_AUTO_TEST_CASE(a_finished_run_says_so_and_gives_the_same_amended_model) {
  const Files files;
  std::string first_model;
  for (const bool again : {false, true}) {
    Toy toy(files.model);
    toy.options.resume = true;
    toy.options.finalise = [&](Archive& model) { model.set("config/fitted", double{toy.table.at({0, 0})}); };
    const History history = toy.train();
    BOOST_TEST(history.epoch.back() == toy.options.epochs);
    BOOST_TEST(history.step.size() == 4U);
    BOOST_TEST(toy.batches_seen == (again ? 0 : 20));
    const Archive file = read_archive(files.model);
    BOOST_TEST(file.real("config/fitted") == file.tensor("parameters/table").at({0, 0}));
    if (again) BOOST_TEST((read_file(files.model) == first_model));
    first_model = read_file(files.model);
  }
}

BOOST_AUTO_TEST_CASE(resuming_never_replaces_the_model_of_another_run_unasked) {
  const Files files;
  Toy(files.model).train();
  const std::string finished = read_file(files.model);
  const auto resume = [&](bool overwrite) {
    Toy other(files.model, {.seed = 2});
    other.options.resume = true;
    other.options.overwrite = overwrite;
    return error_of([&] { other.train(); });
  };
  BOOST_TEST(contains(resume(false), "seed was 1 and is now 2; to replace it, ask to --overwrite"));
  BOOST_TEST((read_file(files.model) == finished));

  std::filesystem::remove(files.model);
  Toy(files.model, {.seed = 2}).train_until(SIGINT, 7);
  files.folder.write("model.h5", finished);  // it comes while the run is stopped
  BOOST_TEST(contains(resume(false), "a different run"));
  BOOST_TEST((read_file(files.model) == finished));
  BOOST_TEST(resume(true) == "(no error)");
  BOOST_TEST(read_archive(files.model).text("origin/settings/seed") == "2");

  save(files.model, Toy().parameters);
  BOOST_TEST(contains(resume(false), "does not say which run made it"));
}

BOOST_AUTO_TEST_CASE(an_output_that_is_taken_or_unwritable_is_reported_before_training) {
  for (const char* taken : {"model.h5", "model.resume.h5"}) {
    const Files files;
    const std::string path = files.folder.write(taken, "precious");
    Toy toy(files.model);
    BOOST_TEST(contains(error_of([&] { toy.train(); }), path + ": exists"));
    BOOST_TEST(read_file(path) == "precious");
    BOOST_TEST(toy.batches_seen == 0);
    toy.options.overwrite = true;
    toy.train();
    BOOST_TEST(read_archive(files.model).contains("parameters/table"));
    BOOST_TEST(!std::filesystem::exists(files.resume));
  }
  const Files files;
  Toy toy(files.folder.write("plain", "") + "/model.h5");
  BOOST_TEST(contains(error_of([&] { toy.train(); }), "plain/model.h5"));
  BOOST_TEST(toy.batches_seen == 0);
  BOOST_TEST(optim::detail::resume_file("runs.h5/first") == "runs.h5/first.resume.h5");
}

BOOST_AUTO_TEST_CASE(a_resume_file_is_refused_as_the_output) {
  const Files files;
  Toy(files.model).train_until(SIGINT, 3);
  Toy toy(files.resume);
  toy.options.resume = true;
  BOOST_TEST(contains(error_of([&] { toy.train(); }), "the output is the model, " + files.model));
  BOOST_TEST(files.saved_step() == 3);
}

BOOST_AUTO_TEST_CASE(a_run_keeps_its_output_to_itself_and_outlives_its_log) {
  const Files files;
  Toy first(files.model);
  std::string refusal;
  first.on_loss = [&](const Tensor& loss) {
    std::raise(SIGPIPE);
    if (first.batches_seen == 1) std::jthread([&] { refusal = error_of([&] { Toy(files.model).train(); }); });
    return loss;
  };
  first.train();
  BOOST_TEST(contains(refusal, "another run is writing"), refusal);
  BOOST_TEST(run("ls -A '" + files.folder.path().string() + "'").out == "model.h5\n");
}

BOOST_AUTO_TEST_CASE(options_that_would_be_ignored_are_refused) {
  Toy toy;
  {
    const Tape outer(toy.parameters);
    BOOST_TEST(contains(error_of([&] { toy.train(); }), "a Tape is open"));
  }
  toy.options.dev_score = nullptr;
  toy.options.patience = 1;
  BOOST_TEST(contains(error_of([&] { toy.train(); }), "patience needs a dev_score"));
}

BOOST_AUTO_TEST_CASE(an_existing_model_outlasts_a_run_that_fails_or_stops) {
  const Files files;
  files.folder.write("model.h5", "precious");
  Toy failing(files.model);
  failing.options.overwrite = true;
  failing.options.checkpoint_every = 1;
  failing.on_loss = [&](const Tensor& loss) {
    return failing.batches_seen < 3 ? loss : throw Error("bad batch");
  };
  BOOST_TEST(error_of([&] { failing.train(); }) == "bad batch");
  BOOST_TEST(files.saved_step() == 2);

  for (const Index batches : {2, 1, 15}) {
    Toy toy(files.model);
    toy.options.resume = true;
    toy.train_until(SIGINT, batches);
    BOOST_TEST((read_file(files.model) == "precious"));
  }
  Toy last(files.model);
  last.options.resume = true;
  last.train();
  BOOST_TEST(read_archive(files.model).integers("history/step").back() == 20);
}

BOOST_AUTO_TEST_CASE(saves_come_by_the_clock_and_at_the_first_score) {
  for (const double seconds : {0.0, 1e9}) {
    const Files files;
    Toy toy(files.model);
    toy.options.epochs = 2;
    toy.options.checkpoint_seconds = seconds;
    toy.on_loss = [&](const Tensor& loss) {
      const Index done = toy.batches_seen - 1;
      const Index saved = std::filesystem::exists(files.resume) ? files.saved_step() : 0;
      BOOST_TEST(saved == (seconds == 0 ? done : done / 5 * 5));
      return loss;
    };
    toy.train();
    BOOST_TEST(toy.batches_seen == 10);
  }
}

volatile std::sig_atomic_t own_handler_calls = 0;

BOOST_AUTO_TEST_CASE(the_programs_own_signal_handler_comes_back) {
  const Files files;
  const auto before = std::signal(SIGTERM, [](int /*signal*/) { own_handler_calls = own_handler_calls + 1; });
  Toy(files.model).train_until(SIGTERM, 3);
  BOOST_TEST(files.saved_step() == 3);
  BOOST_TEST((own_handler_calls == 0));
  std::raise(SIGTERM);
  BOOST_TEST((own_handler_calls == 1));
  std::signal(SIGTERM, before);
}

BOOST_AUTO_TEST_CASE(a_run_resumes_only_with_its_layers_settings_if_it_stored_any) {
  const TemporaryFolder folder;
  const auto resume_with = [&](int heads) {
    Toy toy(folder / "model.h5");
    toy.parameters.root().setting("heads", heads);
    toy.options.resume = true;
    return error_of([&] { toy.train(); });
  };
  Toy(folder / "model.h5").train_until(SIGINT, 7);
  BOOST_TEST(resume_with(2) == "(no error)");
  BOOST_TEST(resume_with(2) == "(no error)");
  BOOST_TEST(contains(resume_with(4), "architecture/heads was 2 and is now 4"));
}

BOOST_AUTO_TEST_CASE(a_schedule_of_ones_own_resumes_and_another_is_refused) {
  const TemporaryFolder folder;
  const auto scheduled = [&](const char* file, Index drop) {
    auto toy = std::make_unique<Toy>(folder / file);
    toy->options.schedule = {.function = [drop](Index step, Index) { return step < drop ? 1 : 0.3; },
                             .plateau_patience = 1};
    toy->options.dev_score = [] { return 0; };
    toy->options.keep_last = toy->options.resume = true;
    return toy;
  };
  scheduled("unbroken.h5", 17)->train();
  scheduled("resumed.h5", 17)->train_until(SIGINT, 12);
  BOOST_TEST(contains(error_of([&] { scheduled("resumed.h5", 18)->train(); }), "schedule/function"));
  scheduled("resumed.h5", 17)->train();
  BOOST_TEST((read_file(folder / "resumed.h5") == read_file(folder / "unbroken.h5")));

  const auto by_steps = scheduled("by-steps.h5", 17);  // the second score and the third each halve the rate
  by_steps->options.schedule = {.function = [](Index step, Index) {
    return step < 10 ? 1 : step < 15 ? 0.5 : step < 17 ? 0.25 : 0.25 * 0.3;
  }};
  by_steps->train();
  BOOST_TEST(first_difference(weights_of(by_steps->parameters),
                              read_archive(folder / "unbroken.h5").group("parameters")) == "");
}

BOOST_AUTO_TEST_CASE(metrics_are_means_for_each_row_however_the_run_was_stopped) {
  const TemporaryFolder folder;
  const auto logging = [&](bool cancels_a_score) {
    auto toy = std::make_unique<Toy>(folder / "model.h5");
    toy->options.resume = true;
    toy->options.on_step = [](const Step& step) {
      log_metric("number", static_cast<double>(step.number));
      if (step.number == 12) log_metric("once", 7);
    };
    toy->options.dev_score = [cancels_a_score] {
      log_metric("number", cancels_a_score ? 99 : -1);
      if (cancels_a_score) std::raise(SIGINT);
      optim::detail::LongPhase("scoring", 1, false).advance();
      return 0;
    };
    return toy;
  };
  logging(false)->train_until(SIGINT, 7);
  BOOST_TEST(contains(error_of([&] { logging(true)->train(); }), "interrupted: step 10"));
  const History history = logging(false)->train();
  BOOST_TEST(history.metrics.at("number") == (std::vector<double>{3, 8, 13, 18}));
  BOOST_TEST(history.metrics.at("dev_number") == std::vector<double>(4, -1));
  const std::vector<double> once = read_archive(folder / "model.h5").reals("history/metrics/once");
  BOOST_TEST((once.size() == 4 && std::isnan(once[1]) && once[2] == 7 && std::isnan(once[3])));
  BOOST_TEST(logging(false)->train().metrics.at("number") == history.metrics.at("number"));
  BOOST_TEST(contains(error_of([] { log_metric("a/b", 1); }), "slash"));
}

BOOST_AUTO_TEST_SUITE_END()
