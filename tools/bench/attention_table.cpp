// Prints the table in docs/attention.md: what each choice inside attention is worth to a tagger on EWT dev.
// The model is a plain encoder, in which attention is the only way from one word to another.
#include <heed/heed.hpp>
using namespace heed;

namespace {

constexpr Index width = 96;

enum class Positions { none, sinusoidal, learned, rotary };

struct Variant {
  const char* name;
  Positions positions = Positions::learned;
  bool attention = true;
  int heads = 4;
  int layers = 2;
  Weighting weighting = Weighting::softmax;
  Index window = 0;
  int relative_reach = 0;
};

struct Model {
  Variant variant;
  nn::Embedding words, features;
  nn::LearnedPositions learned;
  nn::Encoder encoder;
  nn::Linear head;

  Model(const Scope& scope, const datasets::Lexicon& lexicon, const Variant& chosen)
      : variant(chosen),
        words(scope / "words", lexicon.words.size(), width),
        features(scope / "features", lexicon.features.buckets, width),
        learned(scope / "positions", 512, width),
        encoder(scope / "encoder", {.width = width,
                                    .heads = variant.heads,
                                    .layers = variant.layers,
                                    .feed_forward = 2 * width,
                                    .relative_reach = variant.relative_reach,
                                    .window = variant.window,
                                    .weighting = variant.weighting,
                                    .rotary = variant.positions == Positions::rotary}),
        head(scope / "head", width, lexicon.labels.size()) {}

  Tensor operator()(const datasets::Batch& batch) const {  // [tokens, tags]
    Tensor x = words(batch.ids) + features(batch.features, batch.bags);
    if (variant.positions == Positions::learned) x = learned(x, batch.lengths);
    if (variant.positions == Positions::sinusoidal)
      x = nn::SinusoidalPositions{.scale = 0.1F}(x, batch.lengths);
    // A word that is a sequence by itself has nothing to attend to.
    const Lengths each_alone(std::vector<Index>(batch.tokens(), 1));
    return head(encoder(dropout(x, 0.2F), variant.attention ? batch.lengths : each_alone));
  }
};

double dev_accuracy(const Variant& variant, const datasets::Corpus& corpus, const datasets::Corpus& dev) {
  Parameters parameters({.seed = 1});
  const Model model(parameters.root(), corpus, variant);
  optim::Adam adam(parameters,
                   {.learning_rate = 3e-3F,
                    .groups = {{.scope = "words", .lazy = true}, {.scope = "features", .lazy = true}}});
  optim::train(adam, datasets::batches(corpus, {.word_dropout = 1}),
               [&](const datasets::Batch& batch) { return cross_entropy(model(batch), batch.labels); },
               {.epochs = 5,
                .schedule = {.decay = optim::Decay::linear, .warmup = 0.05},
                .progress = optim::Progress::quiet});
  datasets::Confusion confusion;
  for (const auto& batch : datasets::batches(dev)) confusion.add(batch.truth, argmax(model(batch)));
  return confusion.accuracy();
}

}  // namespace

int main() try {
  const auto read = [](const std::string& part) {
    return datasets::read_tagged(datasets::data_path("ud-ewt", "en_ewt-ud-" + part + ".conllu"));
  };
  const auto corpus =
      datasets::index(read("train"), {.features = {.prefixes = 4, .suffixes = 5, .shape = true}});
  const auto dev = datasets::index(read("dev"), corpus);

  fmt::print("| Model | Dev accuracy |\n|---|---|\n");
  for (const Variant& variant : std::initializer_list<Variant>{
           {.name = "Learned positions, 4 heads, 2 layers, softmax"},
           {.name = "No attention", .attention = false},
           {.name = "No positions", .positions = Positions::none},
           {.name = "Sinusoidal positions", .positions = Positions::sinusoidal},
           {.name = "Rotary positions", .positions = Positions::rotary},
           {.name = "1 head", .heads = 1},
           {.name = "1 layer", .layers = 1},
           {.name = "4 layers", .layers = 4},
           {.name = "ReLU", .weighting = Weighting::relu},
           {.name = "A window of 2", .window = 2},
           {.name = "A bias by distance, up to 8", .relative_reach = 8},
       }) {
    fmt::print("| {} | {:.1f} |\n", variant.name, 100 * dev_accuracy(variant, corpus, dev));
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
