// Low-rank adaptation (Hu et al., 2021): MiniLM, or the encoder that you name, stays frozen, and a small
// adapter learns how alike two sentences are, on the STS benchmark. example-lora.h5 holds the adapter alone.
#include <heed/heed.hpp>
using namespace heed;

constexpr Index rank = 8;

/// Adds `up·down` to each layer's matrix of queries, keys and values.
struct Adapter {
  std::vector<Tensor> downs, ups;

  Adapter(const Scope& scope, const nn::BertOptions& bert) {
    for (int i = 0; i < bert.layers; ++i) {
      downs.push_back((scope / i).parameter("down", {rank, bert.width}, init::normal(0.05F)));
      ups.push_back((scope / i).parameter("up", {3 * bert.width, rank}, init::constant(0)));
    }
  }

  /// A module holds only handles, so a copy is cheap.
  nn::Bert applied_to(nn::Bert bert) const {
    for (std::size_t i = 0; i < ups.size(); ++i) {
      Tensor& weight = bert.encoder.layers[i].attention.qkv.weight;
      weight = weight + matmul(ups[i], downs[i]);
    }
    return bert;
  }
};

using Pairs = std::vector<std::vector<std::string>>;  // two sentences, and a score from 0 to 5

struct Comparison {
  Tensor cosines, scores;  // [pairs], with 1 for the same meaning
};

Comparison compare(const nn::Bert& bert, const datasets::PretrainedTokenizer& tokenizer,
                   std::span<const Pairs::value_type> pairs) {
  const auto embeddings = [&](int column) {
    std::vector<Id> ids;
    std::vector<Index> lengths;
    for (const auto& pair : pairs) {
      const Ids pieces = tokenizer.with_marks(tokenizer.encode(pair[column])).ids;
      ids.insert(ids.end(), pieces.begin(), pieces.end());
      lengths.push_back(pieces.size());
    }
    return normalize(pool(bert(ids, Lengths(lengths)), Lengths(lengths)));
  };
  std::vector<float> scores;
  for (const auto& pair : pairs) scores.push_back(std::stof(pair[2]) / 5);
  return {sum(embeddings(0) * embeddings(1), 1), Tensor({std::ssize(scores)}, scores)};
}

float pearson(const Comparison& of) {
  return sum(normalize(of.cosines - mean(of.cosines)) * normalize(of.scores - mean(of.scores))).item();
}

int main(int argc, char** argv) try {
  const auto read = [](const char* file) -> Pairs {
    return datasets::read_columns(datasets::data_path("stsb", file), {"1", "2", "3"}).examples;
  };
  Pairs train = read("stsb-en-train.csv");
  const Pairs dev = read("stsb-en-dev.csv");
  const std::string folder =
      datasets::model_path(argc > 1 ? argv[1] : "sentence-transformers/all-MiniLM-L6-v2");
  const Archive published = nn::read_bert(folder);
  const auto tokenizer = datasets::PretrainedTokenizer::read(folder);

  Parameters parameters({.initialize = false});
  const nn::Bert bert(parameters.root() / "bert", nn::bert_options(published));
  const Adapter adapter(parameters.root() / "adapter", bert.options);
  load(published, parameters, {.only = {"bert"}});  // what it leaves out gets its initial values
  parameters.freeze("bert");
  fmt::print("as published: dev Pearson {:.4f}\n", pearson(compare(bert, tokenizer, dev)));

  optim::Adam adam(parameters, {.learning_rate = 2e-3F});
  Random(1).shuffle(train);
  for (std::size_t first = 0; first < train.size(); first += 16) {
    Tape tape(parameters);
    const auto batch = std::span(train).subspan(first, std::min<std::size_t>(16, train.size() - first));
    const auto [cosines, scores] = compare(adapter.applied_to(bert), tokenizer, batch);
    tape.backward(squared_error(cosines, scores));
    adam.step();
  }
  save("example-lora.h5", parameters, {}, {{"rank", rank}}, {.only = {"adapter"}});

  // Another program needs only the published folder and that file.
  Parameters small({.initialize = false});
  const Adapter loaded(small.root() / "adapter", bert.options);
  load("example-lora.h5", small);
  fmt::print("example-lora.h5 has {} of {} parameters: dev Pearson {:.4f}\n", small.count(),
             parameters.count(), pearson(compare(loaded.applied_to(bert), tokenizer, dev)));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
