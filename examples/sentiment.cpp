// A classifier of film reviews, or of any labelled texts.
//   sentiment TRAIN DEV MODEL.h5         trains, or continues a run that was stopped
//   sentiment MODEL.h5 "It isn't good."  labels raw text
// With no arguments it trains sentiment.h5 on the data in HEED_DATA, or else on datasets/samples/.
#include <cstdlib>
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

void train(const std::string& train_file, const std::string& dev_file, const std::string& out) {
  const auto corpus = datasets::index(datasets::read_labelled(train_file));
  const auto dev = datasets::index(datasets::read_labelled(dev_file), corpus);
  Parameters parameters({.seed = 1});
  const Classifier model(parameters.root(), corpus);
  optim::Adam adam(parameters, {.learning_rate = 2e-3F, .average_decay = 0.99F});

  const auto loss = [&](const datasets::Batch& batch) { return cross_entropy(model(batch), batch.labels); };
  const auto accuracy = [&] {
    datasets::Confusion confusion;
    for (const auto& batch : datasets::batches(dev)) confusion.add(batch.truth, argmax(model(batch)));
    return confusion.accuracy();
  };
  const bool small = corpus.lengths.total() < 10000;  // then it takes more steps, and smaller ones
  optim::train(adam, datasets::batches(corpus, {.tokens = small ? 50 : 600, .word_dropout = 1}), loss,
               {.epochs = small ? 20 : 5,
                .dev_score = accuracy,
                .out = out,
                .model = describe_model(corpus.lists()),
                .resume = true});
  fmt::print("{}: dev accuracy {:.4f}\n", out, accuracy());
}

void classify(const std::string& file, const std::string& text) {
  const Archive checkpoint = read_archive(file);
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
  if (argc == 1) {
    if (const char* data = std::getenv("HEED_DATA")) {
      train(data + std::string("/sst/stsa.binary.train"), data + std::string("/sst/stsa.binary.dev"),
            "sentiment.h5");
    } else {
      train("datasets/samples/reviews-train.txt", "datasets/samples/reviews-dev.txt", "sentiment.h5");
    }
    classify("sentiment.h5", "A funny, charming film!");
  } else if (argc == 3) {
    classify(argv[1], argv[2]);
  } else if (argc == 4) {
    train(argv[1], argv[2], argv[3]);
  } else {
    throw Error("usage: sentiment [TRAIN DEV MODEL.h5 | MODEL.h5 TEXT]");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
