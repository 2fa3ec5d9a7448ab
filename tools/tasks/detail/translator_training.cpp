#include <algorithm>
#include <cmath>
#include <heed/datasets/plan.hpp>
#include <heed/tasks/detail/run.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/detail/translator_model.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::Subwords;
using datasets::TextPair;

struct PiecePair {
  Pieces source;
  Pieces target;

  Index tokens() const { return std::ssize(source) + std::ssize(target) + 2; }  // with the marks
};

Subwords subwords_in(const Archive& checkpoint) {
  return naming_source(checkpoint, [&] { return Subwords::from_checkpoint(checkpoint); });
}

Subwords choose_subwords(std::span<const TextPair> examples, const TrainOptions& options,
                         const Archive* stopped) {
  if (stopped != nullptr && !options.subwords) return subwords_in(*stopped);
  std::vector<std::string_view> texts;
  for (const auto& [source, target] : examples) texts.insert(texts.end(), {source, target});
  return Subwords::learn(texts, options.subwords ? *options.subwords : subwords_for(texts));
}

std::vector<PiecePair> encode_pairs(std::span<const TextPair> examples, const Subwords& subwords,
                                    const char* kind) {
  std::vector<PiecePair> pairs;
  pairs.reserve(examples.size());
  for (const auto& [source, target] : examples) {
    pairs.push_back({subwords.encode(source), subwords.encode(target)});
    if (pairs.back().source.empty() || pairs.back().target.empty()) {
      throw Error("{} pair {} has an empty {}", kind, pairs.size(),
                  pairs.back().source.empty() ? "source" : "target");
    }
  }
  return pairs;
}

/// Cutting a pair would teach the model to drop or invent the rest. Returns how many went.
std::size_t drop_long_pairs(std::vector<PiecePair>& pairs, int max_length) {
  return std::erase_if(pairs, [&](const PiecePair& pair) {
    return std::max(std::ssize(pair.source), std::ssize(pair.target)) >= max_length;
  });
}

/// Notes what the search needs to know of the corpus. A model that is fine-tuned still knows its old one.
void measure_lengths(std::span<const PiecePair> pairs, const TranslatorRecipe* base,
                     TranslatorRecipe& recipe) {
  std::size_t sources = 0;
  std::size_t targets = 0;
  for (const auto& [source, target] : pairs) {
    recipe.longest_source = std::max(recipe.longest_source, static_cast<int>(source.size()));
    sources += source.size();
    targets += target.size();
  }
  recipe.length_ratio = static_cast<float>(targets) / static_cast<float>(sources);
  if (base != nullptr) recipe.longest_source = std::max(recipe.longest_source, base->longest_source);
}

Lengths tokens_of_pairs(std::span<const PiecePair> pairs) {
  std::vector<Index> lengths;
  lengths.reserve(pairs.size());
  for (const PiecePair& pair : pairs) lengths.push_back(pair.tokens());
  return lengths;
}

Index unknown_subwords(std::span<const PiecePair> pairs) {
  Index count = 0;
  for (const auto& [source, target] : pairs) {
    count += std::ranges::count(source, Subwords::unknown) + std::ranges::count(target, Subwords::unknown);
  }
  return count;
}

std::uint64_t fingerprint_of_pairs(std::span<const TextPair> pairs) {
  std::uint64_t hash = fnv1a("");
  for (const auto& [source, target] : pairs)
    hash = fnv1a("\n", fnv1a(target, fnv1a("\t", fnv1a(source, hash))));
  return hash;
}

/// The source for the training loop.
class PairBatches {
 public:
  PairBatches(std::vector<PiecePair> pairs, const datasets::PlanOptions& options, std::uint64_t fingerprint)
      : pairs_(std::move(pairs)),
        lengths_(tokens_of_pairs(pairs_)),
        options_(options),
        fingerprint_(fingerprint) {}

  Index count(Index epoch) const { return std::ssize(plan(epoch)); }
  std::uint64_t fingerprint() const { return fingerprint_; }

  PairBatch batch(Index epoch, Index i, int rank = 0, int ranks = 1) const {
    PairBatch batch;
    for (const Index example : datasets::rank_share(plan(epoch)[i], lengths_, rank, ranks)) {
      batch.add(pairs_[example].source, pairs_[example].target);
    }
    return batch;
  }

 private:
  const std::vector<std::vector<Index>>& plan(Index epoch) const {
    if (std::exchange(planned_epoch_, epoch) != epoch)
      plan_ = datasets::plan_batches(lengths_, options_, epoch);
    return plan_;
  }

  std::vector<PiecePair> pairs_;
  Lengths lengths_;
  datasets::PlanOptions options_;
  std::uint64_t fingerprint_;
  mutable Index planned_epoch_ = -1;
  mutable std::vector<std::vector<Index>> plan_;
};

/// BLEU counts runs of up to four words. Where targets have fewer, as names and texts without spaces do, it
/// rewards a model that babbles above one that is right.
bool suits_bleu(std::span<const TextPair> dev) {
  std::vector<std::string> targets;
  for (const TextPair& pair : dev) targets.push_back(pair.target);
  return datasets::bleu(targets, targets).expected_words >= 4 * std::ssize(dev);
}

/// e^−loss: about the probability that the model gives to a right subword. 0 without batches.
double typical_probability(const TranslatorNetwork& network, const PairBatches& batches) {
  double total = 0;
  double subwords = 0;
  for (Index i = 0; i < batches.count(0); ++i) {
    const PairBatch batch = batches.batch(0, i);
    const auto weight = static_cast<double>(batch.outputs.size());
    total += weight * network.loss(batch).item();
    subwords += weight;
  }
  return subwords > 0 ? std::exp(-total / subwords) : 0;
}

/// Steps between dev scores: an epoch's (0), unless those are too few to be worth one, or take too long.
Index steps_between_scores(Index steps_per_epoch, Index epochs) {
  constexpr Index most = 2'000;
  if (steps_per_epoch > most) return steps_per_epoch / ((steps_per_epoch / most) + 1) + 1;
  return epochs > 20 && steps_per_epoch < 200 ? steps_per_epoch * epochs / 20 + 1 : 0;
}

}  // namespace

Archive train_translator(std::span<const TextPair> examples, std::span<const TextPair> dev,
                         const TrainOptions& options) {
  refuse_foreign_options(options);
  if (examples.empty()) throw Error("the training data has no pairs");
  Run run("translator", options);

  const bool fine_tunes = !options.from.empty();
  const Archive start = fine_tunes ? read_archive(options.from) : Archive();
  const TranslatorRecipe old_recipe = fine_tunes ? read_translator_recipe(start) : TranslatorRecipe();
  const TranslatorRecipe* base = fine_tunes ? &old_recipe : nullptr;
  if (fine_tunes) run.starts_from(start.group("parameters"));
  const Subwords subwords =
      fine_tunes ? subwords_in(start) : choose_subwords(examples, options, run.stopped());

  std::vector<PiecePair> pairs = encode_pairs(examples, subwords, "training");
  std::vector<PiecePair> dev_pairs = encode_pairs(dev, subwords, "dev");
  const Index tokens = tokens_of_pairs(pairs).total();
  run.note_unknown_pieces(unknown_subwords(pairs), tokens);
  TranslatorRecipe recipe = translator_recipe(tokens, options, base, run.stopped());
  drop_long_pairs(dev_pairs, recipe.max_length);  // from the loss alone
  if (const std::size_t dropped = drop_long_pairs(pairs, recipe.max_length); dropped > 0) {
    const std::string cause = fmt::format(
        "a side of more than {} subwords; a greater maximum length would help", recipe.max_length - 1);
    if (pairs.empty()) throw Error("every training pair has {}", cause);
    run.note(fmt::format("left out {} of {} training pairs for {}", dropped, examples.size(), cause));
  }
  measure_lengths(pairs, base, recipe);

  TranslatorModel model(recipe, subwords, {.seed = options.seed});
  if (fine_tunes) load(start, model.parameters);
  const PairBatches batches(std::move(pairs), {.tokens = recipe.batch_tokens, .seed = options.seed},
                            fingerprint_of_pairs(examples));
  const PairBatches dev_batches(std::move(dev_pairs), {.tokens = recipe.batch_tokens, .shuffle = false},
                                fingerprint_of_pairs(dev));

  optim::TrainOptions loop;
  loop.epochs = recipe.epochs;
  loop.schedule = {.decay = optim::Decay::linear, .warmup = recipe.warmup};
  loop.evaluate_every = steps_between_scores(batches.count(0), recipe.epochs);
  if (!dev.empty()) {
    const bool by_bleu = suits_bleu(dev);
    if (!by_bleu)
      run.note("the dev targets have too few words for BLEU, so the dev score is 100 * exp(-loss)");
    loop.dev_score = [&, by_bleu] {
      const double probability = typical_probability(model.network, dev_batches);
      if (!by_bleu || std::isnan(probability)) return 100 * probability;
      return model.evaluate(dev, {.beam = 1}).bleu.score + (1e-9 * probability);  // which breaks ties
    };
    loop.patience = recipe.patience;
  }
  loop.model = describe(recipe, subwords);
  optim::AdamW adam(model.parameters, adam_options_in(recipe));
  const auto loss = [&](const PairBatch& batch) { return model.network.loss(batch); };
  return run.train(adam, batches, loss, std::move(loop), dev_batches.fingerprint());
}

}  // namespace heed::tasks::detail
