// Why a tagger needs attention and positions. In "I saw a saw" the first "saw" is a verb and the second a
// noun. Three models try to learn that one sentence:
//
// - A network that sees one word at a time gets the same input twice, so it gives the same vector twice.
// - Attention lets each word look at the others, but as a bag: both "saw"s ask the same question of the same
//   four words, and get the same answer.
// - With a vector for its position added to each word, they ask different questions.
#include <fmt/core.h>

#include <array>
#include <heed/heed.hpp>

using namespace heed;

namespace {

constexpr std::array word_names{"I", "saw", "a"};
constexpr std::array tag_names{"PRON", "VERB", "DET", "NOUN"};
constexpr Index width = 16;

struct Design {
  const char* name;
  bool attention = false;
  bool positions = false;
};

/// Trains a tagger and prints its tags. Returns the distance between its vectors for the two "saw"s.
float try_out(const Design& design) {
  const Ids sentence{0, 1, 2, 1};
  const Ids tags{0, 1, 2, 3};
  const Lengths lengths{4};

  Parameters parameters({.seed = 1});
  const Scope root = parameters.root();
  const nn::Embedding words(root / "words", word_names.size(), width, init::normal(1));
  const nn::LearnedPositions positions(root / "positions", 4, width, init::normal(1));
  const nn::AttentionHead attention(root / "attention", width, width);
  const nn::FeedForward network(root / "network", {.width = width});
  const nn::Linear head(root / "head", width, tag_names.size());

  const auto vectors = [&] {  // [words, width]
    Tensor x = words(sentence);
    // Positions go to attention alone, so whatever tells the "saw"s apart has come through it.
    if (design.attention) x = x + attention(design.positions ? positions(x, lengths) : x, lengths);
    return network(x);
  };

  optim::Adam adam(parameters, {.learning_rate = 0.01F});
  for (int step = 0; step < 100; ++step) {
    Tape tape(parameters);
    tape.backward(cross_entropy(head(vectors()), tags));
    adam.step();
  }

  const Tensor learned = vectors();
  const Ids guesses = argmax(head(learned));
  const float distance = sqrt(sum(pow(gather(learned, 0, {1}) - gather(learned, 0, {3}), 2))).item();
  fmt::print("{:25}", design.name);
  for (Index i = 0; i < sentence.size(); ++i) {
    fmt::print("{}/{:5}", word_names.at(sentence[i]), tag_names.at(guesses[i]));
  }
  fmt::print(" the saws are {:.2f} apart\n", distance);
  return distance;
}

}  // namespace

int main() {
  const float per_word = try_out({.name = "word by word"});
  const float bag = try_out({.name = "attention", .attention = true});
  const float ordered = try_out({.name = "attention and positions", .attention = true, .positions = true});
  return per_word < 1e-4F && bag < 1e-4F && ordered > 1 ? 0 : 1;
}
