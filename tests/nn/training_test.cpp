// A whole model, against faults that are common in training.
#include <boost/test/unit_test.hpp>
#include <cfenv>
#include <heed/autograd/tape.hpp>
#include <heed/core/threads.hpp>
#include <heed/nn/encoder.hpp>
#include <heed/nn/positions.hpp>
#include <limits>
#include <thread>

#include "support/support.hpp"
#include "support/tensors.hpp"

namespace heed::test {

struct SmallTagger {
  static constexpr Id vocabulary = 50;
  static constexpr Id tags = 5;

  Parameters parameters;
  nn::Embedding words{parameters.root() / "words", vocabulary, 32};
  nn::LearnedPositions positions{parameters.root() / "positions", 200, 32};
  nn::Encoder encoder{parameters.root() / "encoder", {.width = 32, .relative_reach = 3}};
  nn::Linear head{parameters.root() / "head", 32, tags};

  /// Positions [begin, end) of an endless text, or of its tags.
  static Ids text(Id begin, Id end, Id kinds = vocabulary) {
    std::vector<Id> ids;
    for (Id i = begin; i < end; ++i) ids.push_back(static_cast<Id>(Random(i).below(kinds)));
    return ids;
  }

  Tensor logits(const Ids& ids, const Lengths& lengths) const {
    return head(encoder(positions(words(ids), lengths), lengths));
  }

  /// Adds the gradient for the sentences that start at `begin`, without dropout.
  void learn(Id begin, const Lengths& lengths, const CrossEntropyOptions& options = {}) {
    const auto end = static_cast<Id>(begin + lengths.total());
    Tape tape(parameters, {.dropout = false});
    tape.backward(cross_entropy(logits(text(begin, end), lengths), text(begin, end, tags), options));
  }

  /// All gradients in a row. Clears them.
  Tensor take_gradients() {
    std::vector<Tensor> parts;
    for (const auto& p : parameters.all()) parts.push_back(reshape(p.gradient(), {p.value().size()}));
    parameters.clear_gradients();
    return concatenate(parts, 0);
  }
};

BOOST_FIXTURE_TEST_SUITE(training, SmallTagger)

BOOST_AUTO_TEST_CASE(an_empty_sentence_changes_nothing) {
  const Tensor together = logits(text(0, 6), {5, 1, 0});
  BOOST_TEST(close(together, concatenate({logits(text(0, 5), {5}), logits(text(5, 6), {1})}, 0)));
  learn(0, {5, 1, 0});
  const Tensor gradients = take_gradients();
  learn(0, {5, 1});
  BOOST_TEST(close(gradients, take_gradients()));
  BOOST_TEST(!all_zero(gradients));
}

BOOST_AUTO_TEST_CASE(a_batch_with_no_tokens_has_no_gradient) {
  learn(0, {0, 0});
  learn(0, {});
  BOOST_TEST(all_zero(take_gradients()));
}

BOOST_AUTO_TEST_CASE(a_batch_with_no_labels_has_no_loss_and_no_gradient) {
  Tape tape(parameters);
  const Tensor loss = cross_entropy(logits(text(0, 3), {3}), {no_label, no_label, no_label});
  tape.backward(loss);
  BOOST_TEST(loss.item() == 0);
  BOOST_TEST(all_zero(take_gradients()));
}

BOOST_AUTO_TEST_CASE(asking_for_attention_weights_does_not_change_the_output) {
  const Tensor before = logits(text(0, 9), {9});
  const auto weights = encoder.weights(positions(words(text(0, 9)), {9}), {9});
  BOOST_TEST(close(sum(weights.at(1).at(0), -1), Tensor::full({4, 9}, 1)));
  BOOST_TEST(identical(logits(text(0, 9), {9}), before));
}

BOOST_AUTO_TEST_CASE(a_sentence_reads_the_same_alone_and_beside_a_long_one) {
  const Tensor alone = logits(text(200, 207), {7});
  const Tensor beside = slice(logits(text(0, 207), {200, 7}), 0, 200, 207);
  BOOST_TEST(close(beside, alone));
  BOOST_TEST((argmax(beside) == argmax(alone)));
}

BOOST_AUTO_TEST_CASE(a_sentence_beyond_the_last_position_is_refused_with_both_lengths) {
  BOOST_TEST(all_finite(logits(text(0, 200), {200})));
  for (const Id length : {201, 2345}) {
    const std::string message = error_of([&] { logits(text(0, length), {length}); });
    BOOST_TEST(contains(message, std::to_string(length)), message);
    BOOST_TEST(contains(message, "200"), message);
  }
}

BOOST_AUTO_TEST_CASE(batches_of_3_and_30_tokens_accumulate_to_one_of_33) {
  const Tensor uneven({tags}, {0.1F, 1, 5, 2, 0.5F});
  for (const auto& options : {CrossEntropyOptions{}, CrossEntropyOptions{uneven, 0.1F}}) {
    learn(0, {3}, options);
    learn(3, {30}, options);
    const Tensor accumulated = take_gradients();
    learn(0, {3, 30}, options);
    BOOST_TEST(close(accumulated, take_gradients()));
  }
}

BOOST_AUTO_TEST_CASE(class_weights_balance_classes_at_95_to_5) {
  const Tensor logit = parameters.root().parameter("prior", {2}, init::constant(0));
  std::vector<Id> labels(100, 0);
  std::fill_n(labels.begin(), 5, 1);
  const auto pull_with = [&](const Tensor& class_weights) {
    parameters.clear_gradients();
    Tape tape(parameters);
    tape.backward(cross_entropy(Tensor::zeros({100, 2}) + logit, labels, {class_weights}));
    return parameters.at("prior").gradient();
  };
  BOOST_TEST(close(pull_with({}), {{2}, {-0.45F, 0.45F}}));
  BOOST_TEST(close(pull_with({{2}, {5, 95}}), Tensor::zeros({2})));
}

BOOST_AUTO_TEST_CASE(the_callers_floating_point_mode_is_left_as_it_was) {
  learn(0, {100, 100});
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  const volatile float denormal = smallest_normal / 4;
  BOOST_TEST(denormal * 4 == std::numeric_limits<float>::min());
  BOOST_TEST(std::fegetround() == FE_TONEAREST);
}

BOOST_AUTO_TEST_CASE(a_seed_gives_the_same_weights_on_any_number_of_threads) {
  const auto trained_on = [](int count) {
    set_threads(count);
    SmallTagger model;
    for (int step = 0; step < 3; ++step) {
      {
        Tape tape(model.parameters);
        tape.backward(cross_entropy(model.logits(text(0, 333), {150, 3, 99, 81}), text(0, 333, tags)));
      }
      for (const auto& p : model.parameters.all()) p.value().assign(p.value() - 0.1F * p.gradient());
      model.parameters.clear_gradients();
    }
    set_threads(0);
    std::vector<Tensor> weights;
    for (const auto& p : model.parameters.all()) weights.push_back(p.value());
    return weights;
  };
  const auto first = trained_on(1);
  BOOST_TEST(!identical(first[0], words.weight));
  for (const int count : {1, 2, 3, 8}) {
    BOOST_TEST(std::ranges::equal(trained_on(count), first, identical), count << " threads");
  }
}

BOOST_AUTO_TEST_CASE(many_threads_can_predict_with_one_model) {
  std::vector<Tensor> results(4);
  {
    std::vector<std::jthread> readers;
    readers.reserve(results.size());
    for (Tensor& result : results) readers.emplace_back([&] { result = logits(text(0, 40), {15, 25}); });
  }
  for (const Tensor& result : results) BOOST_TEST(identical(result, logits(text(0, 40), {15, 25})));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
