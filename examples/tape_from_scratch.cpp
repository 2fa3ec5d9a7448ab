// A training framework in plain loops: a tape, a linear layer, attention, softmax with its loss, and Adam.
// They learn to tag "I saw a saw". Heed comes in only at the end, to check the gradients.
// docs/training-step.md leads from each loop to the fast code that replaces it.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <functional>
#include <heed/heed.hpp>
#include <memory>
#include <random>
#include <vector>

namespace {

/// A gradient lives beside its value: `d(i, j)` is how fast the loss rises with `at(i, j)`. It starts as 0.
struct Matrix {
  int rows, columns;
  std::vector<float> values = std::vector<float>(rows * columns);
  std::vector<float> gradient = values;

  float& at(int i, int j) { return values[(i * columns) + j]; }
  float& d(int i, int j) { return gradient[(i * columns) + j]; }
};
using Tensor = std::shared_ptr<Matrix>;  // shared, since a backward rule keeps what it needs

Tensor zeros(int rows, int columns) {
  return std::make_shared<Matrix>(Matrix{rows, columns});
}

/// Each op computes its result and appends a rule, which passes the result's gradient on to the inputs. A
/// rule adds (+=), because a tensor that is used twice gets a gradient from each use.
std::vector<std::function<void()>> tape;

/// Last op first, so every use of a result has added to its gradient before its own rule reads it.
void backward(const Tensor& loss) {
  loss->d(0, 0) = 1;  // the seed: the loss rises exactly as fast as itself
  for (; !tape.empty(); tape.pop_back()) tape.back()();
}

/// y = x·wᵀ: [tokens, in] and [out, in] → [tokens, out]
Tensor linear(const Tensor& x, const Tensor& w) {
  Tensor y = zeros(x->rows, w->rows);
  for (int t = 0; t < x->rows; ++t)
    for (int o = 0; o < w->rows; ++o)
      for (int i = 0; i < w->columns; ++i) y->at(t, o) += x->at(t, i) * w->at(o, i);

  tape.emplace_back([=] {
    for (int t = 0; t < x->rows; ++t)
      for (int o = 0; o < w->rows; ++o)
        for (int i = 0; i < w->columns; ++i) {
          x->d(t, i) += y->d(t, o) * w->at(o, i);  // dX = dY W
          w->d(o, i) += y->d(t, o) * x->at(t, i);  // dW = dYᵀ X
        }
  });
  return y;
}

/// Turns a row of scores into probabilities, in place. Subtracting the largest keeps exp from overflowing.
void softmax(float* row, int count) {
  const float largest = *std::max_element(row, row + count);
  float total = 0;
  for (int i = 0; i < count; ++i) {
    row[i] = std::exp(row[i] - largest);
    total += row[i];
  }
  for (int i = 0; i < count; ++i) row[i] /= total;
}

/// Token t scores its query against the key of each token s, and gets the mean of their values, weighted by
/// the softmax of those scores. All are [tokens, width].
Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v) {
  const int tokens = q->rows;
  const int width = q->columns;
  const float scale = 1 / std::sqrt(static_cast<float>(width));
  const Tensor p = zeros(tokens, tokens);
  Tensor y = zeros(tokens, width);
  for (int t = 0; t < tokens; ++t) {
    for (int s = 0; s < tokens; ++s)
      for (int i = 0; i < width; ++i) p->at(t, s) += q->at(t, i) * k->at(s, i) * scale;  // S = Q Kᵀ / √d
    softmax(&p->at(t, 0), tokens);                                                       // P = softmax(S)
    for (int s = 0; s < tokens; ++s)
      for (int i = 0; i < width; ++i) y->at(t, i) += p->at(t, s) * v->at(s, i);  // Y = P V
  }

  tape.emplace_back([=] {
    for (int t = 0; t < tokens; ++t) {
      float expected = 0;  // Σ P·dP
      for (int s = 0; s < tokens; ++s) {
        for (int i = 0; i < width; ++i) {
          p->d(t, s) += y->d(t, i) * v->at(s, i);  // dP = dY Vᵀ
          v->d(s, i) += y->d(t, i) * p->at(t, s);  // dV = Pᵀ dY
        }
        expected += p->at(t, s) * p->d(t, s);
      }
      for (int s = 0; s < tokens; ++s) {
        const float d_score = p->at(t, s) * (p->d(t, s) - expected);  // one weight gains what the others lose
        for (int i = 0; i < width; ++i) {
          q->d(t, i) += d_score * k->at(s, i) * scale;  // dQ = dS K / √d
          k->d(s, i) += d_score * q->at(t, i) * scale;  // dK = dSᵀ Q / √d
        }
      }
    }
  });
  return y;
}

/// The mean of −log p(right label), where p is the softmax of a token's logits: [tokens, labels] → [1, 1]
Tensor cross_entropy(const Tensor& logits, const std::vector<int>& labels) {
  const Tensor p = std::make_shared<Matrix>(*logits);
  const auto tokens = static_cast<float>(p->rows);
  Tensor loss = zeros(1, 1);
  for (int t = 0; t < p->rows; ++t) {
    softmax(&p->at(t, 0), p->columns);
    loss->at(0, 0) -= std::log(p->at(t, labels[t])) / tokens;
  }

  tape.emplace_back([=] {
    for (int t = 0; t < p->rows; ++t)
      for (int c = 0; c < p->columns; ++c)
        logits->d(t, c) += loss->d(0, 0) * (p->at(t, c) - (c == labels[t] ? 1.0F : 0.0F)) / tokens;
  });
  return loss;
}

/// A matrix to learn, with Adam's running means of its gradient and of that squared.
struct Parameter {
  Tensor w;
  std::vector<float> m = std::vector<float>(w->values.size());
  std::vector<float> v = m;
};

/// `step` counts from 1.
void adam(Parameter& parameter, int step) {
  auto& [w, m, v] = parameter;
  const auto t = static_cast<float>(step);
  for (std::size_t i = 0; i < m.size(); ++i) {
    const float g = w->gradient[i];
    m[i] = (0.9F * m[i]) + (0.1F * g);
    v[i] = (0.999F * v[i]) + (0.001F * g * g);
    const float mean = m[i] / (1 - std::pow(0.9F, t));  // both began at 0, and this makes up for it
    const float square = v[i] / (1 - std::pow(0.999F, t));
    w->values[i] -= 0.003F * mean / (std::sqrt(square) + 1e-8F);
    w->gradient[i] = 0;  // or the next backward pass would add to it
  }
}

constexpr std::array word_names{"I", "saw", "a"};
constexpr std::array tag_names{"PRON", "VERB", "DET", "NOUN"};
const std::vector<int> sentence{0, 1, 2, 1};
const std::vector<int> tags{0, 1, 2, 3};

struct Model {
  std::vector<Parameter> parameters;  // the embeddings; the queries, keys and values; the tags
  Tensor input = zeros(4, 3 + 4);     // for each token, a 1 for its word and a 1 for its position

  Model() {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> small(-0.5F, 0.5F);
    for (const Tensor& w : {zeros(16, 7), zeros(16, 16), zeros(16, 16), zeros(16, 16), zeros(4, 16)}) {
      std::ranges::generate(w->values, [&] { return small(random); });
      parameters.push_back({w});
    }
    for (int t = 0; t < 4; ++t) input->at(t, sentence[t]) = input->at(t, 3 + t) = 1;
  }

  Tensor logits() const {
    const auto w = [&](int i) { return parameters[i].w; };
    const Tensor x = linear(input, w(0));  // used three times
    return linear(attention(linear(x, w(1)), linear(x, w(2)), linear(x, w(3))), w(4));
  }
};

/// The same model in Heed. Returns the largest difference between the two gradients, relative to their size.
float difference_from_heed(const Model& model) {
  backward(cross_entropy(model.logits(), tags));

  heed::Parameters none;
  heed::Tape heeds_tape(none);
  const auto copy = [](const Tensor& x) { return heed::Tensor({x->rows, x->columns}, x->values); };
  std::vector<heed::Tensor> w(model.parameters.size());
  for (std::size_t i = 0; i < w.size(); ++i) w[i] = heeds_tape.watch(copy(model.parameters[i].w));
  const heed::Tensor x = heed::linear(copy(model.input), w[0]);
  const heed::Tensor q = heed::linear(x, w[1]);
  const heed::Tensor k = heed::linear(x, w[2]);
  const heed::Tensor mixed = heed::attention(q, k, heed::linear(x, w[3]), {4});
  const heed::Tensor loss = heed::cross_entropy(heed::linear(mixed, w[4]), tags);
  std::printf("Heed's tape:\n%s", heeds_tape.str().c_str());
  heeds_tape.backward(loss);

  float worst = 0;
  for (std::size_t i = 0; i < w.size(); ++i) {
    const heed::Tensor heeds = heeds_tape.gradient(w[i]);
    const heed::Tensor ours(heeds.shape(), model.parameters[i].w->gradient);
    worst = std::max((heed::max(heed::abs(ours - heeds)) / heed::max(heed::abs(heeds))).item(), worst);
  }
  return worst;
}

}  // namespace

int main() {
  Model model;
  for (int step = 1; step <= 200; ++step) {
    const Tensor loss = cross_entropy(model.logits(), tags);
    backward(loss);
    for (Parameter& parameter : model.parameters) adam(parameter, step);
    if (step == 1 || step % 40 == 0) std::printf("step %3d  loss %.4f\n", step, loss->at(0, 0));
  }

  const Tensor logits = model.logits();
  tape.clear();  // a prediction needs no backward pass
  std::vector<int> answers(4);
  for (int t = 0; t < 4; ++t) {
    const float* row = &logits->at(t, 0);
    answers[t] = static_cast<int>(std::max_element(row, row + 4) - row);
    std::printf("%s/%s%c", word_names[sentence[t]], tag_names[answers[t]], t < 3 ? ' ' : '\n');
  }

  const float difference = difference_from_heed(Model());  // untrained, since its gradients are then large
  std::printf("the gradients differ from Heed's by %.0e of their size\n", difference);
  return answers == tags && difference < 1e-4F ? 0 : 1;
}
