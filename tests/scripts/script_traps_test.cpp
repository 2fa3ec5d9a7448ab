// What a researcher's script does with several models or optimisers gives the expected result, or an error.
#include <boost/test/unit_test.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/heed.hpp>
#include <support/support.hpp>
#include <support/tensors.hpp>

BOOST_AUTO_TEST_SUITE(script_traps)
using namespace heed;
using namespace heed::test;

struct TwoLayers {
  Parameters parameters;
  nn::Linear first{parameters.root() / "first", 3, 4};
  nn::Linear second{parameters.root() / "second", 4, 2};
  Tensor x = Random(1).normal({5, 3});

  Tensor loss() const { return mean(pow(second(tanh(first(x))), 2)); }
  void backward() {
    Tape tape(parameters);
    tape.backward(loss());
  }
};

BOOST_AUTO_TEST_CASE(two_optimisers_with_scopes_do_what_one_does) {
  TwoLayers apart;
  TwoLayers together;
  optim::Adam of_first(apart.parameters, {.scopes = {"first"}});
  optim::Adam of_second(apart.parameters, {.scopes = {"second"}});
  optim::Adam of_both(together.parameters);
  for (int step = 0; step < 3; ++step) {
    apart.backward();
    together.backward();
    for (optim::Adam* adam : {&of_first, &of_second, &of_both}) adam->step();
  }
  BOOST_TEST(identical(apart.first.weight, together.first.weight));
  BOOST_TEST(identical(apart.second.weight, together.second.weight));
  BOOST_TEST(!identical(apart.second.weight, TwoLayers().second.weight));
}

BOOST_AUTO_TEST_CASE(the_steps_of_a_gan_do_not_mix) {
  Parameters parameters;
  const Tensor critic = parameters.root().parameter("critic", {}, init::constant(1));
  const Tensor generator = parameters.root().parameter("generator", {}, init::constant(1));
  optim::Sgd of_critic(parameters, {.learning_rate = 0.1F, .scopes = {"critic"}});
  optim::Sgd of_generator(parameters, {.learning_rate = 0.1F, .scopes = {"generator"}});
  for (const float sign : {1.0F, -1.0F, 1.0F}) {
    Tape tape(parameters);
    tape.backward(sign * critic * generator);
    (sign > 0 ? of_critic : of_generator).step();
  }
  BOOST_TEST(close(generator, Tensor::scalar(1.09F)));
  BOOST_TEST(close(critic, Tensor::scalar(0.9F - 0.109F)));
}

BOOST_FIXTURE_TEST_CASE(without_scopes_the_second_optimiser_complains, TwoLayers) {
  optim::Adam adam(parameters);
  optim::Sgd sgd(parameters);
  backward();
  adam.step();
  BOOST_TEST(contains(error_of([&] { sgd.step(); }), "give each optimiser `scopes`"));
}

BOOST_FIXTURE_TEST_CASE(other_parameters_learn_once_they_are_watched, TwoLayers) {
  Parameters own;
  const nn::Linear scale(own.root(), 1, 1);
  optim::Sgd sgd(parameters, {.learning_rate = 1});
  const auto train = [&](bool watched) {
    Tape tape(own);
    if (watched) tape.watch(parameters);
    const Tensor total = loss() + sum(scale.weight);
    if (!watched) BOOST_TEST(contains(error_of([&] { tape.watch(parameters); }), "before the forward pass"));
    tape.backward(total);
    sgd.step();
  };
  BOOST_TEST(contains(error_of([&] { train(false); }), "tape.watch(parameters)"));
  train(true);
  TwoLayers alone;
  alone.backward();
  BOOST_TEST(close(first.weight, alone.first.weight - alone.parameters.at("first/weight").gradient()));
}

BOOST_FIXTURE_TEST_CASE(a_teacher_has_no_dropout, TwoLayers) {
  Parameters of_teacher;
  const nn::Encoder teacher(of_teacher.root(), {.width = 3, .heads = 1, .dropout = 0.5F});
  const Tensor calm = teacher(x, {5});
  const Tape tape(parameters);
  BOOST_TEST(close(teacher(x, {5}), calm));
  const NoTape predicting;
  BOOST_TEST(identical(dropout(x, 0.5F), x));
  BOOST_TEST(!is_recorded({first(x)}));
}

BOOST_FIXTURE_TEST_CASE(a_watched_hidden_state_keeps_the_graph, TwoLayers) {
  Tape tape(parameters);
  const Tensor hidden = tape.watch(first(x));
  tape.backward(sum(hidden * hidden));
  BOOST_TEST(close(tape.gradient(hidden), 2 * hidden));
  BOOST_TEST(close(parameters.at("first/bias").gradient(), 2 * sum(hidden, 0)));
}

BOOST_FIXTURE_TEST_CASE(what_a_load_leaves_out_is_initialised_and_nothing_unset_is_used, TwoLayers) {
  const TemporaryFolder folder;
  first.weight.assign(Tensor::full({4, 3}, 7));
  save(folder / "first.h5", parameters, {}, {}, {.only = {"first"}});
  BOOST_TEST(!read_archive(folder / "first.h5").contains("parameters/second"));

  TwoLayers loaded{Parameters({.initialize = false})};
  BOOST_TEST(contains(error_of([&] { loaded.loss(); }), "first/weight was neither initialised nor loaded"));
  BOOST_TEST(
      contains(error_of([&] { save(folder / "unset.h5", loaded.parameters); }), "neither initialised"));
  load(folder / "first.h5", loaded.parameters, {.only = {"first"}});
  BOOST_TEST(identical(loaded.loss(), loss()));
}

BOOST_FIXTURE_TEST_CASE(errors_name_the_layer_and_allow_a_mask, TwoLayers) {
  BOOST_TEST(contains(error_of([&] { second(x); }), "second"));
  constexpr float hidden = -std::numeric_limits<float>::infinity();
  const Tape tape(parameters, {.check_finite = true});
  BOOST_TEST(softmax(first(x) + Tensor({4}, {0, hidden, 0, 0})).at({0, 1}) == 0);
  BOOST_TEST(contains(error_of([&] { log(first(x) * 0); }), "log: "));
  second.bias.mutable_data()[0] = std::nanf("");
  BOOST_TEST(contains(error_of([&] { loss(); }), "second"));
}

BOOST_AUTO_TEST_CASE(a_query_that_sees_no_key_gives_zeros) {
  constexpr float hidden = -std::numeric_limits<float>::infinity();
  Parameters none;
  Tape tape(none, {.check_finite = true});
  const Tensor x = tape.watch(Tensor({2, 1}, {3, 5}));
  const Tensor mixed = attention(x, x, x, {2}, {.bias = Tensor({2, 2}, {hidden, 0, hidden, hidden})});
  tape.backward(sum(mixed));
  BOOST_TEST(contains(error_of([&] { attention(x, x, x, {1, 1}, {.bias = Tensor::zeros({2, 2})}); }),
                      "must be [2, 1]"));
  BOOST_TEST(close(mixed, Tensor({2, 1}, {5, 0})));
  BOOST_TEST(close(tape.gradient(x), Tensor({2, 1}, {0, 1})));
}

BOOST_AUTO_TEST_CASE(a_tensor_prints_with_its_shape_and_its_small_values) {
  BOOST_TEST(fmt::format("{}", Tensor({2, 1, 2}, {1, 3e-5F, -2.5F, 0})) ==
             "Tensor [2, 1, 2]\n[[[    1, 3e-05]],\n\n [[ -2.5,     0]]]");
  BOOST_TEST(fmt::format("{}", Tensor::zeros({1000})) == "Tensor [1000] [0, 0, 0, ..., 0, 0, 0]");
}

BOOST_AUTO_TEST_CASE(text_columns_are_read_by_name_or_number) {
  const TemporaryFolder folder;
  const std::string path = folder.write("a.csv", "id,question,answer\n1,\"Why, then?\",猫\n2,How?,So\n");
  using Rows = std::vector<std::vector<std::string>>;
  BOOST_TEST(
      (datasets::read_columns(path, {"answer", "2"}).examples == Rows{{"猫", "Why, then?"}, {"So", "How?"}}));
  BOOST_TEST(contains(error_of([&] { datasets::read_columns(path, {"reply"}); }), "reply"));
}

BOOST_AUTO_TEST_CASE(padding_and_pytorchs_ignored_label_are_answered_with_heeds_words) {
  Parameters parameters;
  const Scope root = parameters.root();
  const Tensor padded = Tensor::zeros({2, 3, 4});
  const Lengths lengths{3, 3};
  for (const std::string& message :
       {error_of([&] { attention(padded, padded, padded, lengths); }), error_of([&] {
          nn::Encoder(root / "encoder", {.width = 4, .heads = 2, .rotary = true})(padded, lengths);
        }),
        error_of([&] { nn::Conv1d(root / "convolution", 4, 4)(padded, lengths); }),
        error_of([&] { nn::SinusoidalPositions()(padded, lengths); })}) {
    BOOST_TEST(contains(message, "as Lengths"), message);
  }
  const Tensor scores = Tensor::zeros({2, 3});
  for (const std::string& message : {error_of([&] { cross_entropy(scores, {0, -100}); }),
                                     error_of([&] { nn::Crf(root / "crf", 3).loss(scores, {0, -100}, {2}); }),
                                     error_of([&] { gather(scores, 1, {-1}); })}) {
    BOOST_TEST(contains(message, "no_label"), message);
  }
}

BOOST_FIXTURE_TEST_CASE(a_step_between_forward_and_backward_is_refused, TwoLayers) {
  optim::Sgd sgd(parameters);
  backward();
  Tape tape(parameters);
  const Tensor stale = loss();
  sgd.step();
  BOOST_TEST(error_of([&] { tape.backward(stale); }).starts_with("linear: second/weight was written to"));
}

BOOST_FIXTURE_TEST_CASE(a_layer_cannot_be_assigned_away_from_its_parameter, TwoLayers) {
  const Tensor before = loss();
  const Tensor values = Tensor::full({4, 3}, 7);
  const auto refused = [](const std::function<void()>& assignment) {
    return contains(error_of(assignment), "weight.assign(values)");
  };
  const nn::Linear spare = first;
  TwoLayers teacher;
  std::vector<nn::Embedding> only_copies{nn::Embedding(parameters.root() / "table", 4, 3)};
  BOOST_TEST(refused([&] { first.weight = values; }));
  BOOST_TEST(refused([&] { first.weight = first.weight - 0.1F * values; }));
  BOOST_TEST(refused([&] { first = teacher.first; }));
  BOOST_TEST(refused([&] { only_copies[0].weight = values; }));
  BOOST_TEST(refused([&] {
    Tensor weight = parameters.at("first/weight").value();
    weight = weight - 0.1F * values;
  }));
  BOOST_TEST(identical(loss(), before));
  first.weight.assign(values);
  BOOST_TEST(identical(weights_of(parameters).tensor("first/weight"), values));
}

BOOST_FIXTURE_TEST_CASE(copies_may_be_changed_and_layers_tied_or_replaced, TwoLayers) {
  const Tensor delta = parameters.root().parameter("delta", {4, 3}, init::constant(0));
  {
    Tape tape(parameters);
    nn::Linear adapted = first;
    adapted.weight = adapted.weight + delta;
    tape.backward(sum(adapted(x)));
  }
  BOOST_TEST(close(parameters.at("delta").gradient(), Tensor::zeros({4, 3}) + sum(x, 0)));

  std::swap(first, second);
  BOOST_TEST(contains(error_of([&] { second.weight = x; }), "assign"));
  std::swap(first, second);
  first.weight = delta;
  first.bias = {};
  BOOST_TEST(all_zero(first(x)));
  Parameters fresh;
  second = nn::Linear(fresh.root(), 4, 1);
  BOOST_TEST(identical(second.weight, fresh.at("weight").value()));
  Archive weights = weights_of(parameters);
  weights.set("delta", x);
  BOOST_TEST(identical(weights.tensor("delta"), x));
}

BOOST_FIXTURE_TEST_CASE(training_leaves_a_weight_its_packed_copy, TwoLayers) {
  optim::Adam adam(parameters, {.average_decay = 0.9F});
  backward();
  adam.step();
  const optim::AveragedWeights averaged(adam);
  second.weight.mutable_data();
  loss();
  BOOST_TEST((detail::TensorAccess::storage(first.weight).packed != nullptr));
  BOOST_TEST((detail::TensorAccess::storage(second.weight).packed == nullptr));
}

BOOST_AUTO_TEST_CASE(a_penalty_on_attention_weights_trains_and_one_on_marginals_is_refused) {
  Parameters parameters;
  const nn::AttentionHead head(parameters.root() / "head", 4, 4);
  const nn::Crf crf(parameters.root() / "crf", 4);
  const Tensor x = Random(1).normal({5, 4});
  const auto gradient_of = [&](const std::function<Tensor()>& weights) {
    parameters.clear_gradients();
    Tape tape(parameters);
    tape.backward(sum(pow(weights(), 2)));
    return parameters.at("head/query/weight").gradient();
  };
  const Tensor by_hand =
      gradient_of([&] { return softmax(matmul(head.query(x), transpose(head.key(x))) / 2); });
  BOOST_TEST(!all_zero(by_hand));
  BOOST_TEST(close(gradient_of([&] { return head.weights(x, {5})[0]; }), by_hand));
  BOOST_TEST(contains(error_of([&] { gradient_of([&] { return crf.marginals(x, {5}); }); }), "no gradient"));
}

BOOST_FIXTURE_TEST_CASE(weights_that_have_diverged_do_not_replace_a_saved_model, TwoLayers) {
  const TemporaryFolder folder;
  second.bias.mutable_data()[1] = -INFINITY;
  save(folder / "model.h5", parameters);
  const std::string good = read_file(folder / "model.h5");
  for (const float wild : {NAN, INFINITY}) {
    second.bias.mutable_data()[1] = wild;
    BOOST_TEST(contains(error_of([&] { save(folder / "model.h5", parameters); }), "second/bias holds NaN"));
  }
  BOOST_TEST((read_file(folder / "model.h5") == good));
  save(folder / "first.h5", parameters, {}, {}, {.only = {"first"}});
}

BOOST_AUTO_TEST_CASE(layers_of_the_same_shapes_but_other_settings_do_not_load) {
  const TemporaryFolder folder;
  const nn::EncoderOptions trained{.width = 8, .heads = 2, .layers = 1, .rotary = true, .bias = false};
  Parameters saved;
  const nn::Encoder original(saved.root() / "encoder", trained);
  const nn::Linear head(saved.root() / "head", 8, 2);
  save(folder / "model.h5", saved);
  Archive file = read_archive(folder / "model.h5");
  const auto loading = [&](const nn::EncoderOptions& options, const LoadOptions& part = {}) {
    Parameters parameters;
    const nn::Encoder encoder(parameters.root() / "encoder", options);
    const nn::Linear own_head(parameters.root() / "head", 8, 2);
    return error_of([&] { load(file, parameters, part); });
  };
  const std::map<std::string, std::function<void(nn::EncoderOptions&)>> changes{
      {"attention/heads (2 in the file, 4 in the model)", [](auto& options) { options.heads = 4; }},
      {"causal (false in the file, true", [](auto& options) { options.causal = true; }},
      {"rotary (true in the file, false", [](auto& options) { options.rotary = false; }},
      {"rotary_base (10000 in the file, 500", [](auto& options) { options.rotary_base = 500; }},
      {"window (0 in the file, 3", [](auto& options) { options.window = 3; }},
      {"activation (gelu in the file, relu", [](auto& options) { options.activation = Activation::relu; }},
      {"rms_norm (false in the file, true", [](auto& options) { options.rms_norm = true; }}};
  BOOST_TEST(loading(trained) == "(no error)");
  nn::EncoderOptions other;
  for (const auto& [difference, change] : changes) {
    other = trained;
    change(other);
    BOOST_TEST(contains(loading(other), difference), loading(other));
    BOOST_TEST(loading(other, {.only = {"head"}}) == "(no error)");
  }
  file.erase("architecture");  // as in the checkpoints of earlier releases
  BOOST_TEST(loading(other) == "(no error)");
}

struct Noisy : TwoLayers {
  void train(optim::Optimizer& optimizer, int steps) {
    for (int step = 0; step < steps; ++step) {
      Tape tape(parameters);
      tape.backward(mean(pow(second(dropout(first(x), 0.5F)), 2)));
      optimizer.step();
    }
  }
};

BOOST_AUTO_TEST_CASE(a_hand_written_loop_resumes_its_dropout) {
  const TemporaryFolder folder;
  Noisy unbroken{{Parameters({.seed = 7})}};
  optim::Sgd sgd(unbroken.parameters);
  unbroken.train(sgd, 3);
  save(folder / "model.h5", unbroken.parameters);
  write_archive(folder / "state.h5", sgd.state());
  unbroken.train(sgd, 3);

  for (const bool restores_state : {false, true}) {  // the state has the seed too
    Noisy resumed{{Parameters({.seed = restores_state ? 1U : 7U})}};
    optim::Sgd own(resumed.parameters);
    load(folder / "model.h5", resumed.parameters);
    if (restores_state) own.restore(read_archive(folder / "state.h5"));
    resumed.train(own, 3);
    BOOST_TEST(identical(resumed.first.weight, unbroken.first.weight));
  }
}

BOOST_AUTO_TEST_SUITE_END()
