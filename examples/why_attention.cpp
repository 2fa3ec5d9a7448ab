// One part-of-speech tagger with four ways to look at a word's context, on UD English EWT.
// The words that had several tags in training are those that need it.
#include <chrono>
#include <heed/heed.hpp>
#include <set>
using namespace heed;

constexpr Index width = 96;

/// `[tokens, width] → [tokens, width]`
using Context = std::function<Tensor(const Tensor&, const Lengths&)>;

Context word_alone(const Scope& /*scope*/) {
  return [](const Tensor& x, const Lengths&) { return x; };
}

/// Two words to each side, and no further.
Context window(const Scope& scope) {
  const nn::Conv1d convolution(scope, width, width, {.kernel = 5});
  return [=](const Tensor& x, const Lengths& lengths) {
    return convolution(x, lengths, {.activation = Activation::gelu, .dropout = 0.2F, .residual = x});
  };
}

/// The whole sentence, but one word after another.
Context bilstm(const Scope& scope) {
  const nn::Lstm lstm(scope, width, width / 2, {.bidirectional = true});
  return [=](const Tensor& x, const Lengths& lengths) { return x + dropout(lstm(x, lengths), 0.2F); };
}

/// The whole sentence at once.
Context self_attention(const Scope& scope) {
  return nn::Encoder(
      scope, {.width = width, .layers = 2, .feed_forward = 2 * width, .dropout = 0.2F, .relative_reach = 8});
}

/// The ids of the words that have several tags.
std::set<Id> ambiguous_words(const datasets::Corpus& corpus) {
  std::map<Id, Id> first_tags;
  std::set<Id> words;
  for (const auto& batch : datasets::batches(corpus)) {
    for (Index i = 0; i < batch.ids.size(); ++i) {
      if (first_tags.emplace(batch.ids[i], batch.truth[i]).first->second != batch.truth[i])
        words.insert(batch.ids[i]);
    }
  }
  return words;
}

void compare(const char* name, Context (*make_context)(const Scope&), const datasets::Corpus& train,
             const datasets::Corpus& dev) {
  Parameters parameters({.seed = 1});
  const Scope root = parameters.root();
  const nn::Embedding words(root / "input" / "words", train.words.size(), width);
  const nn::Embedding features(root / "input" / "features", train.features.buckets, width);
  const nn::LayerNorm norm(root / "norm", width);
  const Context context = make_context(root / "context");
  const nn::Linear head(root / "head", width, train.labels.size());
  const auto logits = [&](const datasets::Batch& batch) {
    return head(
        context(dropout(norm(words(batch.ids) + features(batch.features, batch.bags)), 0.3F), batch.lengths));
  };

  const auto start = std::chrono::steady_clock::now();
  optim::Adam adam(parameters, {.learning_rate = 3e-3F, .groups = {{.scope = "input", .lazy = true}}});
  optim::train(adam, datasets::batches(train, {.word_dropout = 1}),
               [&](const datasets::Batch& batch) { return cross_entropy(logits(batch), batch.labels); },
               {.epochs = 5,
                .schedule = {.decay = optim::Decay::linear, .warmup = 0.05},
                .progress = optim::Progress::quiet});
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

  const std::set<Id> ambiguous = ambiguous_words(train);
  datasets::Confusion of_all, of_ambiguous;
  for (const auto& batch : datasets::batches(dev)) {
    const Ids tags = argmax(logits(batch));
    of_all.add(batch.truth, tags);
    for (Index i = 0; i < tags.size(); ++i) {
      if (ambiguous.contains(batch.ids[i])) of_ambiguous.add(batch.truth[i], tags[i]);
    }
  }
  fmt::print("{:<16}{:>14.4f}{:>17.4f}{:>9.1f}\n", name, of_all.accuracy(), of_ambiguous.accuracy(),
             seconds.count());
}

int main() try {
  const auto read = [](const std::string& part) {
    return datasets::read_tagged(datasets::data_path("ud-ewt", "en_ewt-ud-" + part + ".conllu"));
  };
  const auto train =
      datasets::index(read("train"), {.features = {.prefixes = 4, .suffixes = 5, .shape = true}});
  const auto dev = datasets::index(read("dev"), train);
  fmt::print("{:<16}{:>14}{:>17}{:>9}\n", "context", "dev accuracy", "ambiguous words", "seconds");
  compare("none", word_alone, train, dev);
  compare("window", window, train, dev);
  compare("BiLSTM", bilstm, train, dev);
  compare("self-attention", self_attention, train, dev);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
