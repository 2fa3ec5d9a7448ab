// Times optim::train on a tagger of width 256 and 4 layers, in batches of 2,400 tokens, with one thread a
// rank. compare-ranks runs it with one rank and with several. It prints one line:
//   TOKENS/S  MS/STEP  MS/STEP EXCHANGING  DENSE BYTES/STEP  TABLE BYTES/STEP
#include <chrono>
#include <cmath>
#include <heed/heed.hpp>
#include <set>

using namespace heed;

namespace {

constexpr Index width = 256;
constexpr Index vocabulary = 16'000;
constexpr Index tags = 17;
constexpr Index longest = 36;
constexpr Index warm_up_steps = 2;
constexpr Index timed_steps = 8;

/// Sentences of 4 to 36 words, whose frequencies follow Zipf's law.
datasets::Corpus draw_corpus() {
  Random random(1);
  std::vector<datasets::TaggedSentence> sentences(4000);
  for (datasets::TaggedSentence& sentence : sentences) {
    for (Index left = 4 + random.below(longest - 3); left > 0; --left) {
      const auto word = static_cast<Index>(std::pow(vocabulary, random.uniform()));
      sentence.tokens.push_back(fmt::format("w{}", word));
      sentence.tags.push_back(std::to_string(word % tags));
    }
  }
  return datasets::index(sentences);
}

/// The first batches of a corpus. It starts the clocks once the loop has warmed up.
struct TimedBatches {
  datasets::detail::Batches all;
  mutable std::chrono::steady_clock::time_point start{};
  mutable std::optional<Profile> profile{};

  static Index count(Index /*epoch*/) { return warm_up_steps + timed_steps; }
  std::uint64_t fingerprint() const { return all.fingerprint(); }
  datasets::Batch batch(Index epoch, Index i, int rank, int ranks) const {
    if (i == warm_up_steps) {
      start = std::chrono::steady_clock::now();
      profile.emplace();
    }
    return all.batch(epoch, i, rank, ranks);
  }
};

}  // namespace

int main() try {
  set_threads(1);
  const datasets::Corpus corpus = draw_corpus();
  Parameters parameters({.seed = 1});
  const nn::Embedding words(parameters.root() / "words", vocabulary, width);
  const nn::LearnedPositions positions(parameters.root() / "positions", longest, width);
  const nn::Encoder encoder(parameters.root() / "encoder",
                            {.width = width, .heads = 4, .layers = 4, .dropout = 0.1F});
  const nn::Linear head(parameters.root() / "head", width, tags);
  optim::Adam adam(parameters);

  const TimedBatches data{datasets::batches(corpus, {.tokens = 2400})};
  const auto loss = [&](const datasets::Batch& batch) {
    return cross_entropy(head(encoder(positions(words(batch.ids), batch.lengths), batch.lengths)),
                         batch.labels);
  };
  double seconds = 0;
  const auto stop_clock = [&] {  // the one score comes right after the last step
    return seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - data.start).count();
  };
  optim::train(adam, data, loss, {.dev_score = stop_clock, .progress = optim::Progress::quiet});

  double exchanging = 0;
  for (const auto& entry : data.profile ? detail::op_times(*data.profile) : std::vector<detail::OpTime>()) {
    if (entry.op == "exchange") exchanging = entry.forward_seconds;
  }
  Index dense_values = -vocabulary * width;
  for (const Parameter& parameter : parameters.all()) dense_values += parameter.value().size();
  Index tokens = 0;
  Index rows = 0;
  for (Index i = warm_up_steps; i < TimedBatches::count(0); ++i) {
    const Ids ids = data.all.batch(0, i).ids;
    tokens += ids.size();
    rows += std::ssize(std::set(ids.begin(), ids.end()));
  }
  fmt::print("{:.0f} {:.1f} {:.1f} {} {}\n", static_cast<double>(tokens) / seconds,
             1000 * seconds / timed_steps, 1000 * exchanging / timed_steps, 4 * dense_values,
             4 * width * rows / timed_steps);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
