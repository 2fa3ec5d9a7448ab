// Models that researchers often write, each in a few ops and against a plain calculation.
#include <boost/test/unit_test.hpp>
#include <heed/heed.hpp>
#include <support/tensors.hpp>

BOOST_AUTO_TEST_SUITE(everyday_models)
using namespace heed;
using namespace heed::test;

BOOST_AUTO_TEST_CASE(a_mixture_of_experts_equals_one_that_runs_every_expert) {
  constexpr Id count = 5;
  constexpr Id chosen = 2;
  Parameters parameters;
  nn::Linear router(parameters.root() / "router", 4, count);
  router.bias.assign(Tensor({count}, {0, 0, 0, 0, -100}));  // the last expert gets no token
  std::vector<nn::FeedForward> experts;
  experts.reserve(count);
  for (Id i = 0; i < count; ++i)
    experts.emplace_back(parameters.root() / i, nn::FeedForwardOptions{.width = 4});
  const Tensor x = Random(1).normal({9, 4});

  const auto sparse = [&] {
    const TopK best = topk(router(x), chosen);
    const Tensor gates = reshape(softmax(best.values), {-1, 1});
    Tensor y = Tensor::zeros(x.shape());
    for (Id expert = 0; expert < count; ++expert) {
      std::vector<Id> tokens;
      std::vector<Id> choices;
      for (Id i = 0; i < best.positions.size(); ++i) {
        if (best.positions[i] != expert) continue;
        tokens.push_back(i / chosen);
        choices.push_back(i);
      }
      y = index_add(y, 0, tokens, gather(gates, 0, choices) * experts[expert](gather(x, 0, tokens)));
    }
    return y;
  };
  const auto dense = [&] {
    const Tensor scores = router(x);
    const Tensor gates =
        softmax(where(scores >= min(topk(scores, chosen).values, -1, KeepAxis::yes), scores, -INFINITY));
    std::vector<Tensor> answers;
    answers.reserve(count);
    for (const nn::FeedForward& expert : experts) answers.push_back(expert(x));
    return sum(stack(answers, 1) * reshape(gates, {-1, count, 1}), 1);
  };
  const auto gradients_of = [&](const std::function<Tensor()>& model) {
    parameters.clear_gradients();
    Tape tape(parameters);
    tape.backward(sum(model() * x));
    std::vector<Tensor> all;
    all.reserve(parameters.all().size());
    for (const Parameter& parameter : parameters.all()) all.push_back(reshape(parameter.gradient(), {-1}));
    return concatenate(all, 0);
  };
  BOOST_TEST(close(sparse(), dense()));
  BOOST_TEST(close(gradients_of(sparse), gradients_of(dense)));
  BOOST_TEST(!all_zero(parameters.at("router/weight").gradient()));
}

BOOST_AUTO_TEST_CASE(a_focal_loss) {
  const auto focal = [](const std::vector<Tensor>& logits) {
    const Tensor losses = cross_entropy(logits[0], {0, 1}, {.reduction = Reduction::none});
    return mean(pow(1 - exp(-losses), 2) * losses);
  };
  const Tensor logits = log(Tensor({2, 2}, {0.9F, 0.1F, 0.8F, 0.2F}));
  BOOST_TEST(
      close(focal({logits}), Tensor::scalar(-((0.01F * std::log(0.9F)) + (0.64F * std::log(0.2F))) / 2)));
  BOOST_TEST(static_cast<bool>(check_gradients(focal, {logits})));
}

BOOST_AUTO_TEST_CASE(attention_pooling) {
  const Lengths lengths{2, 0, 1};
  const auto pooled = [&](const std::vector<Tensor>& in) {
    return pool(in[0] * softmax(in[1], lengths), lengths, Pooling::sum);
  };
  const std::vector<Tensor> tokens_and_scores{Tensor({3, 2}, {4, 0, 8, 4, 5, 6}),
                                              log(Tensor({3, 1}, {1, 3, 9}))};
  BOOST_TEST(close(pooled(tokens_and_scores), Tensor({3, 2}, {7, 3, 0, 0, 5, 6})));
  BOOST_TEST(static_cast<bool>(check_gradients(pooled, tokens_and_scores)));
}

BOOST_AUTO_TEST_CASE(the_patches_of_a_vision_transformer) {
  const Tensor images = Random(1).normal({2, 3, 4, 6});  // [images, channels, height, width]
  const Tensor patches = reshape(permute(reshape(images, {2, 3, 2, 2, 3, 2}), {0, 2, 4, 1, 3, 5}), {-1, 12});
  BOOST_TEST_REQUIRE(patches.shape()[0] == 12);
  for (Index patch = 0; patch < 12; ++patch) {
    for (Index i = 0; i < 12; ++i) {
      BOOST_TEST(patches.at({patch, i}) ==
                 images.at({patch / 6, i / 4, (patch / 3 % 2 * 2) + (i / 2 % 2), (patch % 3 * 2) + (i % 2)}));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
