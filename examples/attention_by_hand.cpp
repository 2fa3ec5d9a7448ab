// Attention from general ops, step by step, and then the same numbers from the modules.
#include <array>
#include <cmath>
#include <heed/heed.hpp>
using namespace heed;

namespace {

constexpr std::array words{"I", "saw", "a", "cat"};
constexpr Index width = 4;
constexpr Index head_width = 2;

/// Prints a matrix that has a row for each word, and passes it on.
Tensor show(std::string_view title, const Tensor& matrix) {
  fmt::print("\n{}\n", title);
  for (Index i = 0; i < std::ssize(words); ++i)
    fmt::print("  {:4}{}\n", words.at(i), slice(matrix, 0, i, i + 1).str());
  return matrix;
}

/// `[words, width] → [words, out]`
Tensor project(const Tensor& x, const nn::Linear& layer) {
  return matmul(x, transpose(layer.weight)) + layer.bias;
}

/// Each of q, k and v is `[words, head_width]`, and so is the result.
Tensor attend(const Tensor& q, const Tensor& k, const Tensor& v) {
  show("Q = X Wqᵀ + bq: what each word looks for", q);
  show("K = X Wkᵀ + bk: what each word is found by", k);
  show("V = X Wvᵀ + bv: what each word hands over", v);
  const Tensor scores = show("scores = Q Kᵀ / √d_k: each query (row) against each key (column)",
                             matmul(q, transpose(k)) / std::sqrt(float{head_width}));
  // Any other function of the scores can stand here, and the tape will find its gradient.
  const Tensor weights = show("weights = softmax(scores): each row sums to 1", softmax(scores));
  return show("weights V: the weighted sum of the values", matmul(weights, v));
}

bool agree(const char* name, const Tensor& by_module, const Tensor& by_hand) {
  show(name, by_module);
  const float gap = sqrt(max(pow(by_module - by_hand, 2))).item();
  const bool equal = gap < 1e-5F;
  fmt::print("{} the result by hand: the largest difference is {:.7f}\n", equal ? "equal to" : "NOT", gap);
  return equal;
}

}  // namespace

int main() {
  Parameters parameters({.seed = 1});
  const Lengths lengths{words.size()};
  const Tensor x = Random(1).normal({words.size(), width}, 2);

  fmt::print("== One head ==\n");
  show("X: a vector for each word", x);
  const nn::AttentionHead one(parameters.root() / "one", width, head_width);
  const Tensor result = attend(project(x, one.query), project(x, one.key), project(x, one.value));
  if (!agree("nn::AttentionHead", one(x, lengths), result)) return 1;

  // One matrix makes the queries of both heads, then their keys, then their values.
  const nn::MultiHeadAttention two(parameters.root() / "two", {.width = width, .heads = 2});
  const Tensor qkv = project(x, two.qkv);
  std::vector<Tensor> heads;
  for (Index head = 0; head < 2; ++head) {
    fmt::print("\n== Two heads: head {} ==\n", head + 1);
    const auto part = [&](Index start) {
      return slice(qkv, 1, start + (head * head_width), start + ((head + 1) * head_width));
    };
    heads.push_back(attend(part(0), part(width), part(2 * width)));
  }

  fmt::print("\n== Two heads: joined ==\n");
  const Tensor both = show("H: the heads side by side", concatenate(heads, 1));
  const Tensor joined = show("H Woᵀ + bo: the output matrix mixes them", project(both, two.output));
  return agree("nn::MultiHeadAttention", two(x, lengths), joined) ? 0 : 1;
}
