// A script of fifty lines: trains a tagger on the file given, saves it, and scores the saved model.
#include <heed/heed.hpp>

using namespace heed;

struct Tagger {
  nn::Embedding words;
  nn::LearnedPositions positions;
  nn::Encoder encoder;
  nn::Linear head;

  Tagger(const Scope& scope, const datasets::Corpus& corpus)
      : words(scope / "words", corpus.words.size(), 32),
        positions(scope / "positions", 512, 32),
        encoder(scope / "encoder", {.width = 32, .heads = 2, .layers = 1}),
        head(scope / "head", 32, corpus.labels.size()) {}

  Tensor operator()(const Ids& ids, const Lengths& lengths) const {
    return head(encoder(positions(words(ids), lengths), lengths));
  }
};

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto corpus = datasets::index(datasets::read_tagged(argv[1]));

  Parameters parameters({.seed = 1});
  const Tagger model(parameters.root(), corpus);
  optim::Adam adam(parameters, {.learning_rate = 1e-2F});
  for (const auto& batch : datasets::batches(corpus, {.tokens = 200, .epochs = 10})) {
    Tape tape(parameters);
    tape.backward(cross_entropy(model(batch.ids, batch.lengths), batch.labels));
    adam.step();
  }
  save("script.h5", parameters, corpus.lists());

  Parameters saved({.initialize = false});
  const Tagger loaded(saved.root(), corpus);
  load("script.h5", saved);

  Index right = 0;
  Index count = 0;
  for (const auto& batch : datasets::batches(corpus, {.tokens = 200, .epochs = 1})) {
    const Ids guesses = argmax(loaded(batch.ids, batch.lengths));
    for (Index i = 0; i < guesses.size(); ++i) right += guesses[i] == batch.labels[i] ? 1 : 0;
    count += guesses.size();
  }
  fmt::print("script: {} of {} training words are tagged right\n", right, count);
  return right > count * 9 / 10 ? 0 : 1;
}
