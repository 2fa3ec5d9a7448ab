// A classifier of film reviews.
//   sentiment                   trains example-sentiment.h5 on SST-2
//   sentiment "It isn't good."  loads it, and labels raw text
#include <heed/heed.hpp>
using namespace heed;

struct Classifier {
  nn::Embedding words;
  nn::LearnedPositions positions;
  nn::Encoder encoder;
  nn::Linear head;

  Classifier(const Scope& scope, const datasets::Lexicon& lexicon)
      : words(scope / "words", lexicon.words.size(), 64),
        positions(scope / "positions", 512, 64),
        encoder(scope / "encoder",
                {.width = 64, .heads = 4, .layers = 1, .dropout = 0.3F, .relative_reach = 4}),
        head(scope / "head", 64, lexicon.labels.size()) {}

  Tensor operator()(const datasets::Batch& batch) const {  // [texts, labels]
    const Tensor x = dropout(positions(words(batch.ids), batch.lengths), 0.3F);
    return head(pool(encoder(x, batch.lengths), batch.example_lengths));
  }
};

void train() {
  const auto corpus =
      datasets::index(datasets::read_labelled(datasets::data_path("sst", "stsa.binary.train")));
  const auto dev =
      datasets::index(datasets::read_labelled(datasets::data_path("sst", "stsa.binary.dev")), corpus);
  Parameters parameters({.seed = 1});
  const Classifier model(parameters.root(), corpus);
  optim::Adam adam(parameters, {.learning_rate = 2e-3F, .average_decay = 0.99F});

  const auto loss = [&](const datasets::Batch& batch) { return cross_entropy(model(batch), batch.labels); };
  const auto accuracy = [&] {
    datasets::Confusion confusion;
    for (const auto& batch : datasets::batches(dev)) confusion.add(batch.truth, argmax(model(batch)));
    return confusion.accuracy();
  };
  optim::train(adam, datasets::batches(corpus, {.word_dropout = 1}), loss,
               {.epochs = 5,
                .dev_score = accuracy,
                .out = "example-sentiment.h5",
                .model = describe_model(corpus.lists()),
                .overwrite = true});
  fmt::print("example-sentiment.h5: dev accuracy {:.4f}\n", accuracy());
}

void classify(const std::string& text) {
  const Archive checkpoint = read_archive("example-sentiment.h5");
  const auto lexicon = datasets::Lexicon::from_checkpoint(checkpoint);
  Parameters parameters({.initialize = false});
  const Classifier model(parameters.root(), lexicon);
  load(checkpoint, parameters);

  const std::vector texts{lexicon.tokenizer(text)};
  const Tensor probabilities = softmax(model(datasets::classifying_batch(lexicon, texts)));
  const Id best = argmax(probabilities)[0];
  fmt::print("{}\t{:.3f}\t{}\n", lexicon.labels[best], probabilities.at({0, best}), text);
}

int main(int argc, char** argv) try {
  if (argc == 1) train();
  for (int i = 1; i < argc; ++i) classify(argv[i]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
