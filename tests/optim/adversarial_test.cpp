#include <boost/test/unit_test.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/optim/adversarial.hpp>

#include "support/support.hpp"
#include "support/tensors.hpp"

namespace heed::test {

BOOST_AUTO_TEST_SUITE(adversarial_noise)

BOOST_AUTO_TEST_CASE(moves_each_sequence_up_the_gradient_and_leaves_the_weights_alone) {
  Parameters parameters;
  // The gradient of sum(x · w) is w: of norm 5 for the first sequence, 13 for the third, and 0 for the last.
  const Tensor w = parameters.root().parameter("w", {4, 2}, init::from({{4, 2}, {3, 0, 0, -4, 5, 12, 0, 0}}));
  const Tensor values({4, 2}, {5, 5, 5, 5, 0, 26, 1, 1});  // norms 10, 26 and √2

  Tape tape(parameters);
  const Tensor x = tape.watch(values);
  const Tensor moved =
      optim::adversarial(parameters, x, {2, 0, 1, 1}, 0.5F, [&](const Tensor& in) { return sum(in * w); });
  BOOST_TEST(close(moved, {{4, 2}, {8, 5, 5, 1, 5, 38, 1, 1}}));

  tape.backward(sum(moved));
  BOOST_TEST(close(tape.gradient(x), Tensor::full({4, 2}, 1)));
  BOOST_TEST(close(parameters.at("w").gradient(), Tensor::zeros({4, 2})));
}

BOOST_AUTO_TEST_CASE(misuse_is_named) {
  Parameters parameters;
  const auto total = [](const Tensor& x) { return sum(x); };
  const Tensor x = Tensor::zeros({3, 2});
  BOOST_TEST(
      contains(error_of([&] { optim::adversarial(parameters, x, {2}, 1, total); }), "[3, 2] does not fit"));
  BOOST_TEST(contains(error_of([&] { optim::adversarial(parameters, x, {3}, -1, total); }), "at least 0"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
