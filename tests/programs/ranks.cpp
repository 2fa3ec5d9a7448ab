// The ranks of the jobs in optim/ranks_test.cpp: `ranks SCENE FOLDER`. Starting MPI takes longer than these
// runs do, so one scene holds many. Each rank writes what it saw to FOLDER/RANK.h5.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <heed/heed.hpp>

using namespace heed;

namespace {

constexpr Index width = 8;
constexpr Index steps = 20;

/// Mostly short, so that shares are uneven and often empty. Some have no words, and some words no tag.
std::vector<datasets::TaggedSentence> draw_sentences(std::uint64_t seed) {
  Random random(seed);
  std::vector<datasets::TaggedSentence> sentences(200);
  for (datasets::TaggedSentence& sentence : sentences) {
    for (Index left = random.below(5) == 0 ? 14 : random.below(6); left > 0; --left) {
      const Index word = random.below(40);
      sentence.tokens.push_back(fmt::format("w{}", word));
      sentence.tags.push_back(word < 6 ? "_" : fmt::format("T{}", word % 3));
    }
  }
  return sentences;
}

/// The first batches of a corpus, as one epoch.
struct FirstBatches {
  datasets::detail::Batches all;
  Index batches;

  Index count(Index /*epoch*/) const { return batches; }
  datasets::Batch batch(Index epoch, Index i, int rank, int ranks) const {
    return all.batch(epoch, i, rank, ranks);
  }
  std::uint64_t fingerprint() const { return all.fingerprint(); }
};

/// A tagger with class weights, adversarial noise, a lazy and an exact table, a frozen layer, clipping and an
/// average. It takes 20 steps, with a score after each.
struct Run {
  datasets::Corpus corpus;
  Parameters parameters{{.seed = 1}};
  nn::Embedding words{parameters.root() / "words", corpus.words.size(), width, init::normal(0.5F)};
  nn::Embedding features{parameters.root() / "features", corpus.features.buckets, width};
  nn::Linear fixed{parameters.root() / "fixed", width, width};
  nn::Encoder encoder{parameters.root() / "encoder", {.width = width, .heads = 2, .layers = 1, .dropout = 0}};
  nn::Linear head{parameters.root() / "head", width, 3};
  optim::AdamW adam{parameters,
                    {.learning_rate = 0.02F,
                     .weight_decay = 0.1F,
                     .clip_norm = 1,
                     .average_decay = 0.9F,
                     .groups = {{.scope = "words", .lazy = true}}}};
  optim::Optimizers optimizers{adam};
  optim::TrainOptions options{.evaluate_every = 1, .progress = optim::Progress::quiet};
  Index batches = steps;
  float noise = 0;
  /// Sees each training loss, and may replace it.
  std::function<Tensor(const Tensor& loss, const datasets::Batch& batch)> on_loss;

  std::vector<double> own_scores;  // before they are agreed on, so they show this rank's weights
  Index shares = 0;

  explicit Run(std::uint64_t seed = 1)
      : corpus(datasets::index(draw_sentences(seed), {.features = {.buckets = 64, .suffixes = 2}})) {
    parameters.freeze("fixed");
  }

  Tensor embed(const datasets::Batch& batch) const {
    return dropout(words(batch.ids) + features(batch.features, batch.bags), noise);
  }

  Tensor loss(const Tensor& embedded, const datasets::Batch& batch) const {
    return cross_entropy(head(encoder(fixed(embedded), batch.lengths)), batch.labels,
                         {.class_weights = Tensor({3}, {1, 5, 0.2F})});
  }

  Index step() const { return std::ssize(own_scores) + 1; }

  Archive train() {
    const datasets::Batch dev = datasets::batches(corpus, {.tokens = 40, .seed = 9}).batch(0, 0);
    options.dev_score = [&] { return own_scores.emplace_back(-loss(embed(dev), dev).item()); };
    const auto noisy_loss = [&](const datasets::Batch& batch) {
      ++shares;
      const auto of = [&](const Tensor& embedded) { return loss(embedded, batch); };
      const Tensor mean = of(optim::adversarial(parameters, embed(batch), batch.lengths, 0.1F, of));
      return on_loss ? on_loss(mean, batch) : mean;
    };
    options.on_step = [](const optim::Step& /*step*/) { optim::log_metric("rank", this_rank()); };
    const FirstBatches data{datasets::batches(corpus, {.tokens = 16, .word_dropout = 1}), batches};
    const optim::History history = optim::train(optimizers, data, noisy_loss, options);

    Archive seen;
    seen.set("loss", history.loss);
    seen.set("own_scores", own_scores);
    seen.set("rank", history.metrics.at("rank"));
    seen.set("shares", shares);
    seen.merge(weights_of(parameters), "weights");
    return seen;
  }
};

Archive learn(const std::string& folder) {
  Archive seen;
  Run plain;
  plain.options.out = folder + "/model.h5";
  plain.options.progress = optim::Progress::lines;
  seen.merge(plain.train(), "plain");

  Run accumulating;
  accumulating.batches = 2 * steps;
  accumulating.options.accumulate = 2;
  seen.merge(accumulating.train(), "accumulating");

  // The second term is a mean over sentences, the empty ones too. Through it the lazy table gets a dense
  // gradient, but only on a rank that has a long sentence.
  Run two_terms;
  two_terms.on_loss = [&](const Tensor& of_words, const datasets::Batch& batch) {
    const Tensor pooled = pool(two_terms.embed(batch), batch.lengths);
    Tensor of_sentences = squared_error(pooled, Tensor::full(pooled.shape(), 1));
    for (Index i = 0; i < batch.lengths.size(); ++i) {
      if (batch.lengths[i] == 14) of_sentences = of_sentences + (0 * sum(two_terms.words.weight));
    }
    const Tensor first = optim::across_ranks(of_words);
    return first + (0.5F * optim::across_ranks(of_sentences));
  };
  seen.merge(two_terms.train(), "two_terms");

  // A penalty counts in shards without labels, and in every third step no shard has any.
  Run penalised;
  penalised.on_loss = [&](const Tensor& of_words, const datasets::Batch& /*batch*/) {
    const Tensor penalty = sum(pow(penalised.head.weight, 2));
    return (penalised.step() % 3 == 0 ? with_loss_weight(0 * of_words, 0) : of_words) + penalty;
  };
  seen.merge(penalised.train(), "penalised");

  // Adagrad as a rule of the script's own, beside a built-in optimiser.
  Run two_rules;
  const auto adagrad = [](const optim::Update& update) {
    Tensor& squares = update.state("squares");
    squares = squares + pow(update.gradient, 2);
    return update.gradient / sqrt(squares + 1e-4F);
  };
  optim::Optimizer own(two_rules.parameters, "adagrad", adagrad,
                       {.learning_rate = 0.05F, .scopes = {"words", "encoder"}});
  optim::Sgd sgd(two_rules.parameters, {.learning_rate = 0.1F, .scopes = {"features", "head"}});
  two_rules.optimizers = {own, sgd};
  seen.merge(two_rules.train(), "two_rules");

  // Two gradients that do not fit one bucket together, and one that is larger than a bucket.
  Run large;
  large.batches = 2;
  std::vector<nn::Linear> layers;
  for (const Index outputs : {70'000, 70'001, 140'000}) {
    layers.emplace_back(large.parameters.root() / std::to_string(outputs), width, outputs);
  }
  large.on_loss = [&](Tensor total, const datasets::Batch& batch) {
    const Tensor x = large.embed(batch);
    const Ids last(std::vector<Id>(batch.tokens(), 69'999));
    total = optim::across_ranks(total);
    for (const nn::Linear& layer : layers) total = total + optim::across_ranks(cross_entropy(layer(x), last));
    return total;
  };
  seen.set("large/loss", large.train().reals("loss"));

  Run drawing;
  drawing.on_loss = [&](const Tensor& loss, const datasets::Batch& /*batch*/) {
    seen.set(fmt::format("draws/{}", drawing.step()), double{training_noise().value_or(Random(0)).uniform()});
    return loss;
  };
  drawing.batches = 5;
  drawing.train();
  fmt::print("done\n");
  return seen;
}

/// From step 8 on, calls `fault` in the last rank's first share.
void plant(Run& run, const std::function<Tensor(const Tensor& loss)>& fault) {
  run.on_loss = [&run, fault](const Tensor& loss, const datasets::Batch& /*batch*/) {
    return this_rank() == rank_count() - 1 && run.step() >= 8 ? fault(loss) : loss;
  };
}

/// Runs that fail, one after another in the same processes.
Archive fail(const std::string& folder) {
  Archive seen;
  const auto attempt = [&](const char* name, const std::function<void(Run&)>& spoil, std::uint64_t seed = 1) {
    Run run(seed);
    spoil(run);
    try {
      seen.merge(run.train(), name);
    } catch (const optim::Interrupted& stop) {
      seen.set(name, fmt::format("signal {}", stop.signal()));
    } catch (const std::exception& error) {
      seen.set(name, error.what());
    }
  };
  attempt("throw", [](Run& run) { plant(run, [](const Tensor&) -> Tensor { throw Error("a bad share"); }); });
  attempt("nan", [](Run& run) { plant(run, [](const Tensor& loss) { return sqrt(-1 - loss); }); });
  attempt("unwritable", [&](Run& run) { run.options.out = folder + "/absent/model.h5"; });
  attempt("other_data", [](Run& /*run*/) {}, 1 + this_rank());

  // Rank 0 alone has the files, as on machines that share no disk.
  const auto with_dropout = [&](Run& run, const char* name) {
    run.noise = 0.2F;
    run.options.out = folder + (this_rank() == 0 ? "/" : "/absent/") + name;
    run.options.resume = true;
  };
  attempt("signal", [&](Run& run) {
    with_dropout(run, "resumed.h5");
    plant(run, [](const Tensor& loss) { return std::raise(SIGTERM), loss; });
  });
  attempt("resumed", [&](Run& run) { with_dropout(run, "resumed.h5"); });
  attempt("unbroken", [&](Run& run) { with_dropout(run, "unbroken.h5"); });
  return seen;
}

/// A run that saves every 5 steps. Unless the scene is "resume", it loses a rank.
Archive save_and_resume(const std::string& scene, const std::string& folder) {
  Run run;
  run.options.out = folder + "/model.h5";
  run.options.checkpoint_every = 5;
  run.options.resume = true;
  plant(run, [&](const Tensor& loss) {
    if (scene == "kill") std::raise(SIGKILL);
    if (scene == "terminate") {  // the launcher is told to stop during a step that outlasts its grace
      kill(getppid(), SIGTERM);
      for (int tenths = 0; tenths < 600; ++tenths) usleep(100'000);
    }
    if (scene == "exit") std::exit(0);
    return loss;
  });
  return run.train();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw Error("usage: ranks learn|fail|kill|terminate|exit|resume FOLDER");
  const std::string scene = argv[1];
  const std::string folder = argv[2];
  Archive seen = scene == "learn"  ? learn(folder)
                 : scene == "fail" ? fail(folder)
                                   : save_and_resume(scene, folder);
  seen.set("threads", Index{threads()});
  write_archive(fmt::format("{}/{}.h5", folder, this_rank()), seen);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
