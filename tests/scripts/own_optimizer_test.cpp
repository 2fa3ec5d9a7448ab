#include <boost/test/unit_test.hpp>
#include <csignal>
#include <heed/heed.hpp>
#include <support/support.hpp>
#include <support/tensors.hpp>

// The example's own rule and data. In a namespace, its `main` is a function like any other.
namespace example {
#include "../../examples/own_optimizer.cpp"
}

BOOST_AUTO_TEST_SUITE(own_optimizers)
using namespace heed;
using namespace heed::test;

struct WaveModel {
  Parameters parameters;
  nn::Linear hidden{parameters.root() / "hidden", 1, 8};
  nn::Linear output{parameters.root() / "output", 8, 1};
  optim::TrainOptions options{
      .schedule = {.decay = optim::Decay::cosine}, .evaluate_every = 10, .progress = optim::Progress::quiet};
  Index batches = 0;
  Index stop_at = -1;

  Tensor loss(const example::Wave::Batch& batch) const {
    return squared_error(output(dropout(tanh(hidden(batch.x)), 0.1F)), batch.y);
  }
  optim::History train(const optim::Optimizers& optimizers) {
    const auto stopping = [&](const example::Wave::Batch& batch) {
      if (++batches == stop_at) std::raise(SIGTERM);
      return loss(batch);
    };
    return optim::train(optimizers, example::Wave(), stopping, options);
  }
};

BOOST_AUTO_TEST_CASE(lion_follows_its_formula) {
  Parameters parameters;
  const Tensor w = parameters.root().parameter("w", {}, init::constant(1));
  optim::Optimizer lion(parameters, "lion", example::lion,
                        {.learning_rate = 0.1F, .beta2 = 0.5F, .weight_decay = 0.5F});
  float expected = 1;
  // The momentum is 4, then 1.5, then −9.25: it outweighs the second gradient and the fourth, but not the
  // third.
  for (const auto& [gradient, direction] :
       {std::pair(8.0F, 1.0F), {-1.0F, 1.0F}, {-20.0F, -1.0F}, {5.0F, -1.0F}}) {
    Tape tape(parameters);
    tape.backward(w * gradient);
    lion.step();
    expected -= 0.1F * (direction + (0.5F * expected));
    BOOST_TEST(close(w, Tensor::scalar(expected)));
  }
}

BOOST_AUTO_TEST_CASE(adam_as_a_rule_gets_all_that_the_built_in_one_does) {
  const optim::AdamOptions options{.learning_rate = 0.02F,
                                   .weight_decay = 0.1F,
                                   .decay_vectors = false,
                                   .clip_norm = 0.5F,
                                   .average_decay = 0.9F,
                                   .groups = {{.scope = "output", .learning_rate_factor = 0.5F}}};
  const auto adam = [](const optim::Update& update) {
    const auto average = [&](const char* name, float beta, const Tensor& value) {
      Tensor& kept = update.state(name);
      kept = (beta * kept) + ((1 - beta) * value);
      return kept / (1 - std::pow(beta, static_cast<float>(update.step)));
    };
    return average("mean", 0.9F, update.gradient) /
           (sqrt(average("square", 0.999F, pow(update.gradient, 2))) + 1e-8F);
  };
  WaveModel own;
  WaveModel built_in;
  optim::Optimizer of_own(own.parameters, "my adam", adam, options);
  optim::AdamW of_built_in(built_in.parameters, options);
  own.train({of_own});
  built_in.train({of_built_in});
  BOOST_TEST(close(own.hidden.weight, built_in.hidden.weight, 1e-4F));
  BOOST_TEST(close(own.output.bias, built_in.output.bias, 1e-4F));
  BOOST_TEST(!close(own.hidden.weight, WaveModel().hidden.weight, 0.1F));
}

BOOST_AUTO_TEST_CASE(lion_stops_and_resumes_to_the_same_bits_and_stops_early) {
  const TemporaryFolder folder;
  const auto run = [&](const char* file, Index stop_at, const char* name = "lion") {
    WaveModel model;
    model.stop_at = stop_at;
    optim::Optimizer lion(model.parameters, name, example::lion,
                          {.learning_rate = 0.02F, .average_decay = 0.5F});
    model.options.out = folder / file;
    model.options.resume = true;
    model.options.patience = 2;
    model.options.dev_score = [&] { return -std::abs(lion.state().real("steps") - 50); };
    return error_of([&] { BOOST_TEST(model.train({lion}).step.back() == 70); });
  };
  BOOST_TEST(run("unbroken.h5", -1) == "(no error)");
  BOOST_TEST(contains(run("resumed.h5", 33), "interrupted: step 33"));
  BOOST_TEST(
      read_archive(folder / "resumed.resume.h5").contains("training/optimizer/state/hidden/weight/momentum"));
  BOOST_TEST(contains(run("resumed.h5", -1, "tiger"), "optimizer was lion and is now tiger"));
  BOOST_TEST(run("resumed.h5", -1) == "(no error)");
  BOOST_TEST((read_file(folder / "resumed.h5") == read_file(folder / "unbroken.h5")));
}

BOOST_FIXTURE_TEST_CASE(a_rule_that_cannot_work_is_refused, WaveModel) {
  const auto refusal = [&](const std::function<Tensor(const optim::Update&)>& rule,
                           const optim::AdamOptions& given = {}) {
    return error_of([&] {
      optim::Optimizer optimizer(parameters, "mine", rule, given);
      train({optimizer});
    });
  };
  const auto forgetful = [](const optim::Update& update) {
    Tensor copy = update.state("velocity");
    return copy = copy + update.gradient;
  };
  BOOST_TEST(contains(refusal(forgetful), "Tensor& velocity"));
  BOOST_TEST(contains(refusal([](const optim::Update& update) { return sum(update.gradient); }),
                      "does not fit hidden/weight"));
  BOOST_TEST(contains(refusal(example::lion, {.groups = {{.scope = "hidden", .lazy = true}}}), "lazy"));
  BOOST_TEST(identical(hidden.weight, WaveModel().hidden.weight));
}

struct TwoOptimizers : WaveModel {
  optim::Optimizer lion{parameters, "lion", example::lion, {.learning_rate = 0.02F, .scopes = {"hidden"}}};
  optim::Adam adam{parameters, {.learning_rate = 0.05F, .clip_norm = 0.1F, .scopes = {"output"}}};
};

BOOST_AUTO_TEST_CASE(two_optimisers_stopped_and_resumed_equal_a_loop_by_hand) {
  TwoOptimizers manual;
  for (Index i = 0; i < 100; ++i) {
    Tape tape(manual.parameters);
    tape.backward(manual.loss(example::Wave().batch(0, i, 0, 1)));
    manual.lion.set_learning_rate(0.02F * manual.options.schedule.factor(i, 100));
    manual.adam.set_learning_rate(0.05F * manual.options.schedule.factor(i, 100));
    manual.lion.step();
    manual.adam.step();
  }
  const TemporaryFolder folder;
  TwoOptimizers stopped;
  TwoOptimizers resumed;
  stopped.stop_at = 33;
  stopped.options.out = resumed.options.out = folder / "model.h5";
  resumed.options.resume = true;
  BOOST_TEST(contains(error_of([&] { stopped.train({stopped.lion, stopped.adam}); }), "interrupted"));
  BOOST_TEST(contains(error_of([&] { resumed.train({resumed.lion}); }), "optimizer_1/"));
  resumed.train({resumed.lion, resumed.adam});
  BOOST_TEST(resumed.batches == 67);
  BOOST_TEST(identical(resumed.hidden.weight, manual.hidden.weight));
  BOOST_TEST(identical(resumed.output.weight, manual.output.weight));
}

BOOST_FIXTURE_TEST_CASE(each_parameter_needs_exactly_one_of_several_optimisers, TwoOptimizers) {
  optim::Sgd of_all(parameters);
  TwoOptimizers other;
  BOOST_TEST(contains(error_of([&] { train({lion, of_all}); }), "hidden/weight is in the `scopes` of 2"));
  BOOST_TEST(contains(error_of([&] { train({lion, other.adam}); }), "different Parameters"));
  parameters.root().parameter("forgotten", {}, init::constant(0));
  BOOST_TEST(contains(error_of([&] { train({lion, adam}); }), "forgotten is in the `scopes` of 0"));
}

BOOST_AUTO_TEST_CASE(a_snapshot_of_the_weights_restores_them) {
  Parameters parameters;
  Tensor w = parameters.root().parameter("w", {}, init::constant(1));
  const Archive snapshot = weights_of(parameters);
  w.assign(Tensor::scalar(2));
  load(snapshot, parameters, {.group = ""});
  BOOST_TEST(w.item() == 1);
}

BOOST_AUTO_TEST_CASE(a_state_that_starts_as_the_weights_stays_behind) {
  Parameters parameters;
  const Tensor w = parameters.root().parameter("w", {}, init::constant(1));
  const auto anchored = [](const optim::Update& update) {
    Tensor& start = update.state("start");
    if (update.step == 1) start = update.parameter.value();
    return update.gradient + update.parameter.value() - start;
  };
  optim::Optimizer optimizer(parameters, "anchored", anchored, {.learning_rate = 0.5F});
  for (const float expected : {0.5F, 0.25F, 0.125F}) {
    Tape tape(parameters);
    tape.backward(w * 1);
    optimizer.step();
    BOOST_TEST(w.item() == expected);
  }
}

BOOST_AUTO_TEST_CASE(a_step_without_a_backward_pass_or_inside_the_loop_is_refused) {
  WaveModel model;
  optim::Adam adam(model.parameters);
  BOOST_TEST(contains(error_of([&] { adam.step(); }), "tape.backward(loss)"));
  model.options.on_step = [&](const optim::Step&) { adam.step(); };
  BOOST_TEST(contains(error_of([&] { model.train({adam}); }), "do not call step()"));
  adam.step();  // a last step with nothing left over is fine
  const Tape tape(model.parameters);
  BOOST_TEST(contains(error_of([&] { adam.step(); }), "tape.backward(loss)"));
}

BOOST_AUTO_TEST_CASE(a_metric_counts_once_in_a_block_that_runs_twice) {
  WaveModel model;
  optim::Adam adam(model.parameters);
  const auto loss = [&](const example::Wave::Batch& batch) {
    optim::log_metric("inside", 0);
    const auto block = [&](const Tensor& x) {
      optim::log_metric("inside", 1);
      return model.output(model.hidden(x));
    };
    return squared_error(recompute(block, batch.x), batch.y);
  };
  BOOST_TEST(optim::train(adam, example::Wave(), loss, model.options).metrics.at("inside").back() == 0.5);
}

BOOST_AUTO_TEST_SUITE_END()
