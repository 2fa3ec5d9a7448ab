// The table of op cases. To test a new op, write it plainly in reference.cpp and give it a row here;
// op_table_test.cpp does the rest.
#include "op_cases.hpp"

#include <heed/core/random.hpp>

namespace heed::test {
namespace {

/// Ids in [lowest, end), with repeats.
Ids drawn(Index count, Id end, Id lowest = 0) {
  Random random(7);
  std::vector<Id> ids(count);
  for (Id& id : ids) id = lowest + static_cast<Id>(random.below(end - lowest));
  return ids;
}

/// Lengths 0, 1, ..., count − 1.
Lengths staircase(Index count) {
  std::vector<Index> lengths(count);
  for (Index i = 0; i < count; ++i) lengths[i] = i;
  return lengths;
}

Tensor uneven(Index classes) {
  return Random(7).uniform({classes}, 0.1F, 3);
}

/// A condition that holds about half the time.
Tensor coins(const Shape& shape) {
  return relu(Random(7).normal(shape));
}

}  // namespace

// The expression as text, on tensors, and on the reference's arrays.
#define ON(Value, ...)                                                                 \
  [](const Value& a, [[maybe_unused]] const Value& b, [[maybe_unused]] const Value& c, \
     [[maybe_unused]] const Value& d) -> Value { return __VA_ARGS__; }
#define OP(...) #__VA_ARGS__, ON(Tensor, __VA_ARGS__), ON(reference::Array, __VA_ARGS__)

// NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity)
const std::vector<OpCase>& op_cases() {
  using heed::concatenate;
  using heed::stack;
  using reference::concatenate;  // a braced list of parts does not lead to it by itself
  using reference::stack;
  constexpr Range positive{0.25F, 3};
  constexpr Range negative{-3, -0.25F};
  constexpr Range unit{0, 1};
  constexpr Range wide{-12, 12};
  constexpr Range huge{-200, 200};  // e^200 is beyond float
  const Shape odd{3, 7};            // a few vectors and a tail
  const Shape big{263, 131};        // several threads' worth
  const Shape nothing{0, 5};

  // clang-format off
  static const std::vector<OpCase> cases{
    {OP(a + b), {odd, odd}},
    {OP(a + b), {{2, 1, 5}, {3, 1}}},
    {OP(a - b), {{7}, odd}},
    {OP(a - b), {odd, {3, 1}}},
    {OP(a * b), {{2, 1, 3, 1, 2, 1}, {1, 2, 1, 2, 2, 3}}},
    {OP(a * b), {{}, odd}},
    {OP(a / b), {odd, {}}, positive},
    {OP(a / b), {{3, 1}, {1, 19}}, negative},
    {OP(a + b), {big, big}},
    {OP(a + b), {nothing, {5}}},
    {OP(a - b), {big, {131}}},
    {OP(a * b), {big, {263, 1}}},
    {OP(a * b), {{}, {}}},
    {OP(a * b), {{3, 0}, {3, 1}}},
    {OP(a / b), {big, {1}}, positive},
    {OP(a + a), {odd}},
    {OP(a * a), {odd}},
    {OP((a + b) * a - b / a), {odd, odd}, positive},
    {OP((a + 3) * 2 - 1), {odd}},
    {OP(a / 4), {odd}},
    {OP(3 + 2 * (1 - a)), {odd}},
    {OP(4 / a), {odd}, positive},
    {OP(-a), {odd}},

    {OP(where(coins({3, 7}), a, b)), {odd, odd}},
    {OP(where(coins({263, 1}), a, b)), {{131}, big}},
    {OP(where(coins({3, 7}), a, -2)), {odd}},
    {OP(a * (a < b)), {big, {131}}},
    {OP(a * (0.5F > a)), {odd}},
    {OP(a * (sign(a) <= sign(b))), {odd, {3, 1}}},
    {OP(a * (sign(a) >= 1)), {odd}},
    {OP(a * (sign(a) == sign(b))), {odd, odd}},
    {OP(a * (-1 != sign(a))), {odd}},
    {OP(maximum(a, b)), {big, {263, 1}}},
    {OP(maximum(a, 0)), {odd}},
    {OP(maximum(a, a)), {odd}},
    {OP(minimum(a, b)), {{7}, odd}},
    {OP(minimum(0.5F, a)), {odd}},

    {OP(abs(a)), {odd}},
    {OP(sign(a)), {odd}},
    {OP(sin(a)), {big}, huge},
    {OP(cos(a)), {odd}, wide},
    {OP(softplus(a)), {odd}},
    {OP(softplus(a)), {{1001}}, huge},
    {OP(clamp(a, -0.5F, 0.25F)), {odd}},
    {OP(silu(a)), {big}, wide},
    {OP(silu(a)), {{1001}}, huge},
    {OP(exp(a)), {odd}},
    {OP(exp(a)), {big}, wide},
    {OP(exp(a)), {nothing}},
    {OP(log(a)), {odd}, positive},
    {OP(log(a)), {{301}}, {1e-3F, 1e-2F}},
    {OP(sqrt(a)), {odd}, positive},
    {OP(pow(a, 1.5F)), {odd}, positive},
    {OP(pow(a, -0.5F)), {odd}, positive},
    {OP(pow(a, 3)), {odd}},
    {OP(pow(a, 2)), {odd}},
    {OP(pow(a, 0)), {odd}},
    {OP(tanh(a)), {odd}},
    {OP(tanh(a)), {{1001}}, huge},
    {OP(tanh(a)), {odd}, {-1e-3F, 1e-3F}},
    {OP(sigmoid(a)), {odd}},
    {OP(sigmoid(a)), {{1001}}, huge},
    {OP(relu(a)), {odd}},
    {OP(gelu(a)), {odd}},
    {OP(gelu(a)), {big}, wide},
    {OP(gelu(a)), {{}}},
    {OP(dropout(a, 0.3F)), {odd}},
    {OP(dropout(a, 0.1F)), {big}},
    {OP(dropout(a, 0.5F) * dropout(a, 0.5F)), {odd}},
    {OP(dropout(a, 0.5F)), {nothing}},
    {OP(dropout(a, 0)), {odd}},

    {OP(matmul(a, b)), {{3, 5}, {5, 7}}},
    {OP(matmul(a, b)), {{1, 1}, {1, 1}}},
    {OP(matmul(a, b)), {{6, 8}, {8, 2}}},
    {OP(matmul(a, b)), {{101, 263}, {263, 19}}},
    {OP(matmul(a, b)), {{263, 3}, {3, 271}}},
    {OP(matmul(a, b)), {{2, 3, 4, 5}, {2, 3, 5, 3}}},
    {OP(matmul(a, b)), {{9, 17, 5}, {5, 19}}},
    {OP(matmul(a, b)), {{17, 5}, {9, 5, 19}}},
    {OP(matmul(a, b)), {nothing, {5, 3}}},
    {OP(matmul(a, b)), {{3, 0}, {0, 5}}},
    {OP(matmul(a, b)), {{3, 5}, {5, 0}}},
    {OP(matmul(a, b)), {{3, 5}, {0, 5, 2}}},
    {OP(matmul(a, a)), {{5, 5}}},
    {OP(matmul(a, transpose(a))), {{2, 3, 7}}},

    {OP(linear(a, b)), {odd, {5, 7}}},
    {OP(linear(a, b, c)), {{7}, {5, 7}, {5}}},
    {OP(linear(a, b, c)), {{2, 3, 7}, {2, 7}, {2}}},
    {OP(linear(a, b, c)), {{1, 33}, {17, 33}, {17}}},
    {OP(linear(a, b, c)), {{96, 16}, {32, 16}, {32}}},
    {OP(linear(a, b, c)), {{97, 263}, {19, 263}, {19}}},
    {OP(linear(a, b, c)), {{531, 5}, {17, 5}, {17}}},
    {OP(linear(a, b, c)), {{7, 19}, {531, 19}, {531}}},
    {OP(linear(a, b, c)), {nothing, {3, 5}, {3}}},
    {OP(linear(a, b, c)), {{3, 0}, {5, 0}, {5}}},
    {OP(linear(a, b, c)), {{3, 5}, nothing, {0}}},
    {OP(linear(a, b, c, {.activation = Activation::relu})), {odd, {19, 7}, {19}}},
    {OP(linear(a, b, {}, {.activation = Activation::gelu})), {odd, {19, 7}}},
    {OP(linear(a, b, c, {.activation = Activation::gelu})), {{13, 531}, {19, 531}, {19}}, {-0.3F, 0.3F}},
    {OP(linear(a, b, c, {.activation = Activation::silu})), {odd, {19, 7}, {19}}},
    {OP(linear(a, b, c, {.activation = Activation::gelu_tanh})), {odd, {19, 7}, {19}}},
    {OP(linear(a, b, c, {.dropout = 0.3F})), {odd, {19, 7}, {19}}},
    {OP(linear(a, b, c, {.residual = d})), {odd, {19, 7}, {19}, {3, 19}}},
    {OP(linear(a, b, c, {.activation = Activation::relu, .residual = d})), {odd, {19, 7}, {19}, {3, 19}}},
    {OP(linear(a, b, c, {Activation::relu, 0.3F, d})), {{101, 5}, {37, 5}, {37}, {101, 37}}},
    {OP(linear(a, b, c, {Activation::gelu, 0.3F, d})), {{101, 5}, {263, 5}, {263}, {101, 263}}},
    {OP(linear(a, b, c, {.dropout = 0.1F, .residual = a})), {{101, 19}, {19, 19}, {19}}},
    {OP(linear(a, a, {}, {.residual = a})), {{7, 7}}},
    {OP(linear(linear(a, b), b)), {odd, {7, 7}}},

    {OP(reshape(a, {7, 1, 3})), {odd}},
    {OP(reshape(a, {})), {{1, 1}}},
    {OP(reshape(a, {3, 0})), {nothing}},
    {OP(reshape(a, {7, 3}) * transpose(a)), {odd}},
    {OP(reshape(a, {1, -1, 3})), {odd}},
    {OP(transpose(a)), {big}},
    {OP(transpose(a)), {nothing}},
    {OP(transpose(a, 0, 2)), {{2, 3, 4, 5}}},
    {OP(transpose(a, -1, 0)), {{2, 3, 5}}},
    {OP(transpose(a, 1, 1)), {odd}},
    {OP(slice(a, 0, 1, 3)), {odd}},
    {OP(slice(a, -1, 5, 130)), {big}},
    {OP(slice(a, 1, 1, 2)), {{2, 3, 5}}},
    {OP(slice(a, 1, 7, 7)), {odd}},
    {OP(slice(a, 1, 0, 4) * slice(a, 1, 3, 7)), {odd}},
    {OP(concatenate({a}, 0)), {odd}},
    {OP(concatenate({a, b, c}, 0)), {{2, 5}, nothing, {3, 5}}},
    {OP(concatenate({a, b, a}, 1)), {{2, 3, 2}, {2, 1, 2}}},
    {OP(concatenate({a, b}, -1)), {big, {263, 1}}},
    {OP(gather(a, 0, {2, 0, 2, 2})), {odd}},
    {OP(gather(a, 1, {1, 1, 0})), {{2, 3, 5}}},
    {OP(gather(a, -1, drawn(200, 131))), {big}},
    {OP(gather(a, 0, drawn(500, 9))), {{9, 131}}},
    {OP(gather(a, 0, {})), {odd}},
    {OP(permute(a, {2, 0, 1})), {{2, 3, 5}}},
    {OP(permute(a, {0, 2, 4, 1, 3, -1})), {{2, 3, 2, 4, 3, 5}}},
    {OP(permute(a, {1, 0})), {nothing}},
    {OP(stack({a, b, a})), {odd, odd}},
    {OP(stack({a, b}, -2)), {{2, 3, 5}, {2, 3, 5}}},
    {OP(stack({a, b}, -1)), {{}, {}}},
    {OP(index_add(a, 0, {2, 0, 2, 2}, b)), {odd, {4, 7}}},
    {OP(index_add(a, -1, drawn(200, 131), b)), {big, {263, 200}}},
    {OP(index_add(a, 1, {1, 1, 0}, a)), {{2, 3, 5}}},
    {OP(index_add(a, 0, {}, b)), {{3, 5}, nothing}},
    {OP(take_along(a, -1, {6, 0, 3})), {odd}},
    {OP(take_along(a, 1, drawn(40, 3))), {{2, 3, 5}}},
    {OP(take_along(a, 0, drawn(262, 263))), {big}},
    {OP(take_along(a, 1, {})), {nothing}},

    {OP(sum(a)), {odd}},
    {OP(sum(a)), {big}},
    {OP(sum(a)), {nothing}},
    {OP(sum(a)), {{}}},
    {OP(mean(a)), {odd}},
    {OP(mean(a)), {nothing}},
    {OP(max(a)), {odd}, negative},
    {OP(max(a)), {big}},
    {OP(max(a)), {nothing}},
    {OP(sum(a, 0)), {big}},
    {OP(sum(a, -1)), {big}},
    {OP(sum(a, 1, KeepAxis::yes)), {{2, 3, 5}}},
    {OP(sum(a, 0)), {nothing}},
    {OP(mean(a, 1)), {{2, 3, 5}}},
    {OP(a - mean(a, -1, KeepAxis::yes)), {odd}},
    {OP(mean(a, 0)), {nothing}},
    {OP(mean(a, 1)), {nothing}},
    {OP(max(a, 1)), {{2, 3, 5}}, negative},
    {OP(max(a, 0)), {big}},
    {OP(max(a, -1, KeepAxis::yes)), {odd}},
    {OP(max(a, 0)), {nothing}},
    {OP(min(a)), {odd}, positive},
    {OP(min(a, 0)), {big}},
    {OP(min(a, 1, KeepAxis::yes)), {{2, 3, 5}}},
    {OP(min(a, 0)), {nothing}},
    {OP(cumsum(a, 1)), {{2, 3, 5}}},
    {OP(cumsum(a, -1)), {big}},
    {OP(cumsum(a, 0)), {nothing}},
    {OP(logsumexp(a)), {{9, 37}}, huge},
    {OP(logsumexp(a, 0)), {big}},
    {OP(logsumexp(a, 1, KeepAxis::yes)), {{2, 3, 5}}},
    {OP(topk(a, 3).values), {{2, 3, 7}}},
    {OP(topk(a, 7).values), {odd}},

    {OP(softmax(a)), {odd}},
    {OP(softmax(a)), {{2, 3, 1}}},
    {OP(softmax(a)), {big}},
    {OP(softmax(a)), {{9, 37}}, huge},
    {OP(softmax(a)), {{19}}, {-203, -200}},
    {OP(softmax(a)), {nothing}},
    {OP(softmax(a)), {{3, 0}}},
    {OP(log_softmax(a)), {odd}},
    {OP(log_softmax(a)), {big}},
    {OP(log_softmax(a)), {{2, 5, 37}}, huge},
    {OP(log_softmax(a)), {nothing}},
    {OP(layer_norm(a, b, c)), {odd, {7}, {7}}},
    {OP(layer_norm(a, b, c)), {big, {131}, {131}}},
    {OP(layer_norm(a, b, c)), {{2, 3, 32}, {32}, {32}}, {30, 34}},  // the mean dwarfs the spread
    {OP(layer_norm(a, b, c, 0.1F)), {{3, 1}, {1}, {1}}},
    {OP(layer_norm(a, b, c)), {nothing, {5}, {5}}},
    {OP(layer_norm(a, b, c, 0.5F)), {odd, {7}, {7}}},
    {OP(layer_norm(a, a, a)), {{19}}},
    {OP(layer_norm(a, b, c) + a), {odd, {7}, {7}}},
    {OP(rms_norm(a, b)), {big, {131}}},
    {OP(rms_norm(a, b, 0.5F)), {{2, 3, 7}, {7}}, positive},
    {OP(rms_norm(a, b)), {nothing, {5}}},
    {OP(normalize(a)), {{2, 3, 19}}},
    {OP(normalize(a)), {big}},

    {OP(embedding(a, {2, 0, 2, 2})), {odd}},
    {OP(embedding(a, drawn(700, 263))), {big}},
    {OP(embedding(a, {})), {odd}},
    {OP(embedding(a, {0, 1}) * embedding(a, {1, 1})), {odd}},
    {OP(linear(embedding(a, {2, 2}), a)), {odd}},
    {OP(embedding(a * a, {1, 0})), {odd}},
    {OP(embedding_bag(a, {2, 0, 2, 2, 0}, {0, 4, 0, 1, 0})), {odd}},
    {OP(embedding_bag(a, drawn(780, 263), staircase(40))), {big}},
    {OP(embedding_bag(a, {}, {0, 0})), {odd}},
    {OP(embedding_bag(a, {}, {})), {odd}},

    {OP(pool(a, {5, 1, 0})), {{6, 5}}},
    {OP(pool(a, {0, 5, 0, 1}, Pooling::sum)), {{6, 5}}},
    {OP(pool(a, {0, 5, 0, 1}, Pooling::max)), {{6, 5}}, negative},
    {OP(pool(a, {0, 5, 0, 1, 0}, Pooling::first)), {{6, 5}}},
    {OP(pool(a, {0, 5, 0, 1, 0}, Pooling::last)), {{6, 5}}},
    {OP(pool(a, staircase(40))), {{780, 37}}},
    {OP(pool(a, staircase(40), Pooling::max)), {{780, 37}}},
    {OP(pool(a, {})), {nothing}},
    {OP(softmax(a, {0, 5, 0, 1})), {{6, 1}}},
    {OP(softmax(a, staircase(40))), {{780, 37}}, huge},
    {OP(softmax(a, {})), {nothing}},
    {OP(spread(a, {0, 5, 0, 1})), {{4, 5}}},
    {OP(spread(a, staircase(40))), {{40, 37}}},

    {OP(attention(a, b, c, {5, 1, 0})), {{6, 5}, {6, 5}, {6, 5}}},
    {OP(attention(a, b, c, {0, 3, 0, 4}, {.heads = 2})), {{7, 2}, {7, 2}, {7, 6}}},
    {OP(attention(a, b, c, {17, 49}, {.heads = 2})), {{66, 10}, {66, 10}, {66, 38}}},
    {OP(attention(a, b, c, {4, 2}, {2, d})), {{6, 4}, {6, 4}, {6, 2}, {2, 5}}},
    {OP(attention(a, a, a, {5, 2})), {{7, 5}}},
    {OP(attention(a, b, b, {53})), {{53, 3}, {53, 3}}},
    {OP(attention(a, b, c, {9})), {{9, 5}, {9, 5}, {9, 5}}, {-7, 7}},
    {OP(attention(a, {5, 1, 0})), {{6, 3}}},
    {OP(attention(a, {16, 48, 1, 53}, {.heads = 2})), {{118, 192}}},
    {OP(attention(a, staircase(20), {.heads = 3})), {{190, 45}}},
    {OP(attention(a, {293, 2})), {{295, 15}}},
    {OP(attention(a, {0, 0})), {{0, 6}}},
    {OP(attention(a, {}, {2, b})), {{0, 6}, {2, 3}}},
    {OP(attention(a, {3, 7}, {2, b})), {{10, 6}, {2, 1}}},
    {OP(attention(a, {3, 7}, {1, b})), {{10, 6}, {1, 21}}},
    {OP(attention(a, staircase(20), {3, b})), {{190, 45}, {3, 9}}},
    {OP(attention(a, {1, 259}, {1, b})), {{260, 3}, {1, 17}}},

    {OP(attention(a, {5, 1, 0}, {.causal = true})), {{6, 9}}},
    {OP(attention(a, b, c, {53, 2}, {2, d, true})), {{55, 6}, {55, 6}, {55, 4}, {2, 7}}},
    {OP(attention(a, {293}, {.causal = true})), {{293, 6}}},
    {OP(attention(a, staircase(9), {.heads = 2, .window = 1})), {{36, 12}}},
    {OP(attention(a, {293, 3}, {.relative_bias = b, .window = 7})), {{296, 6}, {1, 5}}},
    {OP(attention(a, {101}, {.causal = true, .window = 35})), {{101, 9}}},
    {OP(attention(a, {4, 2}, {.window = 1'000'000'000'000})), {{6, 9}}},
    {OP(attention(a, {5, 1, 0, 53}, {.heads = 2, .weighting = Weighting::relu})), {{59, 18}}},
    {OP(attention(a, {3, 70}, {1, b, true, 9, Weighting::relu})), {{73, 9}, {1, 5}}},
    {OP(attention(a, {5, 1, 0, 3}, {.heads = 2, .bias = b})), {{9, 12}, {9, 5}}},
    {OP(attention(a, {5, 1, 0, 3}, {.heads = 2, .bias = b})), {{9, 12}, {2, 5, 5}}},
    {OP(attention(a, {70, 3}, {.heads = 2, .causal = true, .window = 9, .bias = b})), {{73, 12}, {2, 73, 70}}},
    {OP(attention(a, {293, 40}, {.relative_bias = c, .bias = b})), {{333, 6}, {293, 293}, {1, 5}}},
    {OP(attention(a, {5, 1, 0, 53}, {.heads = 4, .key_heads = 2})), {{59, 24}}},
    {OP(attention(a, b, c, {53, 2}, {.heads = 3, .causal = true, .key_heads = 1})), {{55, 15}, {55, 5}, {55, 7}}},
    {OP(cross_attention(a, b, c, {2, 5}, {7, 1}, {.heads = 4, .bias = d, .key_heads = 2})), {{7, 8}, {8, 4}, {8, 6}, {7, 7}}},
    {OP(cross_attention(a, b, c, {2, 5, 1}, {7, 1, 1}, {.heads = 2})), {{8, 6}, {9, 6}, {9, 4}}},
    {OP(cross_attention(a, b, c, {3, 0, 2, 0}, {0, 4, 2, 0})), {{5, 3}, {6, 3}, {6, 5}}},
    {OP(cross_attention(a, b, b, {293, 2}, {5, 67})), {{295, 3}, {72, 3}}},
    {OP(cross_attention(a, b, c, {6, 2}, {3, 9}, {2, d})), {{8, 4}, {12, 4}, {12, 2}, {2, 5}}},
    {OP(cross_attention(a, b, c, {1, 50, 0}, {40, 90, 2}, {1, d, true})), {{51, 3}, {132, 3}, {132, 2}, {1, 5}}},
    {OP(cross_attention(a, b, b, {1, 9}, {60, 55}, {.window = 4})), {{10, 3}, {115, 3}}},
    {OP(cross_attention(a, b, b, {4, 2}, {3, 0}, {.weighting = Weighting::relu})), {{6, 3}, {3, 3}}},
    {OP(cross_attention_weights(a, b, {2, 0, 5}, {7, 1, 3}, {.heads = 4, .key_heads = 2})[2]), {{7, 8}, {11, 4}}},
    {OP(sum(pow(cross_attention_weights(a, b, {3, 53}, {3, 53}, {2, c, true})[1], 2), -1)), {{56, 4}, {56, 4}, {2, 5}}},
    {OP(cross_attention_weights(a, b, {4}, {3}, {.weighting = Weighting::relu, .bias = c})[0]), {{4, 3}, {3, 3}, {4, 3}}},
    {OP(rotate_positions(a, {5, 0, 2})), {{7, 6}}},
    {OP(rotate_positions(a, staircase(20), {3, 100, 1000})), {{190, 24}}},
    {OP(rotate_positions(a, {3, 1}, {.heads = 2, .positions = {7, 8, 9, 2}, .columns = 36})), {{4, 41}}},
    {OP(rotate_positions(a, {})), {{0, 4}}},

    {OP(cross_entropy(a, {6, 0, 3})), {odd}},
    {OP(cross_entropy(a, {1, no_label, 1})), {{3, 2}}},
    {OP(cross_entropy(a, {0, 0})), {{2, 1}}},
    {OP(cross_entropy(a, {no_label, no_label, no_label})), {odd}},
    {OP(cross_entropy(a, {})), {nothing}},
    {OP(cross_entropy(a, drawn(9, 37))), {{9, 37}}, huge},
    {OP(cross_entropy(a, {6, no_label, 3}, {.class_weights = uneven(7)})), {odd}},
    {OP(cross_entropy(a, {6, no_label, 3}, {.smoothing = 0.2F})), {odd}},
    {OP(cross_entropy(a, {6, no_label, 3}, {uneven(7), 0.2F})), {odd}},
    {OP(cross_entropy(a, drawn(1500, 17, no_label), {uneven(17), 0.1F})), {{1500, 17}}},
    {OP(soft_cross_entropy(a, softmax(b))), {odd, odd}},
    {OP(soft_cross_entropy(a, softmax(b / 100))), {{9, 37}, {9, 37}}, huge},
    {OP(binary_cross_entropy(4 * a - 2, b)), {odd, odd}, unit},
    {OP(binary_cross_entropy(400 * a - 200, b)), {{301}, {301}}, unit},
    {OP(binary_cross_entropy(a, b)), {nothing, nothing}, unit},
    {OP(squared_error(a, b)), {odd, odd}},
    {OP(squared_error(a, b)), {big, big}},
    {OP(squared_error(a, b)), {nothing, nothing}},
    {OP(squared_error(a, a)), {odd}},
    {OP(cross_entropy(a, {6, no_label, 3}, {uneven(7), 0.2F, Reduction::none})), {odd}},
    {OP(cross_entropy(a, {}, {.reduction = Reduction::none})), {nothing}},
    {OP(soft_cross_entropy(a, softmax(b), Reduction::none)), {odd, odd}},
    {OP(binary_cross_entropy(4 * a - 2, b, Reduction::none)), {odd, odd}, unit},
    {OP(squared_error(a, b, Reduction::none)), {odd, odd}},
  };
  // clang-format on
  return cases;
}

#undef OP
#undef ON

}  // namespace heed::test
