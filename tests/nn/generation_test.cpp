#include <boost/test/unit_test.hpp>
#include <heed/nn/encoder.hpp>
#include <heed/nn/positions.hpp>
#include <heed/nn/sampling.hpp>

#include "support/support.hpp"
#include "support/tensors.hpp"

namespace heed::test {

BOOST_AUTO_TEST_SUITE(generation)

BOOST_AUTO_TEST_CASE(steps_with_a_cache_give_the_rows_of_a_whole_pass) {
  constexpr Index length = 70;
  for (nn::EncoderOptions options : {nn::EncoderOptions{.relative_reach = 3},
                                     {.norm = nn::Norm::after, .window = 5},
                                     {.rotary = true, .key_heads = 2, .gated = true}}) {
    options.width = 16;
    options.causal = true;
    Parameters parameters;
    const nn::Encoder model(parameters.root(), options);
    const nn::LearnedPositions positions(parameters.root() / "positions", length, 16, init::normal(1));
    const Tensor x = Random(1).normal({2, length, 16});
    const Tensor whole =
        reshape(model(positions(reshape(x, {-1, 16}), {length, length}), {length, length}), x.shape());
    nn::EncoderCache cache;
    for (Index at = 0, count = 7; at < length;
         at += std::exchange(count, 1)) {  // a prompt, then single tokens
      const auto rows = [&](const Tensor& all) { return reshape(slice(all, 1, at, at + count), {-1, 16}); };
      BOOST_TEST(close(model.step(positions(rows(x), {count, count}, cache.length()), {count, count}, cache),
                       rows(whole), 1e-4F));
    }
    BOOST_TEST(cache.length() == length);
  }
}

BOOST_AUTO_TEST_CASE(cached_sequences_may_differ_in_length_and_start_again) {
  Parameters parameters;
  const nn::Encoder model(parameters.root(), {.width = 16, .causal = true, .rotary = true, .bias = false});
  const Tensor x = Random(1).normal({40, 16});
  const Tensor whole = model(x, {40});
  nn::EncoderCache cache;
  // Every sequence is a start of the same one.
  const auto check = [&](const Ids& rows, const Lengths& lengths) {
    BOOST_TEST((cache.positions(lengths) == rows));
    BOOST_TEST(close(model.step(gather(x, 0, rows), lengths, cache), gather(whole, 0, rows), 1e-4F));
  };
  check({0, 1, 2, 0}, {3, 1});
  for (Id i = 0; i < 20; ++i) check({3 + i, 1 + i}, {1, 1});
  cache.select({1, 0, 1});
  cache.clear(1);
  check({21, 22, 0, 1}, {2, 2, 0});
  check({23, 2, 21}, {1, 1, 1});
}

BOOST_AUTO_TEST_CASE(a_model_that_looks_ahead_cannot_step) {
  Parameters parameters;
  const nn::Encoder model(parameters.root(), {.width = 8});
  nn::EncoderCache cache;
  BOOST_TEST(contains(error_of([&] { model.step(Tensor::zeros({1, 8}), {1}, cache); }), "causal"));
}

BOOST_AUTO_TEST_CASE(draws_follow_the_probabilities_that_the_options_leave) {
  constexpr Index draws = 20'000;
  const Tensor logits = spread(log(Tensor({1, 5}, {0.1F, 0.4F, 0, 0.3F, 0.2F})), {draws});
  const auto follows = [&](const nn::SamplingOptions& options, const std::vector<float>& weights) {
    Random random(1);
    Tensor counts = Tensor::zeros({5});
    for (const Id token : nn::sample(logits, random, options)) ++counts.mutable_data()[token];
    const Tensor expected({5}, weights);
    return close(counts / draws, expected / sum(expected), 0.012F) &&
           all_zero(where(expected, expected * 0, counts));
  };
  BOOST_TEST(follows({}, {1, 4, 0, 3, 2}));
  BOOST_TEST(follows({.temperature = 0.5F}, {1, 16, 0, 9, 4}));
  BOOST_TEST(follows({.temperature = 0}, {0, 1, 0, 0, 0}));
  BOOST_TEST(follows({.top_k = 3}, {0, 4, 0, 3, 2}));
  BOOST_TEST(follows({.top_p = 0.6F}, {0, 4, 0, 3, 0}));

  Random first(5);
  Random second(5);
  BOOST_TEST(std::ranges::equal(nn::sample(logits, first), nn::sample(logits, second)));
  BOOST_TEST(contains(error_of([&] { nn::sample(logits, first, {.top_p = 2}); }), "top_p"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
