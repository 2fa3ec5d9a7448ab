// A character GPT on Shakespeare, or on the file that you name. It trains, writes a sample, and ends with its
// loss on the last tenth of the text.
#include <heed/heed.hpp>
using namespace heed;

constexpr Index context = 64;
constexpr Index width = 128;

struct Gpt {
  nn::Embedding characters;
  nn::Encoder blocks;
  nn::Linear head;

  // With rotary positions and a window, it can write on past the length that it learned from.
  Gpt(const Scope& scope, Index alphabet)
      : characters(scope / "characters", alphabet, width),
        blocks(scope / "blocks", {.width = width,
                                  .heads = 4,
                                  .layers = 4,
                                  .dropout = 0,
                                  .causal = true,
                                  .window = context - 1,
                                  .rotary = true}),
        head(scope / "head", width, alphabet) {}
};

/// Passages from random places, as a source for optim::train.
struct Passages {
  struct Batch {
    std::vector<Id> read, next;
    Index tokens() const { return std::ssize(read); }
    void add(std::span<const Id> text, Index start) {
      read.insert(read.end(), text.begin() + start, text.begin() + start + context);
      next.insert(next.end(), text.begin() + start + 1, text.begin() + start + context + 1);
    }
  };
  std::span<const Id> text;

  Index count(Index /*epoch*/) const { return std::min<Index>(2'000, std::ssize(text) / 100); }
  std::uint64_t fingerprint() const { return text.size(); }
  Batch batch(Index /*epoch*/, Index step, int rank, int ranks) const {
    Batch batch;
    for (int i = rank; i < 12; i += ranks)
      batch.add(text, Random(step).fork(i).below(std::ssize(text) - context));
    return batch;
  }
};

std::vector<Id> read_characters(const std::string& file, datasets::Vocabulary& alphabet) {
  std::vector<Id> text;
  datasets::LineReader reader(file);
  for (std::string line; reader.next(line); text.push_back(alphabet.add("\n"))) {
    for (std::size_t begin = 0, end = 1; begin < line.size(); begin = end++) {
      while ((line[end] & 0xC0) == 0x80) ++end;  // the rest of a character in UTF-8
      text.push_back(alphabet.add(line.substr(begin, end - begin)));
    }
  }
  if (text.size() < 1'000) throw Error("{}: it has under 1,000 characters", file);
  return text;
}

void write(const Gpt& gpt, const datasets::Vocabulary& alphabet) {
  nn::EncoderCache cache;
  Random random(1);
  Ids last{alphabet.id("\n")};
  for (int i = 0; i < 400; ++i) {
    const Tensor logits = gpt.head(gpt.blocks.step(gpt.characters(last), {1}, cache));
    last = nn::sample(logits, random, {.temperature = 0.8F, .top_p = 0.95F});
    fmt::print("{}", alphabet[last[0]]);
  }
}

int main(int argc, char** argv) try {
  datasets::Vocabulary alphabet;
  const auto text =
      read_characters(argc > 1 ? argv[1] : datasets::data_path("tinyshakespeare", "input.txt"), alphabet);
  const Passages train{std::span(text).first(text.size() * 9 / 10)};
  const auto held_out = std::span(text).subspan(train.text.size());

  Parameters parameters({.seed = 1});
  const Gpt gpt(parameters.root(), alphabet.size());
  const auto loss = [&](const Passages::Batch& batch) {
    const Lengths lengths(std::vector<Index>(batch.tokens() / context, context));
    return cross_entropy(gpt.head(gpt.blocks(gpt.characters(batch.read), lengths)), batch.next);
  };
  optim::AdamW adam(
      parameters,
      {.learning_rate = 2e-3F, .beta2 = 0.99F, .weight_decay = 0.1F, .decay_vectors = false, .clip_norm = 1});
  optim::train(adam, train, loss,
               {.schedule = {.decay = optim::Decay::linear, .warmup = 0.05},
                .evaluate_every = 500,
                .out = "example-language_model.h5",
                .model = describe_model({{"alphabet", alphabet}}),
                .overwrite = true});
  write(gpt, alphabet);

  const Index passages = (std::ssize(held_out) - 1) / context;
  double total = 0;
  for (Index i = 0; i < passages; ++i) {
    Passages::Batch passage;
    passage.add(held_out, i * context);
    total += loss(passage).item();
  }
  fmt::print("\n\nvalidation loss {:.4f}\n", total / static_cast<double>(passages));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
