#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <heed/autograd/checkpoint.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/quantize.hpp>
#include <support/support.hpp>
#include <support/tensors.hpp>

BOOST_AUTO_TEST_SUITE(precisions)
using namespace heed;
using namespace heed::test;

/// A layer's result, and the gradients of its two weights.
std::vector<Tensor> through_two_layers(Precision precision) {
  Parameters parameters({.precision = precision});
  const Tensor first = parameters.root().parameter("first", {33, 20}, init::normal(0.2F));
  const Tensor second = parameters.root().parameter("second", {5, 33}, init::normal(0.2F));
  Tape tape(parameters);
  const Tensor y =
      linear(linear(Random(1).normal({9, 20}), first, {}, {.activation = Activation::gelu}), second, {});
  tape.backward(sum(y * y));
  return {y, parameters.at("first").gradient(), parameters.at("second").gradient()};
}

BOOST_AUTO_TEST_CASE(sixteen_bits_are_near_float32_forward_and_backward) {
  const std::vector<Tensor> exact = through_two_layers(Precision::float32);
  const std::vector<Tensor> rounded = through_two_layers(Precision::bf16);
  const std::vector<Tensor> finer = through_two_layers(Precision::int16);
  for (std::size_t i = 0; i < exact.size(); ++i) {
    BOOST_TEST((close(finer[i], exact[i], 5e-4F) && !identical(finer[i], exact[i])));
    BOOST_TEST(close(rounded[i], exact[i], 1e-2F));
    BOOST_TEST(!close(rounded[i], exact[i], 1e-4F));
  }
  BOOST_TEST(contains(error_of([] { Parameters({.precision = Precision::int8}); }), "then quantize"));
}

BOOST_AUTO_TEST_CASE(a_quantized_weight_is_saved_in_bytes_and_loads_as_it_was) {
  const TemporaryFolder folder;
  Parameters trained;
  Tensor weight = trained.root().parameter("weight", {200, 300}, init::normal(0.1F));
  const Tensor x = Random(1).normal({4, 300});
  const Tensor exact = linear(x, weight, {});
  weight.assign(quantize(weight));
  const Tensor rounded = linear(x, weight, {});
  BOOST_TEST(close(rounded, exact, 0.03F));
  save(folder / "a.h5", trained);
  BOOST_TEST(std::filesystem::file_size(folder / "a.h5") < 70'000U);

  Parameters parameters;
  Tensor loaded = parameters.root().parameter("weight", {200, 300}, init::constant(0));
  load(folder / "a.h5", parameters);
  BOOST_TEST(identical(loaded, weight));
  BOOST_TEST(identical(linear(x, loaded, {}), rounded));

  const Tensor in_float32 = linear(x, loaded * 1.0F, {});
  BOOST_TEST(!identical(in_float32, rounded));
  {
    const Tape tape(parameters);
    BOOST_TEST(identical(linear(x, loaded, {}), in_float32));
  }
  BOOST_TEST((reshape(loaded, {300, 200}).precision() == Precision::float32));
  loaded.mutable_data();
  BOOST_TEST(identical(linear(x, loaded, {}), in_float32));
  BOOST_TEST(heed::detail::format_version_of(weights_of(parameters)) == 1);
}

BOOST_AUTO_TEST_CASE(quantize_keeps_zeros_and_extremes_and_refuses_the_rest) {
  const Tensor edges({3, 2}, {0, 0, 3e38F, -3e38F, 1e-44F, 0});
  BOOST_TEST(close(quantize(edges), edges, 0.01F));
  BOOST_TEST(contains(error_of([] { quantize(Tensor::zeros({3})); }), "two axes"));
  BOOST_TEST(contains(error_of([] { quantize(Tensor::full({1, 1}, NAN)); }), "not finite"));
}

BOOST_AUTO_TEST_SUITE_END()
