#include <boost/test/unit_test.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/threads.hpp>
#include <thread>

#include "support/support.hpp"
#include "support/tensors.hpp"

namespace heed::test {

struct TwoWeights {
  Parameters parameters;
  Tensor u = parameters.root().parameter("u", {2}, init::from({{2}, {1, 2}}));
  Tensor v = parameters.root().parameter("v", {2}, init::from({{2}, {3, 5}}));

  static Tensor pair(float first, float second) { return {{2}, {first, second}}; }
  Tensor gradient(std::string_view path) const { return parameters.at(path).gradient(); }
  void learn(const std::function<Tensor()>& loss) {
    Tape tape(parameters);
    tape.backward(loss());
  }
};

BOOST_FIXTURE_TEST_SUITE(tapes, TwoWeights)

BOOST_AUTO_TEST_CASE(backward_refuses_misuse) {
  const auto refused = [](Tape& tape, const Tensor& loss) {
    return contains(error_of([&] { tape.backward(loss); }), "backward");
  };
  const Tensor unrecorded = sum(u);
  Tensor stale;
  learn([&] { return stale = sum(v); });
  parameters.clear_gradients();

  Tape tape(parameters);
  BOOST_TEST(contains(error_of([&] { tape.backward(u * v); }), "[2]"));
  BOOST_TEST(refused(tape, u * v));
  BOOST_TEST(refused(tape, Tensor()));
  BOOST_TEST(refused(tape, unrecorded));
  BOOST_TEST(refused(tape, stale));
  const Tensor loss = sum(u * v);
  tape.backward(loss);
  BOOST_TEST(refused(tape, loss));
  BOOST_TEST(close(gradient("u"), v));
}

BOOST_AUTO_TEST_CASE(watched_inputs_get_gradients) {
  const Tensor input = pair(7, 9);
  Tape tape(parameters);
  const Tensor x = tape.watch(input);
  const Tensor unused = tape.watch(input);
  const Tensor product = u * x;
  BOOST_TEST(contains(error_of([&] { tape.gradient(x); }), "gradient"));
  tape.backward(with_loss_weight(sum(product), 12));
  BOOST_TEST(close(tape.gradient(x), u));
  BOOST_TEST(close(tape.gradient(unused), pair(0, 0)));
  BOOST_TEST(close(gradient("u"), input));
  BOOST_TEST(contains(error_of([&] { tape.gradient(input); }), "gradient"));
  BOOST_TEST(contains(error_of([&] { tape.gradient(product); }), "gradient"));
}

BOOST_AUTO_TEST_CASE(a_tape_can_leave_the_parameters_alone) {
  learn([&] { return sum(u); });
  Tape tape(parameters, {.parameter_gradients = false});
  const Tensor x = tape.watch(pair(7, 9));
  tape.backward(sum(u * x));
  BOOST_TEST(close(tape.gradient(x), u));
  BOOST_TEST(close(gradient("u"), pair(1, 1)));
}

BOOST_AUTO_TEST_CASE(a_gradient_passes_a_clone_but_not_a_detached_tensor) {
  learn([&] { return sum(u * detach(u * v) + 2 * v.clone()); });
  BOOST_TEST(close(gradient("u"), pair(3, 10)));
  BOOST_TEST(close(gradient("v"), pair(2, 2)));
}

BOOST_AUTO_TEST_CASE(assign_refuses_to_cut_a_gradient) {
  Tensor kept = pair(0, 0);
  Tape tape(parameters);
  const Tensor product = u * v;
  BOOST_TEST(contains(error_of([&] { kept.assign(product); }), "assign(detach(source))"));
  kept.assign(detach(product));
  tape.backward(sum(product));
  u.assign(u - kept);  // the tape no longer records
  BOOST_TEST(close(u, pair(-2, -8)));
}

BOOST_AUTO_TEST_CASE(an_op_of_ones_own_may_start_from_a_clone) {
  learn([&] {
    Tensor y = u.clone();
    y.mutable_data()[0] = 0;
    return sum(record("mask", y, {u}, [](Backward& pass) { pass.add(0, pass.gradient() * pair(0, 1)); }));
  });
  BOOST_TEST(close(gradient("u"), pair(0, 1)));
}

BOOST_AUTO_TEST_CASE(a_branch_that_the_loss_does_not_use_adds_nothing) {
  learn([&] {
    const Tensor unused = log(v - v);
    return sum(u);
  });
  BOOST_TEST(all_zero(gradient("v")));
}

BOOST_AUTO_TEST_CASE(inputs_that_were_handed_one_gradient_do_not_share_later_ones) {
  learn([&] { return sum(reshape(u + v, {1, 2})); });
  learn([&] { return sum(u * 3); });
  BOOST_TEST(close(gradient("u"), pair(2, 2)));
  BOOST_TEST(close(gradient("v"), pair(0.5F, 0.5F)));
}

BOOST_AUTO_TEST_CASE(a_frozen_parameter_gets_no_gradient_until_it_is_thawed) {
  parameters.freeze("v");
  BOOST_TEST(parameters.at("v").frozen());
  learn([&] { return sum(u * v); });
  BOOST_TEST(close(gradient("u"), v));
  BOOST_TEST(all_zero(gradient("v")));
  parameters.clear_gradients();
  parameters.freeze("v", false);
  learn([&] { return sum(u * v); });
  BOOST_TEST(close(gradient("v"), u));
}

BOOST_AUTO_TEST_CASE(another_models_parameters_are_constants) {
  Parameters teacher;
  const Tensor w = teacher.root().parameter("w", {2}, init::constant(4));
  learn([&] { return sum(u * w); });
  BOOST_TEST(close(gradient("u"), w));
  BOOST_TEST(all_zero(teacher.at("w").gradient()));
}

BOOST_AUTO_TEST_CASE(an_inner_tape_hides_the_outer_one) {
  Tape outer(parameters);
  const Tensor square = u * u;
  Tensor slope;
  {
    Tape inner(parameters, {.parameter_gradients = false});
    const Tensor x = inner.watch(v);
    inner.backward(sum(x * square));
    slope = inner.gradient(x);
  }
  BOOST_TEST(close(slope, pair(1, 4)));
  outer.backward(sum(square * slope));
  BOOST_TEST(close(gradient("u"), pair(2, 16)));
  BOOST_TEST(all_zero(gradient("v")));
}

BOOST_AUTO_TEST_CASE(a_tape_records_only_its_own_thread) {
  const Tape tape(parameters);
  bool elsewhere = true;
  std::thread([&] { elsewhere = is_recorded({u}) || training_noise(); }).join();
  BOOST_TEST(!elsewhere);
  BOOST_TEST(is_recorded({u}));
  BOOST_TEST(!is_recorded({detach(u), Tensor()}));
}

BOOST_AUTO_TEST_CASE(results_outlive_their_tape_as_constants) {
  Tensor kept;
  learn([&] { return sum(kept = u * v); });
  parameters.clear_gradients();
  learn([&] { return sum(kept * v); });
  BOOST_TEST(close(kept, pair(3, 10)));
  BOOST_TEST(close(gradient("v"), kept));
  BOOST_TEST(all_zero(gradient("u")));
}

BOOST_AUTO_TEST_CASE(a_long_chain_needs_no_recursion) {
  learn([&] {
    Tensor x = u;
    for (int i = 0; i < 30'000; ++i) x = reshape(x, {2});
    return sum(x);
  });
  BOOST_TEST(close(gradient("u"), pair(1, 1)));
}

BOOST_AUTO_TEST_CASE(tapes_accumulate_to_the_weighted_mean) {
  learn([&] { return with_loss_weight(sum(u * 8), 1); });
  learn([&] { return with_loss_weight(sum(u * 4 + v), 3); });
  learn([&] { return with_loss_weight(sum(u * 100), 0); });
  BOOST_TEST(close(gradient("u"), pair(5, 5)));
  BOOST_TEST(close(gradient("v"), pair(0.75F, 0.75F)));
  parameters.clear_gradients();
  BOOST_TEST(all_zero(gradient("u")));
  learn([&] { return sum(u); });
  BOOST_TEST(close(gradient("u"), pair(1, 1)));
}

BOOST_AUTO_TEST_CASE(a_loss_weight_is_finite_and_not_negative) {
  for (const double weight : {-1.0, std::nan(""), HUGE_VAL}) {
    BOOST_TEST(contains(error_of([&] { with_loss_weight(sum(u), weight); }), "with_loss_weight"));
  }
}

BOOST_AUTO_TEST_CASE(check_finite_names_the_first_op_that_fails) {
  const Tape tape(parameters, {.check_finite = true});
  BOOST_TEST(error_of([&] { sum(exp(sqrt(u - v))); }).starts_with("sqrt"));
  BOOST_TEST(error_of([&] { sum(exp(v * 100)); }).starts_with("exp"));
  BOOST_TEST(error_of([&] { sum(exp(v)); }) == "(no error)");
}

BOOST_AUTO_TEST_CASE(touched_rows_and_dense_gradients_mix_in_any_order) {
  const Tensor table = parameters.root().parameter("table", {3, 2}, init::normal(1));
  const std::vector<std::pair<std::function<Tensor()>, Tensor>> uses{
      {[&] { return sum(embedding(table, {2, 2})); }, {{3, 2}, {0, 0, 0, 0, 2, 2}}},
      {[&] { return sum(embedding_bag(table, {0, 2}, {2})); }, {{3, 2}, {1, 1, 0, 0, 1, 1}}},
      {[&] { return sum(linear(u, table)); }, {{3, 2}, {1, 2, 1, 2, 1, 2}}},
      {[&] { return sum(table + 1); }, Tensor::full({3, 2}, 1)},
  };
  for (const auto& first : uses) {
    for (const auto& second : uses) {
      parameters.clear_gradients();
      learn([&] { return first.first() + second.first(); });
      BOOST_TEST(close(gradient("table"), first.second + second.second));
      parameters.clear_gradients();
      learn(first.first);
      learn(second.first);
      BOOST_TEST(close(gradient("table"), (first.second + second.second) / 2));
    }
  }
}

// `linear` may keep a packed copy of a weight from one call to the next.
BOOST_AUTO_TEST_CASE(a_changed_weight_is_seen_by_the_next_call) {
  Random random(1);
  Tensor weight = parameters.root().parameter("weight", {32, 32}, init::normal(1));
  const Tensor x = random.normal({20, 32});
  const auto check = [&] {
    const Tensor copy = weight.clone();
    BOOST_TEST(close(linear(x, weight), matmul(x, transpose(copy))));
    BOOST_TEST(close(linear(reshape(x, {10, 64}), reshape(weight, {16, 64})),
                     matmul(reshape(x, {10, 64}), transpose(reshape(copy, {16, 64})))));
    BOOST_TEST(close(linear(x, weight), matmul(x, transpose(copy))));
    Tape tape(parameters);
    const Tensor input = tape.watch(x);
    tape.backward(sum(linear(input, weight) * x));
    BOOST_TEST(close(tape.gradient(input), matmul(x, copy)));
  };
  check();
  weight.mutable_data()[37] += 5;
  check();
  parameters.at("weight").value().assign(random.normal({32, 32}));
  check();
  reshape(weight, {1024}).mutable_data()[0] += 5;
  check();
  float* kept = weight.mutable_data();
  check();
  kept[99] += 5;
  check();
}

BOOST_AUTO_TEST_CASE(an_op_inside_parallel_for_is_refused_rather_than_half_recorded) {
  Parameters parameters;
  const Tensor w = parameters.root().parameter("w", {2}, init::constant(1));
  const auto in_a_loop = [&] { parallel_for(1, 1, [&](Index /*begin*/, Index /*end*/) { exp(w); }); };
  BOOST_CHECK_NO_THROW(in_a_loop());
  const Tape tape(parameters);
  BOOST_TEST(test::contains(test::error_of(in_a_loop), "exp: cannot be recorded inside parallel_for"));
  BOOST_CHECK_NO_THROW(exp(w));
}

BOOST_AUTO_TEST_CASE(a_write_between_forward_and_backward_is_refused_with_the_op) {
  const auto refusal = [&](const std::function<Tensor()>& loss) { return error_of([&] { learn(loss); }); };
  BOOST_TEST(refusal([&] {
               const Tensor loss = sum(u * v);
               v.assign(pair(0, 0));
               return loss;
             }).starts_with("multiply: v was written to"));
  Tensor buffer = pair(1, 0);
  BOOST_TEST(refusal([&] {
               const Tensor chosen = where(buffer, u, v);
               buffer.mutable_data()[0] = 0;
               return sum(chosen);
             }).starts_with("where: its input 2"));
  BOOST_TEST(refusal([&] {
               Tensor probabilities = softmax(u);
               const Tensor shifted = probabilities + 1;
               probabilities.mutable_data()[0] = 0;
               return sum(detach(shifted) * v) + sum(probabilities);
             }).starts_with("reshape: its input 0"));
  BOOST_TEST(refusal([&] {  // no rule holds these values, so they are gone by the backward pass
               Tensor masked = u + v;
               masked.mutable_data()[0] = 0;
               return sum(exp(masked));
             })
                 .starts_with("exp: its input 0"));
}

BOOST_AUTO_TEST_CASE(a_write_that_the_loss_does_not_depend_on_is_allowed) {
  learn([&] {
    Tensor shown = exp(v);
    shown.mutable_data()[0] = 0;
    return sum(u * v);
  });
  BOOST_TEST(close(gradient("u"), v));
}

BOOST_AUTO_TEST_CASE(a_penalty_on_a_tape_of_its_own_is_refused_in_either_order) {
  const std::function<Tensor()> of_items = [&] { return squared_error(u, pair(0, 0)); };
  const std::function<Tensor()> penalty = [&] { return sum(v * v); };
  for (const auto& [first, second] : {std::pair(of_items, penalty), std::pair(penalty, of_items)}) {
    parameters.clear_gradients();
    learn(first);
    BOOST_TEST(contains(error_of([&, loss = second] { learn(loss); }), "on the same tape"));
  }
  BOOST_TEST(close(gradient("v"), 2 * v));
}

BOOST_AUTO_TEST_CASE(a_term_beside_a_loss_without_labels_counts) {
  const auto unlabelled = [&] { return cross_entropy(reshape(u, {1, 2}), {no_label}); };
  learn([&] { return 0.5F * (unlabelled() + sum(v * v)) + unlabelled(); });
  BOOST_TEST(close(gradient("v"), v));
  parameters.clear_gradients();
  learn([&] { return 0.5F * unlabelled(); });  // alone it still weighs nothing
  learn([&] { return squared_error(u, pair(0, 0)); });
  BOOST_TEST(close(gradient("u"), u));
}

BOOST_AUTO_TEST_CASE(a_tape_prints_its_ops_shapes_and_parameters) {
  Tape tape(parameters);
  const Tensor product = u * tape.watch(Tensor::zeros({3, 2}));
  const Tensor loss = cross_entropy((product + v) * 2, {0, 1, 0});
  BOOST_TEST(tape.str() ==
             "#1 multiply [3, 2] from u, watched [3, 2]\n"
             "#2 add [3, 2] from #1, v\n"
             "#3 multiply [3, 2] from #2\n"
             "#4 cross_entropy [] from #3\n");
  tape.backward(loss);
  BOOST_TEST(tape.str() == "");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
