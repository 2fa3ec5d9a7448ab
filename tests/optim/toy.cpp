#include "toy.hpp"

#include <algorithm>
#include <csignal>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>
#include <stdexcept>

namespace heed::test {

ToyData::Batch ToyData::batch(Index epoch, Index i, int /*rank*/, int /*ranks*/) const {
  Random random = Random(seed).fork(epoch).fork(i);
  std::vector<Id> words(2 + random.below(8));
  std::vector<Id> labels;
  for (Id& word : words) {
    word = static_cast<Id>(random.below(12));
    labels.push_back(word % 3);
  }
  return {words, labels};
}

Toy::Toy(const std::string& out, const Setup& setup)
    : parameters({.seed = setup.seed}),
      table(parameters.root().parameter("table", {12, setup.width}, init::normal(0.5F))),
      weight((parameters.root() / "head").parameter("weight", {3, setup.width}, init::normal(0.5F))),
      adam(parameters, {.learning_rate = setup.learning_rate,
                        .weight_decay = 0.01F,
                        .clip_norm = 1,
                        .average_decay = 0.9F,
                        .groups = {{.scope = "table", .lazy = true}}}) {
  options = {.epochs = 4,
             .schedule = {.decay = optim::Decay::cosine, .warmup = 0.1},
             .dev_score = [this] { return -loss(data.batch(99, 0, 0, 1)).item(); },
             .out = out,
             .model = describe_model({{"labels", {"zero", "one", "two"}}}, {{"width", setup.width}}),
             .progress = optim::Progress::quiet};
}

Tensor Toy::loss(const ToyData::Batch& batch) {
  const auto score = [&](const Tensor& x) {
    return cross_entropy(linear(dropout(x, 0.2F), weight), batch.labels);
  };
  const Tensor words = embedding(table, batch.words);
  if (!training_noise()) return score(words);
  Tensor slope;
  {
    Tape inner(parameters, {.parameter_gradients = false});
    const Tensor watched = inner.watch(words);
    inner.backward(score(watched));
    slope = inner.gradient(watched);
  }
  return score(words + (slope * 0.1F));
}

optim::History Toy::train() {
  const auto observed_loss = [&](const ToyData::Batch& batch) {
    ++batches_seen;
    return on_loss ? on_loss(loss(batch)) : loss(batch);
  };
  return optim::train(adam, data, observed_loss, options);
}

void Toy::train_until(int signal, Index batch) {
  on_loss = [this, signal, batch](const Tensor& value) {
    if (batches_seen == batch) std::raise(signal);
    return value;
  };
  try {
    train();
  } catch (const optim::Interrupted& interruption) {
    if (interruption.signal() == signal) return;
  }
  throw std::logic_error("the run did not report the signal");
}

std::string first_difference(const Archive& a, const Archive& b) {
  for (const auto& [path, value] : b.entries()) {
    if (!a.entries().contains(path)) return path;
  }
  for (const auto& [path, value] : a.entries()) {
    const auto other = b.entries().find(path);
    if (other == b.entries().end() || other->second.index() != value.index()) return path;
    const auto same = [&]<class Kind>(const Kind& x) {
      const Kind& y = std::get<Kind>(other->second);
      if constexpr (std::is_same_v<Kind, Tensor>) {
        return x.shape() == y.shape() &&
               std::ranges::equal(std::as_bytes(x.values()), std::as_bytes(y.values()));
      } else {
        return x == y;
      }
    };
    if (!std::visit(same, value)) return path;
  }
  return "";
}

}  // namespace heed::test
