#pragma once

#include <algorithm>
#include <cmath>
#include <heed/core/ids.hpp>
#include <numeric>

#include "support/tiny_bert.hpp"

namespace heed::test {

/// BERT as its paper has it: plain loops in double precision, over the tensors of a TinyBert with a head.
struct BertReference {
  using Row = std::vector<double>;
  using Rows = std::vector<Row>;

  TinyBert shape;
  Safetensors file = shape.weights();

  Row row(const std::string& name, Index i = 0) const {
    const Tensor& tensor = file.tensors.at(name);
    const float* start = tensor.data() + (i * tensor.shape()[-1]);
    return {start, start + tensor.shape()[-1]};
  }

  static Row plus(Row a, const Row& b) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] += b[i];
    return a;
  }

  static Row gelu(Row x) {
    for (double& value : x) value *= (1 + std::erf(value / std::sqrt(2.0))) / 2;
    return x;
  }

  static Row softmax(Row x) {
    double sum = 0;
    for (double& value : x) sum += value = std::exp(value);
    for (double& value : x) value /= sum;
    return x;
  }

  Row affine(const std::string& weight, const std::string& bias, const Row& x) const {
    Row y = row(bias);
    const float* weights = file.tensors.at(weight).data();
    for (std::size_t i = 0; i < y.size(); ++i)
      y[i] += std::inner_product(x.begin(), x.end(), weights + (i * x.size()), 0.0);
    return y;
  }

  Row dense(const std::string& name, const Row& x) const {
    return affine(name + ".weight", name + ".bias", x);
  }

  Row norm(const std::string& name, Row x) const {
    const auto size = static_cast<double>(x.size());
    const double mean = std::accumulate(x.begin(), x.end(), 0.0) / size;
    for (double& value : x) value -= mean;
    const double deviation =
        std::sqrt((std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / size) + 1e-12);
    const Row scale = row(name + ".weight");
    for (std::size_t i = 0; i < x.size(); ++i) x[i] *= scale[i] / deviation;
    return plus(x, row(name + ".bias"));
  }

  Row attend(const Row& query, const Rows& keys, const Rows& values) const {
    const Index size = shape.width / shape.heads;
    Row result(query.size());
    for (Index first = 0; first < shape.width; first += size) {
      Row scores;
      for (const Row& key : keys) {
        const double dot = std::inner_product(&key[first], &key[first] + size, &query[first], 0.0);
        scores.push_back(dot / std::sqrt(static_cast<double>(size)));
      }
      const Row weights = softmax(scores);
      for (std::size_t t = 0; t < values.size(); ++t) {
        for (Index i = first; i < first + size; ++i) result[i] += weights[t] * values[t][i];
      }
    }
    return result;
  }

  /// The pieces from `second_text` on belong to segment 1.
  Rows hidden(const std::vector<Id>& ids, Index second_text = 1000) const {
    Rows x;
    for (Index t = 0; t < std::ssize(ids); ++t) {
      const Row word = row("bert.embeddings.word_embeddings.weight", ids[t]);
      const Row place = row("bert.embeddings.position_embeddings.weight", t);
      const Row segment = row("bert.embeddings.token_type_embeddings.weight", t < second_text ? 0 : 1);
      x.push_back(norm("bert.embeddings.LayerNorm", plus(plus(word, place), segment)));
    }
    for (Index i = 0; i < shape.layers; ++i) {
      const std::string layer = fmt::format("bert.encoder.layer.{}.", i);
      Rows keys;
      Rows values;
      for (const Row& token : x) {
        keys.push_back(dense(layer + "attention.self.key", token));
        values.push_back(dense(layer + "attention.self.value", token));
      }
      for (Row& token : x) {
        const Row seen = attend(dense(layer + "attention.self.query", token), keys, values);
        token = norm(layer + "attention.output.LayerNorm",
                     plus(token, dense(layer + "attention.output.dense", seen)));
        const Row inner = gelu(dense(layer + "intermediate.dense", token));
        token = norm(layer + "output.LayerNorm", plus(token, dense(layer + "output.dense", inner)));
      }
    }
    return x;
  }

  /// The probability of each piece at one place.
  Row guesses(const std::vector<Id>& ids, Index place) const {
    const Row inner = gelu(dense("cls.predictions.transform.dense", hidden(ids)[place]));
    return softmax(affine("bert.embeddings.word_embeddings.weight", "cls.predictions.bias",
                          norm("cls.predictions.transform.LayerNorm", inner)));
  }

  /// The logits of a BertForSequenceClassification.
  Row classes(const std::vector<Id>& ids) const {
    Row pooled = dense("bert.pooler.dense", hidden(ids)[0]);
    for (double& value : pooled) value = std::tanh(value);
    return dense("classifier", pooled);
  }
};

}  // namespace heed::test
