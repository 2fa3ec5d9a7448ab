// Each module against its composition from general ops, in value and in every gradient.
#include <boost/test/unit_test.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/nn/convolution.hpp>
#include <heed/nn/encoder.hpp>
#include <heed/nn/lstm.hpp>
#include <heed/nn/neighbours.hpp>
#include <heed/nn/positions.hpp>

#include "support/support.hpp"
#include "support/tensors.hpp"

namespace heed::test {

BOOST_AUTO_TEST_SUITE(modules)

constexpr Index width = 12;

const Lengths& lengths() {
  static const Lengths lengths{5, 1, 0, 7};
  return lengths;
}

Tensor input() {
  return Random(1).normal({lengths().total(), width});
}

/// Biases start at 0 and scales at 1, where leaving one out would not show.
void scramble(Parameters& parameters) {
  Random random(2);
  for (const auto& parameter : parameters.all()) {
    parameter.value().assign(random.normal(parameter.value().shape(), 0.4F));
  }
}

/// The result of `apply(module, x)` in training, then the gradients of x and of every parameter.
template <class Make, class Apply>
std::vector<Tensor> outcome(const Make& make, const Apply& apply) {
  Parameters parameters;
  const auto module = make(parameters.root());
  scramble(parameters);
  Tape tape(parameters);
  const Tensor x = tape.watch(input());
  const Tensor y = apply(module, x);
  tape.backward(sum(y * Random(3).normal(y.shape())));
  std::vector<Tensor> tensors{y, tape.gradient(x)};
  for (const auto& parameter : parameters.all()) tensors.push_back(parameter.gradient());
  return tensors;
}

template <class Make, class Apply, class Compose>
void check_composition(const Make& make, const Apply& apply, const Compose& compose) {
  const auto actual = outcome(make, apply);
  const auto expected = outcome(make, compose);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    BOOST_TEST_INFO_SCOPE("tensor " << i);
    BOOST_TEST(close(actual[i], expected[i], 5e-5F));
    BOOST_TEST(!all_zero(expected[i]));
  }
}

const auto on_rows = [](const auto& module, const Tensor& x) { return module(x); };
const auto on_sequences = [](const auto& module, const Tensor& x) { return module(x, lengths()); };

Tensor affine(const nn::Linear& layer, const Tensor& x) {
  const Tensor product = matmul(x, transpose(layer.weight));
  return layer.bias.defined() ? product + layer.bias : product;
}

Tensor normalised(const nn::LayerNorm& norm, const Tensor& x, float epsilon) {
  const Tensor centred = x - mean(x, -1, KeepAxis::yes);
  return centred / sqrt(mean(centred * centred, -1, KeepAxis::yes) + epsilon) * norm.weight + norm.bias;
}

Tensor fed_forward(const nn::FeedForward& network, const Tensor& x, Activation activation) {
  const Tensor hidden = affine(network.expand, x);
  return affine(network.contract, activation == Activation::relu ? relu(hidden) : gelu(hidden));
}

/// One sequence of `x`, as `[heads, tokens, head width]`.
Tensor by_head(const Tensor& x, Index sequence, int heads) {
  const Tensor rows = slice(x, 0, lengths().start(sequence), lengths().start(sequence + 1));
  return transpose(reshape(rows, {lengths()[sequence], heads, x.shape()[1] / heads}), 0, 1);
}

nn::AttentionWeights weights_of(const Tensor& q, const Tensor& k, const AttentionOptions& options) {
  nn::AttentionWeights weights;
  for (Index s = 0; s < lengths().size(); ++s) {
    const Tensor keys = by_head(k, s, options.heads);
    Tensor scores = matmul(by_head(q, s, options.heads), transpose(keys));
    scores = scores / std::sqrt(static_cast<float>(keys.shape()[-1]));
    if (options.relative_bias.defined()) {
      const auto reach = static_cast<Id>(options.relative_bias.shape()[1] / 2);
      std::vector<Id> columns;
      for (Id query = 0; query < lengths()[s]; ++query) {
        for (Id key = 0; key < lengths()[s]; ++key)
          columns.push_back(reach + std::clamp(key - query, -reach, reach));
      }
      scores = scores + reshape(gather(options.relative_bias, 1, columns), scores.shape());
    }
    weights.push_back(softmax(scores));
  }
  return weights;
}

Tensor mixed(const nn::AttentionWeights& weights, const Tensor& v, int heads) {
  std::vector<Tensor> rows;
  for (Index s = 0; s < lengths().size(); ++s) {
    const Tensor joined = transpose(matmul(weights[s], by_head(v, s, heads)), 0, 1);
    rows.push_back(reshape(joined, {lengths()[s], v.shape()[1]}));
  }
  return concatenate(rows, 0);
}

/// Appends the attention weights to `seen`, if given.
Tensor attended(const nn::MultiHeadAttention& module, const Tensor& x, int heads,
                std::vector<nn::AttentionWeights>* seen = nullptr) {
  const Tensor qkv = affine(module.qkv, x);
  const auto third = [&](int i) { return slice(qkv, 1, i * width, (i + 1) * width); };
  const auto weights = weights_of(third(0), third(1), {heads, module.attention.relative_bias});
  if (seen != nullptr) seen->push_back(weights);
  return affine(module.output, mixed(weights, third(2), heads));
}

Tensor encoded(const nn::Encoder& encoder, Tensor x, const nn::EncoderOptions& options,
               std::vector<nn::AttentionWeights>* seen = nullptr) {
  const bool before = options.norm == nn::Norm::before;
  const auto branch = [&](const nn::LayerNorm& norm, const auto& function) {
    x = x + dropout(function(before ? normalised(norm, x, options.norm_epsilon) : x), options.dropout);
    if (!before) x = normalised(norm, x, options.norm_epsilon);
  };
  for (int i = 0; i < options.layers; ++i) {
    const nn::EncoderLayer& layer = encoder.layers.at(i);
    branch(layer.attention_norm,
           [&](const auto& h) { return attended(layer.attention, h, options.heads, seen); });
    branch(layer.feed_forward_norm,
           [&](const auto& h) { return fed_forward(layer.feed_forward, h, options.activation); });
  }
  return before ? normalised(encoder.final_norm, x, options.norm_epsilon) : x;
}

void check_weights(const nn::AttentionWeights& actual, const nn::AttentionWeights& expected) {
  BOOST_TEST_REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) BOOST_TEST(close(actual[i], expected[i]));
}

BOOST_AUTO_TEST_CASE(linear_with_and_without_a_bias) {
  for (const auto bias : {nn::Linear::Bias::yes, nn::Linear::Bias::no}) {
    check_composition([&](const Scope& scope) { return nn::Linear(scope, width, 5, bias); }, on_rows, affine);
    Parameters parameters;
    BOOST_TEST(nn::Linear(parameters.root(), width, 5, bias).bias.defined() ==
               (bias == nn::Linear::Bias::yes));
  }
}

BOOST_AUTO_TEST_CASE(an_embedding_tied_to_a_linear_layer) {
  const auto make = [](const Scope& scope) {
    const nn::Embedding words(scope / "words", 3, width);
    return std::pair(words, nn::Linear(scope / "head", words.weight));
  };
  check_composition(
      make, [](auto& m, auto& x) { return m.second(x * m.first({2}) + m.first({0, 2, 2}, {3})); },
      [](auto& m, auto& x) {
        const Tensor& table = m.first.weight;
        const Tensor hidden = x * gather(table, 0, {2}) + sum(gather(table, 0, {0, 2, 2}), 0);
        return matmul(hidden, transpose(table)) + m.second.bias;
      });
}

BOOST_AUTO_TEST_CASE(layer_norm_with_its_epsilon) {
  check_composition([](const Scope& scope) { return nn::LayerNorm(scope, width, 0.3F); }, on_rows,
                    [](auto& norm, auto& x) { return normalised(norm, x, 0.3F); });
}

BOOST_AUTO_TEST_CASE(feed_forward_with_dropout_and_a_residual) {
  for (const auto activation : {Activation::relu, Activation::gelu}) {
    check_composition(
        [&](const Scope& scope) { return nn::FeedForward(scope, {width, 19, activation, 0.3F}); },
        [](auto& network, auto& x) { return network(x, 2 * x); },
        [&](auto& network, auto& x) { return 2 * x + dropout(fed_forward(network, x, activation), 0.3F); });
  }
}

BOOST_AUTO_TEST_CASE(one_attention_head) {
  const auto make = [](const Scope& scope) { return nn::AttentionHead(scope, width, 5); };
  const auto weights = [](auto& head, auto& x) {
    return weights_of(affine(head.query, x), affine(head.key, x), {});
  };
  check_composition(make, on_sequences,
                    [&](auto& head, auto& x) { return mixed(weights(head, x), affine(head.value, x), 1); });
  Parameters parameters;
  const auto head = make(parameters.root());
  const Tensor x = input();
  check_weights(head.weights(x, lengths()), weights(head, x));
}

BOOST_AUTO_TEST_CASE(several_attention_heads) {
  for (const int reach : {0, 2}) {
    check_composition(
        [&](const Scope& scope) { return nn::MultiHeadAttention(scope, {width, 3, 0.3F, reach}); },
        on_sequences, [](auto& module, auto& x) { return dropout(attended(module, x, 3), 0.3F); });
  }
}

BOOST_AUTO_TEST_CASE(an_encoder_hands_its_choices_to_the_attention_op) {
  const AttentionOptions choices{.heads = 3, .causal = true, .window = 2, .weighting = Weighting::relu};
  const nn::EncoderOptions options{.width = width,
                                   .heads = 3,
                                   .dropout = 0,
                                   .causal = true,
                                   .window = 2,
                                   .weighting = Weighting::relu,
                                   .rotary = true};
  const auto make = [&](const Scope& scope) { return nn::EncoderLayer(scope, options); };
  check_composition(make, on_sequences, [&](auto& layer, auto& x) {
    const Tensor qkv = affine(layer.attention.qkv, layer.attention_norm(x));
    const auto third = [&](int i) { return slice(qkv, 1, i * width, (i + 1) * width); };
    const auto turned = [&](int i) { return rotate_positions(third(i), lengths(), {.heads = 3}); };
    const Tensor y =
        x + affine(layer.attention.output, attention(turned(0), turned(1), third(2), lengths(), choices));
    return y + layer.feed_forward(layer.feed_forward_norm(y));
  });
}

BOOST_AUTO_TEST_CASE(heads_with_a_relative_bias_start_by_looking_at_neighbours) {
  Parameters parameters;
  const nn::MultiHeadAttention module(parameters.root(), {.width = width, .heads = 4, .relative_reach = 4});
  const Tensor weights = module.weights(Tensor::zeros({21, width}), {21}).at(0);
  for (const Id favourite : argmax(slice(weights, 1, 10, 11))) BOOST_TEST(std::abs(favourite - 10) <= 4);
}

BOOST_AUTO_TEST_CASE(encoders_and_their_attention_weights) {
  for (const nn::EncoderOptions& options : {
           nn::EncoderOptions{.width = width, .heads = 3},
           nn::EncoderOptions{.width = width, .heads = 2, .norm = nn::Norm::after},
           nn::EncoderOptions{width, 4, 3, 19, 0.3F, nn::Norm::before, Activation::relu, 2, 0.1F},
       }) {
    BOOST_TEST_INFO_SCOPE(options.heads << " heads");
    check_composition([&](const Scope& scope) { return nn::Encoder(scope, options); }, on_sequences,
                      [&](auto& encoder, auto& x) { return encoded(encoder, x, options); });
    Parameters parameters;
    const nn::Encoder encoder(parameters.root(), options);
    scramble(parameters);
    std::vector<nn::AttentionWeights> expected;
    encoded(encoder, input(), options, &expected);
    const auto actual = encoder.weights(input(), lengths());
    BOOST_TEST_REQUIRE(actual.size() == expected.size());
    for (std::size_t layer = 0; layer < actual.size(); ++layer) check_weights(actual[layer], expected[layer]);
  }
}

BOOST_AUTO_TEST_CASE(an_encoder_has_the_usual_parameters) {
  Parameters parameters;
  const nn::Encoder encoder(parameters.root() / "encoder", {.width = width, .heads = 3, .layers = 2});
  BOOST_TEST(parameters.count() == (2 * ((12 * width * width) + (13 * width))) + (2 * width));
  BOOST_TEST(parameters.at("encoder/layers/1/attention/qkv/weight").value().shape().str() == "[36, 12]");
}

BOOST_AUTO_TEST_CASE(learned_positions_restart_with_each_sequence) {
  const Ids places{0, 1, 2, 3, 4, 0, 0, 1, 2, 3, 4, 5, 6};
  check_composition([](const Scope& scope) { return nn::LearnedPositions(scope, 9, width); }, on_sequences,
                    [&](auto& positions, auto& x) { return x + gather(positions.weight, 0, places); });
}

BOOST_AUTO_TEST_CASE(sinusoidal_positions_follow_the_formula_far_out_and_at_an_odd_width) {
  const nn::SinusoidalPositions positions{.scale = 0.5F};
  std::vector<float> waves;
  for (const int length : {3, 5000}) {
    for (int place = 0; place < length; ++place) {
      for (int column = 0; column < 5; ++column) {
        const double angle = place / std::pow(10000.0, (column - (column % 2)) / 5.0);
        waves.push_back(static_cast<float>(0.5 * (column % 2 == 0 ? std::sin(angle) : std::cos(angle))));
      }
    }
  }
  const Tensor expected({5003, 5}, waves);
  BOOST_TEST(close(positions(Tensor::full({5003, 5}, 1), {3, 0, 5000}), expected + 1));
  BOOST_TEST(close(positions.table(3, 5), slice(expected, 0, 0, 3)));
}

BOOST_AUTO_TEST_CASE(settings_that_cannot_work_are_refused_when_the_module_is_made) {
  const auto refusal = [](const nn::EncoderOptions& options) {
    Parameters parameters;
    return error_of([&] { nn::Encoder(parameters.root(), options); });
  };
  BOOST_TEST(contains(refusal({.width = 10, .heads = 3}), "10"));
  BOOST_TEST(contains(refusal({.heads = 0}), "head"));
  BOOST_TEST(contains(refusal({.layers = -1}), "-1"));
  BOOST_TEST(contains(refusal({.width = 0}), "0"));
}

BOOST_AUTO_TEST_CASE(neighbours_stop_at_the_ends_of_each_sequence) {
  check_composition(
      [](const Scope& scope) { return nn::Neighbours(scope, width); },
      [](const auto& module, const Tensor& x) { return module(x, lengths()); },
      [](const auto& module, const Tensor& x) {
        const Tensor padded = concatenate({x, Tensor::zeros({1, width})}, 0);  // row 13 is zeros
        const Tensor before = gather(padded, 0, {13, 0, 1, 2, 3, 13, 13, 6, 7, 8, 9, 10, 11});
        const Tensor after = gather(padded, 0, {1, 2, 3, 4, 13, 13, 7, 8, 9, 10, 11, 12, 13});
        return x + matmul(concatenate({before, after}, 1), transpose(module.mix.weight)) + module.mix.bias;
      });
}

BOOST_AUTO_TEST_CASE(first_rows_are_those_of_the_whole_result_with_the_same_gradients) {
  const Lengths lengths{5, 1, 9};
  for (const nn::EncoderOptions& options :
       std::vector<nn::EncoderOptions>{{.width = 32},
                                       {.width = 32, .norm = nn::Norm::after},
                                       {.width = 12, .layers = 1},
                                       {.width = 32, .layers = 0},
                                       {.width = 32, .relative_reach = 2},
                                       {.width = 32, .causal = true, .rotary = true}}) {
    Parameters parameters;
    const nn::Encoder encoder(parameters.root(), options);
    const Tensor x = Random(1).normal({15, options.width});
    BOOST_TEST(
        close(encoder(x, lengths, {.first_rows = true}), pool(encoder(x, lengths), lengths, Pooling::first)));
    const auto gradients = [&](bool whole) {
      Tape tape(parameters, {.dropout = false});
      const Tensor y = whole ? pool(encoder(x, lengths), lengths, Pooling::first)
                             : encoder(x, lengths, {.first_rows = true});
      tape.backward(mean(y * Random(2).normal(y.shape())));
      std::vector<Tensor> all;
      for (const Parameter& each : parameters.all())
        all.push_back(reshape(each.gradient(), {each.value().size()}));
      parameters.clear_gradients();
      return concatenate(all, 0);
    };
    BOOST_TEST(close(gradients(false), gradients(true)));
    BOOST_TEST(contains(error_of([&] { encoder(x, {15, 0}, {.first_rows = true}); }), "sequence 1 is empty"));
  }
}

BOOST_AUTO_TEST_CASE(the_parts_of_a_llama_block) {
  check_composition([](const Scope& scope) { return nn::RmsNorm(scope, width, 0.1F); }, on_rows,
                    [](const nn::RmsNorm& norm, const Tensor& x) {
                      return x / sqrt(mean(x * x, -1, KeepAxis::yes) + 0.1F) * norm.weight;
                    });
  check_composition(
      [](const Scope& scope) {
        return nn::FeedForward(scope, {.width = width, .activation = Activation::silu, .gated = true});
      },
      on_rows,
      [](const nn::FeedForward& network, const Tensor& x) {
        const Tensor gate = affine(network.gate.value(), x);
        return affine(network.contract, gate * sigmoid(gate) * affine(network.expand, x));
      });
}

/// The row of `x` at a place in a sequence, or zeros past its ends.
Tensor row_at(const Tensor& x, Index sequence, Index place) {
  if (place < 0 || place >= lengths()[sequence]) return Tensor::zeros({1, x.shape()[1]});
  return slice(x, 0, lengths().start(sequence) + place, lengths().start(sequence) + place + 1);
}

BOOST_AUTO_TEST_CASE(convolution) {
  const auto check = [](const nn::Conv1dOptions& options, const std::vector<Index>& distances) {
    check_composition([&](const Scope& scope) { return nn::Conv1d(scope, width, 5, options); }, on_sequences,
                      [&](const nn::Conv1d& layer, const Tensor& x) {
                        std::vector<Tensor> windows;
                        for (Index s = 0; s < lengths().size(); ++s) {
                          for (Index place = 0; place < lengths()[s]; ++place) {
                            for (const Index distance : distances)
                              windows.push_back(row_at(x, s, place + distance));
                          }
                        }
                        return affine(layer.mix, reshape(concatenate(windows, 0), {lengths().total(), -1}));
                      });
  };
  check({}, {-1, 0, 1});
  check({.kernel = 4}, {-1, 0, 1, 2});
  check({.kernel = 3, .dilation = 2, .causal = true}, {-4, -2, 0});
}

/// One direction, a token at a time.
Tensor states_of(const nn::Lstm& lstm, const Tensor& x, Index direction) {
  const Index hidden = lstm.recurrent.shape()[1];
  const Tensor inputs = slice(affine(lstm.input, x), 1, direction * 4 * hidden, (direction + 1) * 4 * hidden);
  const Tensor recurrent =
      transpose(slice(lstm.recurrent, 0, direction * 4 * hidden, (direction + 1) * 4 * hidden));
  std::vector<Tensor> states(lengths().total());
  for (Index s = 0; s < lengths().size(); ++s) {
    Tensor state = Tensor::zeros({1, hidden});
    Tensor cell = state;
    for (Index i = 0; i < lengths()[s]; ++i) {
      const Index place = direction == 0 ? i : lengths()[s] - 1 - i;
      const Tensor gates = row_at(inputs, s, place) + matmul(state, recurrent);
      const auto gate = [&](Index k) { return slice(gates, 1, k * hidden, (k + 1) * hidden); };
      cell = (sigmoid(gate(1)) * cell) + (sigmoid(gate(0)) * tanh(gate(2)));
      states[lengths().start(s) + place] = state = sigmoid(gate(3)) * tanh(cell);
    }
  }
  return concatenate(states, 0);
}

BOOST_AUTO_TEST_CASE(lstm) {
  check_composition([](const Scope& scope) { return nn::Lstm(scope, width, 5); }, on_sequences,
                    [](const nn::Lstm& layer, const Tensor& x) { return states_of(layer, x, 0); });
  check_composition([](const Scope& scope) { return nn::Lstm(scope, width, 19, {.bidirectional = true}); },
                    on_sequences,
                    [](const nn::Lstm& layer, const Tensor& x) {
                      return concatenate({states_of(layer, x, 0), states_of(layer, x, 1)}, 1);
                    });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
