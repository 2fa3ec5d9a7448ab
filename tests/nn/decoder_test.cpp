#include <boost/test/unit_test.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/nn/decoder.hpp>
#include <heed/nn/search.hpp>
#include <limits>
#include <numeric>
#include <support/support.hpp>
#include <support/tensors.hpp>

BOOST_AUTO_TEST_SUITE(decoding)
using namespace heed;
using namespace heed::nn;
using namespace heed::test;

constexpr Index width = 16;

std::vector<EncoderOptions> kinds_of_decoder() {
  return {{.width = width, .heads = 2},
          {.width = width, .heads = 2, .norm = Norm::after, .relative_reach = 2},
          {.width = width, .heads = 2, .window = 2, .rotary = true},
          {.width = width, .heads = 1, .weighting = Weighting::relu}};
}

Tensor rows_of(const Tensor& x, const Lengths& lengths, Index sequence) {
  return slice(x, 0, lengths.start(sequence), lengths.start(sequence + 1));
}

BOOST_AUTO_TEST_CASE(cached_decoding_equals_uncached) {
  for (const EncoderOptions& options : kinds_of_decoder()) {
    Parameters parameters;
    const Decoder decoder(parameters.root(), options);
    Random random(1);
    const Lengths memory_lengths{4, 0, 7};
    const Tensor memory = random.normal({11, width});

    struct Sequence {
      Index source;
      Tensor inputs;
    };
    std::vector<Sequence> sequences;
    for (const Index source : {0, 1, 2}) sequences.push_back({source, Tensor::empty({0, width})});
    DecoderCache cache = decoder.start(memory, memory_lengths);
    // As a beam search does, it repeats, swaps and drops sequences.
    for (const Ids& kept : std::vector<Ids>{{0, 1, 2}, {0, 0, 1, 2, 2}, {1, 0, 4, 3}, {2, 0, 3}, {2}, {0}}) {
      cache.select(kept);
      const Tensor x = random.normal({kept.size(), width});
      const Tensor stepped = decoder.step(x, cache);
      const std::vector<Sequence> before = std::exchange(sequences, {});
      for (Index i = 0; i < kept.size(); ++i) {
        const Index source = before[kept[i]].source;
        const Tensor inputs = concatenate({before[kept[i]].inputs, slice(x, 0, i, i + 1)}, 0);
        sequences.push_back({source, inputs});
        const Index length = cache.length();
        const Tensor whole =
            decoder(inputs, {length}, rows_of(memory, memory_lengths, source), {memory_lengths[source]});
        BOOST_TEST(close(slice(stepped, 0, i, i + 1), slice(whole, 0, length - 1, length)));
      }
    }
    BOOST_TEST(contains(error_of([&] { cache.select({1}); }), "no sequence 1 among the 1"));
    BOOST_TEST(contains(error_of([&] { decoder.step(memory, cache); }), "cache of 1 sequences"));
  }
}

// It is long enough for the cache to grow twice.
BOOST_AUTO_TEST_CASE(a_cache_can_be_copied_and_trained_through) {
  constexpr Index length = 35;
  Parameters parameters;
  const Decoder decoder(parameters.root(), {.width = width, .heads = 2, .layers = 1, .dropout = 0});
  Random random(2);
  const Tensor memory = random.normal({3, width});
  const Tensor inputs = random.normal({length, width});
  const auto stepwise = [&] {
    DecoderCache cache = decoder.start(memory, {3});
    std::vector<Tensor> outputs;
    for (Index i = 0; i < length; ++i) {
      DecoderCache copy = cache;
      outputs.push_back(decoder.step(slice(inputs, 0, i, i + 1), cache));
      decoder.step(slice(memory, 0, 0, 1), copy);
    }
    return concatenate(outputs, 0);
  };
  const auto whole = [&] { return decoder(inputs, {length}, memory, {3}); };
  BOOST_TEST(close(stepwise(), whole()));

  const auto gradient = [&](const std::function<Tensor()>& outputs) {
    parameters.clear_gradients();
    Tape tape(parameters);
    tape.backward(sum(outputs() * inputs));
    return parameters.at("layers/0/attention/qkv/weight").gradient();
  };
  BOOST_TEST(close(gradient(stepwise), gradient(whole), 1e-4F));
}

BOOST_AUTO_TEST_CASE(no_position_sees_a_later_one_or_another_pair) {
  for (const EncoderOptions& options : kinds_of_decoder()) {
    Parameters parameters;
    const Decoder decoder(parameters.root() / "decoder", options);
    const Tensor x = parameters.root().parameter("x", {8, width}, init::normal(1));
    const Tensor memory = parameters.root().parameter("memory", {7, width}, init::normal(1));
    const Tensor mix = Random(1).normal({1, width});
    for (Index row = 3; row < 8; ++row) {
      parameters.clear_gradients();
      Tape tape(parameters);
      tape.backward(sum(slice(decoder(x, {3, 5}, memory, {4, 3}), 0, row, row + 1) * mix));
      const Tensor of_x = parameters.at("x").gradient();
      const Tensor of_memory = parameters.at("memory").gradient();
      BOOST_TEST(all_zero(slice(of_x, 0, row + 1, 8)));
      BOOST_TEST(all_zero(slice(of_x, 0, 0, 3)));
      BOOST_TEST(all_zero(slice(of_memory, 0, 0, 4)));
      BOOST_TEST(!all_zero(slice(of_memory, 0, 4, 7)));
      if (row > 3) BOOST_TEST(!all_zero(slice(of_x, 0, 3, row)));
    }
  }
}

BOOST_AUTO_TEST_CASE(cross_attention_equals_its_formula) {
  Parameters parameters;
  const CrossAttention module(parameters.root(), {.width = width, .heads = 1});
  const Tensor x = Random(1).normal({3, width});
  const Tensor memory = Random(2).normal({5, width});
  const Tensor weights = softmax(matmul(module.query(x), transpose(module.key(memory))) / 4);
  const KeysAndValues read = module.read(memory, {5});
  BOOST_TEST(close(module(x, {3}, read, x), x + module.output(matmul(weights, module.value(memory)))));
  BOOST_TEST(close(module.weights(x, {3}, read).front(), reshape(weights, {1, 3, 5})));
}

/// A language of the end (0) and two tokens, whose odds are a random function of all that came before.
struct RandomLanguage {
  static constexpr Id start = 3;
  using Tokens = std::vector<Id>;

  static Tensor log_probabilities(const Tokens& before) {
    Random random(7);
    for (const Id token : before) random = random.fork(token);
    return log_softmax(random.normal({1, 3}, 1.5F));
  }

  /// Outputs differ by their number, which counts as their first token.
  static std::vector<Hypothesis> search(const Lengths& limits, int beam, float penalty) {
    std::vector<Tokens> histories(limits.size());
    for (Id i = 0; i < limits.size(); ++i) histories[i] = {i};
    const auto step = [&](const Ids& parents, const Ids& tokens) {
      const std::vector<Tokens> before = std::exchange(histories, {});
      std::vector<Tensor> rows;
      for (Index i = 0; i < parents.size(); ++i) {
        histories.push_back(before[parents[i]]);
        if (tokens[i] != start) histories.back().push_back(tokens[i]);
        rows.push_back(log_probabilities(histories.back()) + 5);
      }
      return concatenate(rows, 0);
    };
    return beam_search(step, limits, {.start = start, .end = 0, .beam = beam, .length_penalty = penalty});
  }

  static Hypothesis best_of_all(Id output, Index limit, float penalty) {
    Hypothesis best{.tokens = {}, .score = -1e9};
    for (Index length = 0; length < limit; ++length) {
      for (unsigned bits = 0; bits < 1U << length; ++bits) {
        Tokens tokens{output};
        double total = 0;
        for (Index i = 0; i <= length; ++i) {
          const Id next = i == length ? 0 : 1 + static_cast<Id>((bits >> i) & 1U);
          total += log_probabilities(tokens).data()[next];
          tokens.push_back(next);
        }
        const double score = total / std::pow(static_cast<double>(length + 1), penalty);
        if (score > best.score) best = {.tokens = {tokens.begin() + 1, tokens.end() - 1}, .score = score};
      }
    }
    return best;
  }
};

BOOST_AUTO_TEST_CASE(a_beam_that_holds_everything_finds_the_best) {
  const Lengths limits{4, 2, 5, 1, 4, 4};
  for (const float penalty : {0.0F, 1.0F, 2.0F}) {
    const auto found = RandomLanguage::search(limits, 100, penalty);
    for (Id i = 0; i < limits.size(); ++i) {
      const Hypothesis best = RandomLanguage::best_of_all(i, limits[i], penalty);
      BOOST_TEST(found[i].tokens == best.tokens);
      BOOST_TEST(std::abs(found[i].score - best.score) < 1e-5);
      BOOST_TEST(found[i].ended);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_beam_of_one_is_greedy_and_stops_at_the_limit) {
  const Lengths limits{3, 3, 0, 3, 3, 3, 2, 1, 9, 9};
  const auto found = RandomLanguage::search(limits, 1, 1);
  for (Id i = 0; i < limits.size(); ++i) {
    std::vector<Id> tokens{i};
    bool ended = false;
    while (!ended && std::ssize(tokens) <= limits[i]) {
      const Id next = argmax(RandomLanguage::log_probabilities(tokens))[0];
      ended = next == 0;
      if (!ended) tokens.push_back(next);
    }
    BOOST_TEST(found[i].tokens == std::vector(tokens.begin() + 1, tokens.end()));
    BOOST_TEST(found[i].ended == ended);
  }
}

BOOST_AUTO_TEST_CASE(the_search_respects_forbidden_tokens_and_names_faults) {
  constexpr float never = -std::numeric_limits<float>::infinity();
  const auto always = [](const std::vector<float>& logits) {
    return [=](const Ids& parents, const Ids& /*tokens*/) {
      return Tensor::zeros({parents.size(), 3}) + Tensor({3}, logits);
    };
  };
  const Hypothesis only = beam_search(always({never, 0, never}), {3}).front();
  BOOST_TEST(only.tokens == std::vector<Id>(3, 1));
  BOOST_TEST(!only.ended);
  BOOST_TEST(contains(error_of([&] { beam_search(always({0, std::nanf(""), 0}), {3}); }), "NaN"));
  BOOST_TEST(contains(error_of([&] { beam_search(always({0, 0, 0}), {3}, {.beam = 0}); }), "beam must"));
  BOOST_TEST(contains(error_of([&] { beam_search(always({0, 0, 0}), {3}, {.end = 3}); }), "end token 3"));
}

BOOST_AUTO_TEST_SUITE_END()
