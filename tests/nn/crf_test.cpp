// Against a list of all sequences of tags.
#include <boost/test/unit_test.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/nn/crf.hpp>

#include "support/support.hpp"
#include "support/tensors.hpp"

namespace heed::test {

BOOST_AUTO_TEST_SUITE(crf)

constexpr Id tags = 3;
constexpr Index tokens = 4;
constexpr Id paths = 81;

Id tag_in(Id path, Index place) {
  for (; place > 0; --place) path /= tags;
  return path % tags;
}

/// `[paths]`
Tensor path_scores(const Tensor& scores, const Tensor& transitions) {
  std::vector<Id> cells;
  std::vector<Id> steps;
  for (Id path = 0; path < paths; ++path) {
    Id last = tags;
    for (Id place = 0; place < tokens; last = tag_in(path, place++)) {
      cells.push_back((place * tags) + tag_in(path, place));
      steps.push_back((last * (tags + 1)) + tag_in(path, place));
    }
    steps.push_back((last * (tags + 1)) + tags);
  }
  const auto totals = [](const Tensor& table, const Ids& chosen) {
    return sum(reshape(gather(reshape(table, {-1}), 0, chosen), {paths, -1}), 1);
  };
  return totals(scores, cells) + totals(transitions, steps);
}

BOOST_AUTO_TEST_CASE(the_loss_and_its_gradients_with_an_unlabelled_token) {
  const auto outcome = [](const auto& loss_of) {
    Parameters none;
    Tape tape(none);
    const Tensor scores = tape.watch(Random(1).normal({tokens, tags}));
    const Tensor transitions = tape.watch(Random(2).normal({tags + 1, tags + 1}));
    const Tensor loss = loss_of(scores, transitions);
    tape.backward(with_loss_weight(loss, 1));
    return std::vector{loss, tape.gradient(scores), tape.gradient(transitions)};
  };
  const auto actual = outcome([](const Tensor& scores, const Tensor& transitions) {
    return nn::Crf(transitions)
        .loss(concatenate({scores, scores}, 0), {no_label, 2, 0, 1, no_label, 2, 0, 1}, {tokens, 0, tokens});
  });
  const auto expected = outcome([](const Tensor& scores, const Tensor& transitions) {
    const Tensor all = path_scores(scores, transitions);
    return (logsumexp(all) - logsumexp(slice(all, 0, 33, 36))) / 3;  // 33 is 1020 in base 3
  });
  for (std::size_t i = 0; i < expected.size(); ++i) BOOST_TEST(close(actual[i], expected[i]));
}

BOOST_AUTO_TEST_CASE(the_best_path_and_the_marginals_with_a_forbidden_step) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const Tensor scores = random.normal({tokens, tags});
    Tensor transitions = random.normal({tags + 1, tags + 1});
    transitions.mutable_data()[1] = -std::numeric_limits<float>::infinity();
    const Tensor shares = softmax(path_scores(scores, transitions));
    Tensor marginals = Tensor::zeros({tokens, tags});
    const nn::Crf chain(transitions);
    for (Index place = 0; place < tokens; ++place) {
      BOOST_TEST(chain.decode(scores, {tokens})[place] == tag_in(argmax(shares)[0], place));
      for (Id path = 0; path < paths; ++path)
        marginals.mutable_data()[(place * tags) + tag_in(path, place)] += shares.at({path});
    }
    BOOST_TEST(close(chain.marginals(scores, {tokens}), marginals));
    BOOST_TEST(contains(error_of([&] { chain.loss(scores, {0, 1, 2, 2}, {tokens}); }), "forbid"));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
