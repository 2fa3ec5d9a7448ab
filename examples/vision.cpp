// A vision transformer for Fashion-MNIST. An image is a sentence, and its patches are the words.
#include <heed/heed.hpp>
using namespace heed;

constexpr Index side = 28;   // of an image
constexpr Index patch = 10;  // the side of a patch
constexpr Index stride = 6;  // so neighbours overlap
constexpr Index across = ((side - patch) / stride) + 1;
constexpr Index width = 64;

struct VisionTransformer {
  nn::Linear embed, mix;
  nn::LearnedPositions positions;
  nn::Encoder encoder;
  nn::Linear head;

  explicit VisionTransformer(const Scope& scope)
      : embed(scope / "embed", patch * patch, 2 * width),
        mix(scope / "mix", 2 * width, width),
        positions(scope / "positions", across * across, width),
        encoder(scope / "encoder", {.width = width, .heads = 4, .layers = 3, .feed_forward = 2 * width}),
        head(scope / "head", width, 10) {}

  Tensor operator()(const datasets::SequenceBatch& batch) const {  // [images, classes]
    const Tensor x = mix(embed(batch.values, {.activation = Activation::gelu}));
    return head(pool(encoder(positions(x, batch.lengths), batch.lengths), batch.lengths));
  }
};

/// `[1, side, side]`, from 0 to 255 → `[patches, pixels]`, near to mean 0 and variance 1
Tensor patches_of(const Tensor& image) {
  std::vector<float> pixels;
  for (Index top = 0; top + patch <= side; top += stride) {
    for (Index left = 0; left + patch <= side; left += stride) {
      for (Index i = 0; i < patch * patch; ++i)
        pixels.push_back(image.at({0, top + (i / patch), left + (i % patch)}));
    }
  }
  return (Tensor({across * across, patch * patch}, pixels) - 73) / 90;
}

std::vector<datasets::Sequence> read_images(const std::string& part) {
  const Tensor images =
      datasets::read_idx(datasets::data_path("fashion-mnist", part + "-images-idx3-ubyte.gz"));
  const Tensor labels =
      datasets::read_idx(datasets::data_path("fashion-mnist", part + "-labels-idx1-ubyte.gz"));
  std::vector<datasets::Sequence> sequences(labels.size());
  for (Index i = 0; i < labels.size(); ++i) {
    sequences[i] = {.values = patches_of(slice(images, 0, i, i + 1)),
                    .label = static_cast<Id>(labels.at({i}))};
  }
  return sequences;
}

int main() try {
  const auto split = datasets::hold_out(read_images("train"), {.share = 0.05});
  Parameters parameters({.seed = 1});
  const VisionTransformer model(parameters.root());
  optim::AdamW adam(parameters, {.learning_rate = 3e-3F, .weight_decay = 0.05F, .decay_vectors = false});

  const auto loss = [&](const datasets::SequenceBatch& batch) {
    return cross_entropy(model(batch), batch.labels, {.smoothing = 0.1F});
  };
  const auto accuracy = [&](const std::vector<datasets::Sequence>& images) {
    datasets::Confusion confusion;
    for (const auto& batch : datasets::batches(images)) confusion.add(batch.labels, argmax(model(batch)));
    return confusion.accuracy();
  };
  optim::train(adam, datasets::batches(split.train, {.tokens = 64 * across * across}), loss,
               {.epochs = 16,
                .schedule = {.decay = optim::Decay::linear, .warmup = 0.05},
                .dev_score = [&] { return accuracy(split.held_out); },
                .out = "example-vision.h5",
                .overwrite = true});
  fmt::print("example-vision.h5: test accuracy {:.4f}\n", accuracy(read_images("t10k")));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
