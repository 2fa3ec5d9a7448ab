// A part-of-speech tagger.
//   pos_tagger TRAIN DEV MODEL.h5      trains, or continues a run that was stopped
//   pos_tagger MODEL.h5 "I saw a saw"  tags raw text
// With no arguments it trains tagger.h5 on the data in HEED_DATA, or else on datasets/samples/.
#include <cstdlib>
#include <heed/heed.hpp>
using namespace heed;

struct Tagger {
  nn::Embedding words, features;
  nn::LearnedPositions positions;
  nn::Encoder encoder;
  nn::Linear head;

  Tagger(const Scope& scope, const datasets::Lexicon& lexicon)
      : words(scope / "words", lexicon.words.size(), 96),
        features(scope / "features", lexicon.features.buckets, 96),
        positions(scope / "positions", 512, 96),
        encoder(scope / "encoder",
                {.width = 96, .heads = 4, .layers = 2, .dropout = 0.2F, .relative_reach = 8}),
        head(scope / "head", 96, lexicon.labels.size()) {}

  Tensor operator()(const datasets::Batch& batch) const {  // [tokens, tags]
    const Tensor x = words(batch.ids) + features(batch.features, batch.bags);
    return head(encoder(dropout(positions(x, batch.lengths), 0.2F), batch.lengths));
  }
};

void train(const std::string& train_file, const std::string& dev_file, const std::string& out) {
  const auto corpus = datasets::index(datasets::read_tagged(train_file),
                                      {.features = {.prefixes = 4, .suffixes = 5, .shape = true}});
  const auto dev = datasets::index(datasets::read_tagged(dev_file), corpus);
  Parameters parameters({.seed = 1});
  const Tagger model(parameters.root(), corpus);
  optim::Adam adam(parameters,
                   {.learning_rate = 2e-3F,
                    .groups = {{.scope = "words", .lazy = true}, {.scope = "features", .lazy = true}}});

  const auto loss = [&](const datasets::Batch& batch) { return cross_entropy(model(batch), batch.labels); };
  const auto accuracy = [&] {
    datasets::Confusion confusion;
    for (const auto& batch : datasets::batches(dev)) confusion.add(batch.truth, argmax(model(batch)));
    return confusion.accuracy();
  };
  const bool small = corpus.lengths.total() < 10000;  // then it takes more steps, and smaller ones
  optim::train(adam, datasets::batches(corpus, {.tokens = small ? 50 : 600, .word_dropout = 1}), loss,
               {.epochs = small ? 10 : 5,
                .schedule = {.decay = optim::Decay::linear, .warmup = 0.05},
                .dev_score = accuracy,
                .out = out,
                .model = describe_model(corpus.lists()),
                .resume = true});
  fmt::print("{}: dev accuracy {:.4f}\n", out, accuracy());
}

void tag(const std::string& file, const std::string& text) {
  const Archive checkpoint = read_archive(file);
  const auto lexicon = datasets::Lexicon::from_checkpoint(checkpoint);
  Parameters parameters({.initialize = false});
  const Tagger model(parameters.root(), lexicon);
  load(checkpoint, parameters);

  const std::vector texts{lexicon.tokenizer(text)};
  const auto batch = datasets::tagging_batch(lexicon, texts);
  const Ids tags = argmax(model(batch));
  for (Index i = 0; i < batch.token_rows.size(); ++i) {
    fmt::print("{}{}/{}", i > 0 ? " " : "", texts[0].surface[i], lexicon.labels[tags[batch.token_rows[i]]]);
  }
  fmt::print("\n");
}

int main(int argc, char** argv) try {
  if (argc == 1) {
    const char* data = std::getenv("HEED_DATA");
    const std::string stem =
        data != nullptr ? std::string(data) + "/ud-ewt/en_ewt-ud-" : "datasets/samples/tagged-";
    train(stem + "train.conllu", stem + "dev.conllu", "tagger.h5");
    tag("tagger.h5", "I saw a saw");
  } else if (argc == 3) {
    tag(argv[1], argv[2]);
  } else if (argc == 4) {
    train(argv[1], argv[2], argv[3]);
  } else {
    throw Error("usage: pos_tagger [TRAIN DEV MODEL.h5 | MODEL.h5 TEXT]");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
