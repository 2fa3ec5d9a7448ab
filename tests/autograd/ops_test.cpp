// What the table of op cases cannot say: ties, infinities, the statistics of dropout, and misuse.
#include <boost/test/unit_test.hpp>
#include <heed/autograd/tape.hpp>
#include <limits>

#include "reference.hpp"
#include "support/support.hpp"
#include "support/tensors.hpp"

namespace heed::test {

BOOST_AUTO_TEST_SUITE(ops)

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

Tensor ones(const Shape& shape) {
  return Tensor::full(shape, 1);
}

Tensor gradient_of_sum(const Tensor& at, const std::function<Tensor(const Tensor&)>& function) {
  Parameters parameters;
  Tape tape(parameters);
  const Tensor x = tape.watch(at);
  tape.backward(sum(function(x)));
  return tape.gradient(x);
}

BOOST_AUTO_TEST_CASE(the_first_of_equal_maxima_wins) {
  const Tensor x({2, 3}, {1, 5, 5, 5, 5, 0});
  BOOST_TEST((argmax(x) == Ids{1, 0}));
  BOOST_TEST(close(gradient_of_sum(x, [](auto& a) { return max(a); }), {{2, 3}, {0, 1, 0, 0, 0, 0}}));
  BOOST_TEST(close(gradient_of_sum(x, [](auto& a) { return max(a, 1); }), {{2, 3}, {0, 1, 0, 1, 0, 0}}));
  const Tensor pooled = gradient_of_sum(x, [](auto& a) { return pool(a, {2}, Pooling::max); });
  BOOST_TEST(close(pooled, {{2, 3}, {0, 1, 1, 1, 0, 0}}));
}

template <class Second>
constexpr bool max_takes = requires(Tensor x, Second second) { max(x, second); };
static_assert(max_takes<int> && !max_takes<float> && !max_takes<double>);
template <class Second>
constexpr bool min_takes = requires(Tensor x, Second second) { min(x, second); };
static_assert(min_takes<int> && !min_takes<float>);

BOOST_AUTO_TEST_CASE(argmax_gives_one_position_for_each_row) {
  BOOST_TEST((argmax({{2, 1, 3}, {-3, -2, -1, -infinity, -infinity, -infinity}}) == Ids{2, 0}));
  BOOST_TEST(argmax(ones({0, 3})).size() == 0);
}

BOOST_AUTO_TEST_CASE(gradients_at_zero_are_finite_where_the_function_is_smooth) {
  const Tensor zero = Tensor::zeros({3});
  BOOST_TEST(all_zero(gradient_of_sum(zero, [](auto& a) { return relu(a); })));
  BOOST_TEST(all_zero(gradient_of_sum(zero, [](auto& a) { return pow(a, 2); })));
  BOOST_TEST(all_zero(gradient_of_sum(zero, [](auto& a) { return pow(a, 0); })));
  BOOST_TEST(close(gradient_of_sum(zero, [](auto& a) { return pow(a, 1); }), ones({3})));
}

BOOST_AUTO_TEST_CASE(minus_infinity_masks_a_score) {
  const Tensor scores({1, 3}, {1, -infinity, 1});
  BOOST_TEST(close(softmax(scores), {{1, 3}, {0.5F, 0, 0.5F}}));
  BOOST_TEST(log_softmax(scores).at({0, 1}) == -infinity);
  BOOST_TEST(close(cross_entropy(scores, {0}), Tensor::scalar(std::log(2.0F))));
  const Tensor gradient = gradient_of_sum(scores, [](auto& a) { return cross_entropy(a, {0}); });
  BOOST_TEST(close(gradient, {{1, 3}, {-0.5F, 0, 0.5F}}));
}

BOOST_AUTO_TEST_CASE(an_overflow_stays_visible) {
  const Tensor x({2, 3}, {1, infinity, 1, 1, 2, 3});
  BOOST_TEST(!all_finite(softmax(x)));
  BOOST_TEST(!all_finite(layer_norm(x, ones({3}), ones({3}))));
  BOOST_TEST(!all_finite(linear(x, ones({2, 3}), {}, {.activation = Activation::gelu})));
  BOOST_TEST(!all_finite(attention(x, {2})));
  BOOST_TEST(!all_finite(cross_entropy(x, {0, 0})));
  BOOST_TEST(!all_finite(binary_cross_entropy(x, Tensor::zeros({2, 3}))));
}

BOOST_AUTO_TEST_CASE(a_nan_stays_in_its_own_sequence) {
  const Tensor clean = Random(1).normal({9, 15});
  Tensor spoilt = clean.clone();
  std::fill_n(spoilt.mutable_data() + (4 * Index{15}), 15, not_a_number);
  const auto attend = [](const Tensor& x) { return attention(x, {4, 1, 4}); };
  const Ids others{0, 1, 2, 3, 5, 6, 7, 8};
  BOOST_TEST(close(gather(attend(spoilt), 0, others), gather(attend(clean), 0, others)));
  BOOST_TEST(close(gather(gradient_of_sum(spoilt, attend), 0, others),
                   gather(gradient_of_sum(clean, attend), 0, others)));
}

BOOST_AUTO_TEST_CASE(attention_weights_match_double_precision) {
  using reference::Array;
  Random random(1);
  const Lengths lengths{5, 0, 1, 53};
  const Tensor q = random.normal({59, 10});
  const Tensor k = random.normal({59, 10});
  for (const Tensor& bias : {Tensor(), random.normal({2, 7})}) {
    const auto weights = attention_weights(q, k, lengths, {2, bias});
    const auto expected = cross_attention_weights(Array(q), Array(k), lengths, lengths, {2, Array(bias)});
    BOOST_TEST_REQUIRE(weights.size() == expected.size());
    for (std::size_t i = 0; i < weights.size(); ++i) BOOST_TEST(close(weights[i], expected[i].rounded()));
  }
}

BOOST_AUTO_TEST_CASE(weights_are_zero_for_keys_out_of_sight) {
  using reference::Array;
  Random random(1);
  const Lengths queries{2, 0, 300};
  const Lengths keys{5, 3, 340};
  const Tensor q = random.normal({302, 4});
  const Tensor k = random.normal({348, 4});
  for (const auto weighting : {Weighting::softmax, Weighting::relu}) {
    const auto weights = cross_attention_weights(q, k, queries, keys, {1, {}, true, 40, weighting});
    const auto expected =
        cross_attention_weights(Array(q), Array(k), queries, keys, {1, {}, true, 40, weighting});
    BOOST_TEST_REQUIRE(weights.size() == expected.size());
    for (std::size_t i = 0; i < weights.size(); ++i) BOOST_TEST(close(weights[i], expected[i].rounded()));
  }
}

BOOST_AUTO_TEST_CASE(dropout_zeroes_its_share_and_scales_up_the_rest) {
  Parameters parameters;
  const Tape tape(parameters);
  constexpr Index count = 100'000;
  for (const float rate : {0.01F, 0.1F, 0.5F, 0.9F}) {
    BOOST_TEST_INFO_SCOPE("rate " << rate);
    const Tensor y = dropout(ones({count}), rate);
    const auto is_scaled = [&](float value) { return std::abs((value * (1 - rate)) - 1) < 1e-3F; };
    const auto zeros = std::ranges::count(y.values(), 0.0F);
    BOOST_TEST(zeros + std::ranges::count_if(y.values(), is_scaled) == count);
    BOOST_TEST(std::abs(static_cast<float>(zeros) - (rate * count)) <
               5 * std::sqrt(count * rate * (1 - rate)));
  }
}

BOOST_AUTO_TEST_CASE(dropout_masks_are_independent_across_elements_draws_tapes_and_seeds) {
  constexpr Index count = 40'000;
  const auto signs = [] { return dropout(ones({count}), 0.5F) - 1; };
  const auto two_draws = [&](Parameters& parameters) {
    const Tape tape(parameters);
    return std::vector{signs(), signs()};
  };
  const auto unrelated = [](const Tensor& a, const Tensor& b) {
    return std::abs(mean(a * b).item()) < 0.03F;
  };
  Parameters parameters({.seed = 1});
  Parameters twin({.seed = 1});
  Parameters other({.seed = 2});
  const auto first = two_draws(parameters);
  const auto second = two_draws(parameters);
  BOOST_TEST(std::ranges::equal(first, two_draws(twin), identical));
  BOOST_TEST(unrelated(first[0], first[1]));
  BOOST_TEST(unrelated(first[0], second[0]));
  BOOST_TEST(unrelated(first[1], second[0]));
  BOOST_TEST(unrelated(first[0], two_draws(other)[0]));
  for (const Index lag : {1, 2, 8, 16, 128, 256, 4096}) {
    BOOST_TEST(unrelated(slice(first[0], 0, 0, count - lag), slice(first[0], 0, lag, count)), "lag " << lag);
  }
}

BOOST_AUTO_TEST_CASE(dropout_is_off_without_a_training_tape) {
  const Tensor x = Random(1).normal({9, 9});
  const auto is_off = [&] {
    return identical(dropout(x, 0.5F), x) && identical(linear(x, x, {}, {.dropout = 0.5F}), linear(x, x)) &&
           !training_noise();
  };
  BOOST_TEST(is_off());
  Parameters parameters;
  const Tape training(parameters);
  BOOST_TEST(!is_off());
  const Tape predicting(parameters, {.dropout = false});
  BOOST_TEST(is_off());
}

BOOST_AUTO_TEST_CASE(losses_weigh_what_they_score) {
  const Tensor x = ones({3, 2});
  BOOST_TEST(loss_weight(cross_entropy(x, {0, no_label, 1})) == 2);
  BOOST_TEST(loss_weight(cross_entropy(x, {0, 1, 1}, {.class_weights = {{2}, {0.5F, 3}}})) == 6.5);
  BOOST_TEST(loss_weight(cross_entropy(x, {no_label, no_label, no_label})) == 0);
  BOOST_TEST(loss_weight(binary_cross_entropy(x, x)) == 6);
  BOOST_TEST(loss_weight(squared_error(x, x)) == 6);
  BOOST_TEST(loss_weight(sum(x)) == 1);
  BOOST_TEST(loss_weight(0.5F * squared_error(x, x) + cross_entropy(x, {0, 0, 0}) + sum(x)) == 6);
}

// The message starts with the op's name and holds each of the further arguments.
#define REFUSED(call, ...) check_refusal(#call, [&] { call; }, {__VA_ARGS__})

void check_refusal(std::string_view call, const std::function<void()>& action,
                   std::initializer_list<std::string_view> parts) {
  const std::string message = error_of(action);
  BOOST_TEST_INFO_SCOPE(call << " says: " << message);
  BOOST_TEST(message.starts_with(std::string(call.substr(0, call.find('('))) + ": "));
  for (const auto part : parts) BOOST_TEST(contains(message, part), "it lacks " << part);
}

BOOST_AUTO_TEST_CASE(shapes_that_do_not_fit_are_named_with_the_op) {
  const Tensor x = ones({3, 7});
  const Tensor y = ones({5, 4});
  check_refusal("add", [&] { return x + y; }, {"[3, 7]", "[5, 4]"});
  check_refusal("subtract", [&] { return x - y; }, {"[3, 7]", "[5, 4]"});
  check_refusal("multiply", [&] { return x * ones({3}); }, {"[3, 7]", "[3]"});
  check_refusal("divide", [&] { return x / ones({0, 7}); }, {"[3, 7]", "[0, 7]"});
  REFUSED(matmul(x, y), "[3, 7]", "[5, 4]");
  REFUSED(matmul(x, ones({7})), "[7]");
  REFUSED(matmul(ones({2, 3, 4}), ones({3, 4, 5})), "[2, 3, 4]", "[3, 4, 5]");
  REFUSED(linear(x, y), "[3, 7]", "[5, 4]");
  REFUSED(linear(x, ones({7})), "[7]");
  REFUSED(linear(ones({}), x));
  REFUSED(linear(x, x, ones({4})), "[4]");
  REFUSED(linear(x, x, {}, {.residual = y}), "[5, 4]");
  REFUSED(reshape(x, {5, 4}), "[3, 7]", "[5, 4]");
  REFUSED(concatenate({x, y}, 0), "[3, 7]", "[5, 4]");
  REFUSED(concatenate({x, ones({3})}, 0), "[3]");
  REFUSED(layer_norm(x, ones({4}), ones({7})), "[3, 7]", "[4]");
  REFUSED(layer_norm(x, ones({7}), ones({4})), "[4]");
  REFUSED(softmax(ones({})));
  REFUSED(log_softmax(ones({})));
  REFUSED(argmax(ones({3, 0})));
  REFUSED(embedding(ones({7}), {0}), "[7]");
  REFUSED(embedding_bag(x, {0, 1}, {9}), "2", "9");
  REFUSED(pool(x, {4, 5}), "[3, 7]", "9");
  REFUSED(spread(x, {4, 5}), "[3, 7]", "2 sequences");
  REFUSED(attention(x, x, x, {4, 5}), "[3, 7]", "9");
  REFUSED(attention(x, ones({3, 4}), x, {3}), "[3, 7]", "[3, 4]");
  REFUSED(attention(x, x, y, {3}), "[5, 4]");
  REFUSED(attention(x, x, x, {3}, {.heads = 2}), "7", "2");
  REFUSED(attention(x, {3}), "[3, 7]");
  REFUSED(attention(x, x, x, {3}, {.relative_bias = ones({1, 4})}), "[1, 4]");
  REFUSED(attention(x, x, x, {3}, {.relative_bias = ones({2, 3})}), "[2, 3]");
  REFUSED(attention_weights(x, y, {3}), "[5, 4]");
  REFUSED(attention(x, x, x, {3}, {.window = -2}), "-2");
  REFUSED(cross_attention(x, x, x, {3}, {1, 2}), "1 sequences", "2 of keys");
  REFUSED(cross_attention(x, x, x, {2, 1}, {1, 2}, {.causal = true}), "2 queries", "1 keys");
  REFUSED(rotate_positions(x, {3}), "[3, 7]", "even");
  REFUSED(rotate_positions(y, {5}, {.base = -3}), "-3");
  REFUSED(cross_entropy(x, {0, 1}), "[3, 7]", "2");
  REFUSED(cross_entropy(ones({3}), {0, 0, 0}), "[3]");
  REFUSED(cross_entropy(x, {0, 1, 2}, {.class_weights = ones({4})}), "[4]");
  REFUSED(binary_cross_entropy(x, y), "[3, 7]", "[5, 4]");
  REFUSED(squared_error(ones({3, 1}), ones({3})), "[3, 1]", "[3]");
}

BOOST_AUTO_TEST_CASE(ids_axes_and_options_out_of_range_are_named_with_the_op) {
  const Tensor x = ones({3, 7});
  REFUSED(embedding(x, {0, 41}), "41", "3");
  REFUSED(embedding(x, {-1}), "-1");
  REFUSED(embedding_bag(x, {3}, {1}), "3");
  REFUSED(gather(x, 1, {7}), "7");
  REFUSED(gather(x, 1, {-1}), "-1");
  REFUSED(gather(x, 2, {0}), "2");
  REFUSED(cross_entropy(x, {0, 41, 0}), "41", "7");
  REFUSED(cross_entropy(x, {0, -2, 0}), "-2");
  REFUSED(slice(x, 0, 2, 4), "4");
  REFUSED(slice(x, 0, 2, 1));
  REFUSED(slice(x, 0, -1, 1), "-1");
  REFUSED(slice(x, -3, 0, 1), "-3");
  REFUSED(transpose(x, 0, 2), "2");
  REFUSED(transpose(ones({3})));
  REFUSED(concatenate(std::vector<Tensor>{}, 0));
  REFUSED(concatenate({x, x}, 2), "2");
  REFUSED(sum(x, 2), "2");
  REFUSED(mean(x, -3), "-3");
  REFUSED(max(x, 2), "2");
  REFUSED(min(x, 2), "2");
  REFUSED(cumsum(x, 2), "2");
  REFUSED(permute(x, {1, 1}), "once");
  REFUSED(permute(x, {0}), "once");
  REFUSED(stack({x, x}, 3), "3");
  REFUSED(stack({x, transpose(x)}), "[7, 3]");
  REFUSED(take_along(x, 1, {0, 1}), "2 positions");
  REFUSED(take_along(x, 1, {0, 1, 7}), "id 7");
  REFUSED(index_add(x, 0, {0, 1}, x), "2 positions");
  REFUSED(index_add(x, 0, {0, 1, 3}, x), "id 3");
  REFUSED(softmax(x, {2, 2}), "4");
  REFUSED(dropout(x, 1), "1");
  REFUSED(dropout(x, -0.5F), "-0.5");
  REFUSED(dropout(x, not_a_number));
  REFUSED(linear(x, x, {}, {.dropout = 1.5F}), "1.5");
  REFUSED(attention(x, x, x, {3}, {.heads = 0}), "0");
  REFUSED(cross_entropy(x, {0, 0, 0}, {.smoothing = 1.5F}), "1.5");
  REFUSED(cross_entropy(x, {0, 0, 0}, {.class_weights = -ones({7})}));
  REFUSED(binary_cross_entropy(x, 2 * x), "2");
}

BOOST_AUTO_TEST_CASE(a_missing_tensor_is_named_with_the_op) {
  const Tensor x = ones({3, 3});
  const Tensor none;
  check_refusal("add", [&] { return x + none; }, {});
  REFUSED(exp(none));
  REFUSED(pow(none, 2));
  REFUSED(dropout(none, 0.5F));
  REFUSED(matmul(none, x));
  REFUSED(linear(x, none));
  REFUSED(reshape(none, {}));
  REFUSED(transpose(none));
  REFUSED(concatenate({x, none}, 0));
  REFUSED(sum(none));
  REFUSED(max(none));
  REFUSED(softmax(none));
  REFUSED(layer_norm(x, none, none));
  REFUSED(embedding(none, {}));
  REFUSED(pool(none, {}));
  REFUSED(attention(none, {}));
  REFUSED(cross_entropy(none, {}));
  REFUSED(binary_cross_entropy(none, none));
  REFUSED(squared_error(none, none));
}

#undef REFUSED

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
