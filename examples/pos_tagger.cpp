// A part-of-speech tagger.
//   pos_tagger                trains example-pos_tagger.h5 on UD English EWT
//   pos_tagger "I saw a saw"  loads it, and tags raw text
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

void train() {
  const auto read = [](const std::string& part) {
    return datasets::read_tagged(datasets::data_path("ud-ewt", "en_ewt-ud-" + part + ".conllu"));
  };
  const auto corpus =
      datasets::index(read("train"), {.features = {.prefixes = 4, .suffixes = 5, .shape = true}});
  const auto dev = datasets::index(read("dev"), corpus);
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
  optim::train(adam, datasets::batches(corpus, {.word_dropout = 1}), loss,
               {.epochs = 5,
                .schedule = {.decay = optim::Decay::linear, .warmup = 0.05},
                .dev_score = accuracy,
                .out = "example-pos_tagger.h5",
                .model = describe_model(corpus.lists()),
                .overwrite = true});
  fmt::print("example-pos_tagger.h5: dev accuracy {:.4f}\n", accuracy());
}

void tag(const std::string& text) {
  const Archive checkpoint = read_archive("example-pos_tagger.h5");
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
  if (argc == 1) train();
  for (int i = 1; i < argc; ++i) tag(argv[i]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
