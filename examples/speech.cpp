// Recognises spoken digits. A clip is a sequence of log-mel frames, as many as its length gives.
#include <heed/heed.hpp>
using namespace heed;

constexpr int bands = 40;
constexpr Index width = 64;

struct Listener {
  nn::Linear embed;
  nn::Neighbours neighbours;
  nn::Encoder encoder;
  nn::Linear head;

  // A frame attends to a sixth of a second on either side. Rotary positions tell it what came when.
  explicit Listener(const Scope& scope)
      : embed(scope / "embed", bands, width),
        neighbours(scope / "neighbours", width),
        encoder(scope / "encoder", {.width = width,
                                    .heads = 4,
                                    .layers = 2,
                                    .feed_forward = 2 * width,
                                    .window = 8,
                                    .rotary = true}),
        head(scope / "head", width, 10) {}

  Tensor operator()(const datasets::SequenceBatch& batch) const {  // [clips, digits]
    const Tensor x = neighbours(embed(batch.values), batch.lengths);
    return head(pool(encoder(x, batch.lengths), batch.lengths));
  }
};

/// `[frames, bands]`, the same however loud the clip is
Tensor frames_of(const datasets::Clip& clip) {
  const Tensor frames =
      datasets::log_mel(clip, {.bands = bands, .frame_seconds = 0.032, .step_seconds = 0.02});
  return (frames - mean(frames)) / 3;
}

int main() try {
  std::vector<datasets::Sequence> train;
  std::vector<datasets::Sequence> test;
  for (const datasets::Clip& clip : datasets::read_clips(datasets::data_path("fsdd"))) {
    // A name ends in DIGIT_SPEAKER_TAKE.wav. The published split tests on takes 0 to 4.
    const Id digit = std::stoi(clip.name.substr(clip.name.rfind('/') + 1));
    const int take = std::stoi(clip.name.substr(clip.name.rfind('_') + 1));
    (take < 5 ? test : train).push_back({.values = frames_of(clip), .label = digit});
  }
  const auto split = datasets::hold_out(train);

  Parameters parameters({.seed = 1});
  const Listener model(parameters.root());
  optim::AdamW adam(parameters, {.learning_rate = 3e-3F, .weight_decay = 0.05F, .decay_vectors = false});

  const auto loss = [&](const datasets::SequenceBatch& batch) {
    return cross_entropy(model(batch), batch.labels, {.smoothing = 0.1F});
  };
  const auto accuracy = [&](const std::vector<datasets::Sequence>& clips) {
    datasets::Confusion confusion;
    for (const auto& batch : datasets::batches(clips)) confusion.add(batch.labels, argmax(model(batch)));
    return confusion.accuracy();
  };
  optim::train(adam, datasets::batches(split.train, {.tokens = 500}), loss,
               {.epochs = 20,
                .schedule = {.decay = optim::Decay::linear, .warmup = 0.05},
                .dev_score = [&] { return accuracy(split.held_out); },
                .out = "example-speech.h5",
                .overwrite = true});
  fmt::print("example-speech.h5: test accuracy {:.4f}\n", accuracy(test));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
