// Heed's half of compare_pytorch.py: trains a small tagger for ten steps, and writes down its first weights,
// its batches and what it computed.
#include <fmt/core.h>

#include <heed/heed.hpp>

using namespace heed;

namespace {

constexpr Id vocabulary = 101;
constexpr Id tags = 7;
constexpr int steps = 10;

struct Batch {
  Ids ids;
  Lengths lengths;
  Ids labels;
};

/// Draws a batch, some of whose words are unlabelled, and notes it under `path`.
Batch draw_batch(Random& random, Archive& record, const std::string& path) {
  const std::vector<Index> lengths{1, 2 + random.below(10), 20 + random.below(30), 50 + random.below(50)};
  std::vector<Id> ids;
  std::vector<Id> labels;
  for (Index token = Lengths(lengths).total(); token > 0; --token) {
    ids.push_back(static_cast<Id>(random.below(vocabulary)));
    labels.push_back(random.below(10) == 0 ? no_label : ids.back() % tags);
  }
  record.set(path + "/lengths", lengths);
  record.set(path + "/ids", std::vector<Index>(ids.begin(), ids.end()));
  record.set(path + "/labels", std::vector<Index>(labels.begin(), labels.end()));
  return {.ids = ids, .lengths = lengths, .labels = labels};
}

Archive train(nn::Norm norm) {
  const nn::EncoderOptions shape{.width = 64, .heads = 4, .layers = 2, .dropout = 0, .norm = norm};
  const optim::AdamOptions settings{.learning_rate = 3e-3F, .weight_decay = 0.1F};
  Archive record;
  record.set("config/heads", Index{shape.heads});
  record.set("config/learning_rate", double{settings.learning_rate});
  record.set("config/weight_decay", double{settings.weight_decay});

  Parameters parameters;
  const nn::Embedding words(parameters.root() / "words", vocabulary, shape.width);
  const nn::LearnedPositions positions(parameters.root() / "positions", 100, shape.width);
  const nn::Encoder encoder(parameters.root() / "encoder", shape);
  const nn::Linear head(parameters.root() / "head", shape.width, tags);
  const auto model = [&](const Batch& batch) {
    return head(encoder(positions(words(batch.ids), batch.lengths), batch.lengths));
  };

  // Biases start at 0 and scales at 1, where a fault in their use would not show.
  Random random(1);
  for (const Parameter& parameter : parameters.all()) {
    parameter.value().assign(parameter.value() + random.normal(parameter.value().shape(), 0.1F));
    record.set("parameters/" + parameter.path(), parameter.value().clone());
  }

  optim::AdamW adam(parameters, settings);
  std::vector<double> losses;
  for (int step = 0; step < steps; ++step) {
    const Batch batch = draw_batch(random, record, fmt::format("batches/{}", step));
    record.set(fmt::format("outputs/{}", step), model(batch));
    Tape tape(parameters);
    const Tensor loss = cross_entropy(model(batch), batch.labels);
    tape.backward(loss);
    losses.push_back(loss.item());
    if (step == 0) {
      for (const Parameter& parameter : parameters.all()) {
        record.set("gradients/" + parameter.path(), parameter.gradient());
      }
    }
    adam.step();
  }
  record.set("losses", losses);
  return record;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    fmt::print(stderr, "usage: two_layer_model RECORD.h5\n");
    return 2;
  }
  try {
    Archive records;
    records.merge(train(nn::Norm::before), "pre-norm");
    records.merge(train(nn::Norm::after), "post-norm");
    write_archive(argv[1], records);
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
