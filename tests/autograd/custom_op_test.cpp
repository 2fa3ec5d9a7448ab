#include <boost/test/unit_test.hpp>
#include <heed/autograd/gradient_check.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>

#include "support/support.hpp"
#include "support/tensors.hpp"

namespace heed::test {

BOOST_AUTO_TEST_SUITE(custom_ops)

using Inputs = std::vector<Tensor>;

/// a·b², with a rule whose gradient for b is multiplied by `flaw`.
Tensor times_square(const Tensor& a, const Tensor& b, const Tensor& flaw = Tensor::scalar(1)) {
  return record("times_square", detach(a) * pow(detach(b), 2), {a, b}, [=](Backward& backward) {
    backward.add(0, backward.gradient() * b * b);
    backward.add(1, backward.gradient() * 2 * a * b * flaw);
  });
}

GradientCheck check_with(const Tensor& flaw) {
  const Inputs at{Tensor({2, 2}, {1, 2, -1, 0.5F}), Tensor({2, 2}, {1, -1, 2, 1.5F})};
  return check_gradients([&](const Inputs& x) { return times_square(x[0], x[1], flaw); }, at);
}

BOOST_AUTO_TEST_CASE(a_custom_op_trains_among_the_built_in_ones) {
  Parameters parameters;
  const Tensor w = parameters.root().parameter("w", {2}, init::from({{2}, {1, 2}}));
  Tape tape(parameters);
  tape.backward(sum(times_square(w, 3 * w)));
  BOOST_TEST(close(parameters.at("w").gradient(), {{2}, {27, 108}}));
}

BOOST_AUTO_TEST_CASE(a_rule_learns_which_gradients_are_wanted) {
  Parameters parameters;
  const Tensor w = parameters.root().parameter("w", {}, init::constant(1));
  const Tensor frozen = parameters.root().parameter("frozen", {}, init::constant(1));
  parameters.freeze("frozen");
  std::string wanted;
  const auto rule = [&](Backward& backward) {
    for (int i = 0; i < 4; ++i) wanted += backward.wants(i) ? 'y' : 'n';
    BOOST_TEST(!is_recorded({w}));
  };
  Tape tape(parameters);
  tape.backward(record("probe", Tensor::scalar(0), {Tensor::scalar(1), w, frozen, Tensor()}, rule));
  BOOST_TEST(wanted == "nynn");
}

BOOST_AUTO_TEST_CASE(an_op_may_return_its_input) {
  Parameters parameters;
  const Tensor w = parameters.root().parameter("w", {}, init::constant(1));
  Tape tape(parameters);
  const Tensor reversed = record("reverse", w, {w}, [](Backward& b) { b.add(0, -b.gradient()); });
  tape.backward(reversed * 3 + w);
  BOOST_TEST(parameters.at("w").gradient().item() == -2);
}

BOOST_AUTO_TEST_CASE(a_broken_rule_is_named) {
  const auto message_for = [](int input, const Tensor& gradient) {
    Parameters parameters;
    Tape tape(parameters);
    const auto rule = [&](Backward& backward) { backward.add(input, gradient); };
    const Tensor loss = record("broken", Tensor::scalar(0), {tape.watch(Tensor::zeros({2}))}, rule);
    return error_of([&] { tape.backward(loss); });
  };
  const std::string misshapen = message_for(0, Tensor::zeros({3}));
  BOOST_TEST((misshapen.starts_with("broken") && contains(misshapen, "[2]") && contains(misshapen, "[3]")));
  BOOST_TEST(message_for(1, Tensor::zeros({2})).starts_with("broken"));
  BOOST_TEST(message_for(0, Tensor()).starts_with("broken"));
}

BOOST_AUTO_TEST_CASE(the_checker_passes_a_right_rule) {
  const GradientCheck check = check_with(Tensor::scalar(1));
  BOOST_TEST(static_cast<bool>(check), check.message);
  BOOST_TEST(check.worst_error < 1e-3F);
}

BOOST_AUTO_TEST_CASE(the_checker_finds_one_wrong_element) {
  for (const float flaw : {0.0F, -1.0F, 1.2F, std::nanf("")}) {
    for (int element = 0; element < 4; ++element) {
      Tensor flaws = Tensor::full({2, 2}, 1);
      flaws.mutable_data()[element] = flaw;
      const GradientCheck check = check_with(flaws);
      BOOST_TEST_INFO_SCOPE("element " << element << " times " << flaw << ": " << check.message);
      BOOST_TEST(!check);
      BOOST_TEST(contains(check.message, "input 1"));
    }
  }
}

// The gradient of the sum of a softmax is 0, so a checker that summed the result would pass this.
BOOST_AUTO_TEST_CASE(the_checker_is_not_fooled_by_a_result_with_a_constant_sum) {
  const auto lazy = [](const Inputs& x) {
    return record("lazy", softmax(detach(x[0])), x, [](Backward&) {});
  };
  BOOST_TEST(!check_gradients(lazy, {Tensor({3}, {0, 0.5F, 1})}));
}

BOOST_AUTO_TEST_CASE(the_checker_leaves_inputs_and_parameters_alone) {
  Parameters parameters;
  const Tensor w = parameters.root().parameter("w", {3, 4}, init::normal(1));
  const Tensor input = Random(1).normal({2, 4});
  const auto loss = [&](const Inputs& x) {
    return cross_entropy(linear(x[0], w, {}, {.dropout = 0.5F}), {0, 2});
  };
  const Tape tape(parameters);
  const GradientCheck check = check_gradients(loss, {input});
  BOOST_TEST(static_cast<bool>(check), check.message);
  BOOST_TEST(identical(input, Random(1).normal({2, 4})));
  BOOST_TEST(all_zero(parameters.at("w").gradient()));
}

BOOST_AUTO_TEST_CASE(the_checker_sees_a_wrong_rule_however_small_the_gradient) {
  const Inputs at{Random(1).normal({20, 20}), Random(2).normal({20, 20})};
  // The offset puts each element's effect below the rounding of the loss.
  for (const auto& [scale, offset] : {std::pair(1.0F, 0.0F), {1e-6F, 0.0F}, {1.0F, 2000.0F}}) {
    for (const float flaw : {1.0F, -1.0F, 2.0F}) {
      const auto loss = [&, scale = scale, offset = offset](const Inputs& x) {
        return (scale * mean(times_square(x[0], x[1], Tensor::scalar(flaw)))) + offset;
      };
      const GradientCheck check = check_gradients(loss, at);
      BOOST_TEST(static_cast<bool>(check) == (flaw == 1),
                 scale << " " << offset << " " << flaw << " " << check.message);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_checker_passes_right_gradients_that_are_zero_or_pass_many_ops) {
  const auto passes = [](const std::function<Tensor(const Inputs&)>& function, const Inputs& at) {
    const GradientCheck check = check_gradients(function, at);
    return check ? Verdict(true) : failure(check.message);
  };
  BOOST_TEST(passes([](const Inputs& x) { return pow(x[0], 3); }, {Tensor::zeros({2})}));
  for (int seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const auto loss = [](const Inputs& x) {  // the last input shifts all keys alike, which changes nothing
      const Tensor hidden = layer_norm(gelu(linear(x[0], x[1])), x[2], x[2]);
      return cross_entropy(attention(hidden, hidden + x[3], hidden, {2, 3}), {0, 1, 2, 3, no_label});
    };
    BOOST_TEST(
        passes(loss, {random.normal({5, 3}), random.normal({4, 3}), random.normal({4}), random.normal({4})}));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
