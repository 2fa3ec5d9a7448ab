#include <boost/test/unit_test.hpp>
#include <heed/autograd/recompute.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/pool.hpp>
#include <heed/nn/decoder.hpp>
#include <support/support.hpp>
#include <support/tensors.hpp>

BOOST_AUTO_TEST_SUITE(gradient_checkpointing)
using namespace heed;
using namespace heed::test;

struct Pass {
  std::vector<Tensor> gradients;
  Index held_bytes;  // between forward and backward
};

/// Two tapes over an encoder and a decoder with dropout.
Pass translate(bool checkpoints, bool nests) {
  const nn::EncoderOptions options{.width = 16,
                                   .heads = 2,
                                   .layers = 3,
                                   .dropout = 0.3F,
                                   .relative_reach = 2,
                                   .gradient_checkpointing = checkpoints};
  Parameters parameters;
  const nn::Embedding words(parameters.root() / "words", 16, 16);
  const nn::Encoder encoder(parameters.root() / "encoder", options);
  const nn::Decoder decoder(parameters.root() / "decoder", options);
  const Ids ids = argmax(Random(1).normal({200, 16}));
  Pass pass{};
  for (int i = 0; i < 2; ++i) {
    const Index before = heed::detail::pool_statistics().live_bytes;
    Tape tape(parameters);
    const Tensor x = words(ids);
    const Tensor memory = nests ? recompute(encoder, x, Lengths{150, 50}) : encoder(x, {150, 50});
    const Tensor loss = cross_entropy(dropout(decoder(x, {60, 140}, memory, {150, 50}), 0.1F), ids);
    pass.held_bytes = heed::detail::pool_statistics().live_bytes - before;
    tape.backward(loss);
  }
  for (const Parameter& parameter : parameters.all()) pass.gradients.push_back(parameter.gradient());
  return pass;
}

BOOST_AUTO_TEST_CASE(the_gradients_keep_their_bits_in_a_fraction_of_the_memory) {
  const Pass plain = translate(false, false);
  BOOST_TEST(!all_zero(plain.gradients.front()));
  const bool is_pooled = heed::detail::pool_statistics().live_bytes > 0;
  if (!is_pooled) BOOST_TEST_MESSAGE("skipped the memory: under AddressSanitizer no pool counts it");
  for (const bool nests : {false, true}) {
    const Pass lean = translate(true, nests);
    BOOST_TEST(std::ranges::equal(lean.gradients, plain.gradients, identical));
    if (is_pooled) BOOST_TEST(5 * lean.held_bytes < plain.held_bytes);
  }
}

BOOST_AUTO_TEST_CASE(what_would_give_a_wrong_gradient_is_refused) {
  Parameters parameters;
  Tensor w = parameters.root().parameter("w", {2}, init::constant(1));
  const auto refusal = [&](const std::function<Tensor(Tape&)>& loss) {
    Tape tape(parameters);
    return error_of([&] { tape.backward(sum(loss(tape))); });
  };
  Tensor outer;
  const auto leaking = [&] { return exp(outer = w * 2); };
  BOOST_TEST(refusal([&](Tape&) { return recompute(leaking); }) == "(no error)");
  BOOST_TEST(contains(refusal([&](Tape&) {
                        const Tensor y = recompute(leaking);
                        return y + outer;
                      }),
                      "from inside the block"));
  BOOST_TEST(contains(refusal([&](Tape&) {
                        outer = w * 1;
                        return outer = recompute([&] { return exp(outer); });
                      }),
                      "another result"));
  BOOST_TEST(
      contains(refusal([&](Tape& tape) { return recompute([&] { return tape.watch(w * 2); }); }), "watched"));
  BOOST_TEST(contains(refusal([&](Tape&) {
                        Tensor y = recompute([&] { return exp(w); });
                        w.assign(Tensor::zeros({2}));
                        return y;
                      }),
                      "recompute: w was written to"));
}

BOOST_AUTO_TEST_SUITE_END()
