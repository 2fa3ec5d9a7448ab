// A sequence to a number: how much a sentence likes a film, from 0 to 4, on the Stanford Sentiment Treebank.
#include <cmath>
#include <heed/heed.hpp>
using namespace heed;

constexpr Index width = 64;

struct Scorer {
  nn::Embedding words;
  nn::Encoder encoder;
  nn::Linear head;

  Scorer(const Scope& scope, const datasets::Lexicon& lexicon)
      : words(scope / "words", lexicon.words.size(), width),
        encoder(scope / "encoder",
                {.width = width, .heads = 4, .layers = 1, .dropout = 0.3F, .relative_reach = 4}),
        head(scope / "head", width, 1) {}

  Tensor operator()(const datasets::Batch& batch) const {  // [texts, 1], between 0 and 4
    const Tensor x = encoder(dropout(words(batch.ids), 0.3F), batch.lengths);
    return 4 * sigmoid(head(pool(x, batch.example_lengths)));
  }
};

/// The labels, read as numbers: `[texts, 1]`
Tensor scores(const datasets::Corpus& corpus, const Ids& labels) {
  std::vector<float> numbers;
  for (const Id label : labels) numbers.push_back(std::stof(corpus.labels[label]));
  return {{labels.size(), 1}, numbers};
}

template <class Model>
double rmse(const Model& model, const datasets::Corpus& corpus) {
  double total = 0;
  for (const auto& batch : datasets::batches(corpus)) {
    total += sum(pow(model(batch) - scores(corpus, batch.truth), 2)).item();
  }
  return std::sqrt(total / static_cast<double>(corpus.lengths.size()));
}

int main() try {
  const auto read = [](const char* file) {
    return datasets::read_labelled(datasets::data_path("sst/trees", file));
  };
  const auto train = datasets::index(read("train.txt"));
  const auto dev = datasets::index(read("dev.txt"), train);
  const auto test = datasets::index(read("test.txt"), train);

  Parameters parameters({.seed = 1});
  const Scorer model(parameters.root(), train);
  optim::Adam adam(parameters, {.learning_rate = 2e-3F, .average_decay = 0.99F});
  const auto loss = [&](const datasets::Batch& batch) {
    return squared_error(model(batch), scores(train, batch.labels));
  };
  optim::train(adam, datasets::batches(train, {.word_dropout = 1}), loss,
               {.epochs = 4,  // it overfits early, and the loop keeps the best
                .dev_score = [&] { return -rmse(model, dev); },
                .out = "example-sentiment_score.h5",
                .model = describe_model(train.lists()),
                .overwrite = true});

  const auto the_mean = [guess = mean(scores(train, train.targets))](const datasets::Batch&) {
    return guess;
  };
  fmt::print("always guessing the mean: test RMSE {:.4f}\n", rmse(the_mean, test));
  fmt::print("example-sentiment_score.h5: test RMSE {:.4f}\n", rmse(model, test));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
