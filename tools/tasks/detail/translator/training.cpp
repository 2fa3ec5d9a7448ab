#include <cmath>
#include <heed/datasets/bleu.hpp>
#include <heed/datasets/detail/tokenizers/normalisation.hpp>
#include <heed/datasets/plan.hpp>
#include <heed/tasks/detail/privacy/rare_words.hpp>
#include <heed/tasks/detail/tokenizers/word_tokenizer.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <heed/tasks/detail/translator/model.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::Subwords;
using datasets::TextPair;

struct PiecePair {
  Pieces source;
  Pieces target;

  Index tokens() const { return std::ssize(source) + std::ssize(target) + 2; }  // with the two end tokens
};

std::uint64_t fingerprint_of_pairs(std::span<const datasets::TextPair> pairs) {
  std::uint64_t hash = fnv1a("");
  for (const auto& [source, target] : pairs)
    hash = fnv1a("\n", fnv1a(target, fnv1a("\t", fnv1a(source, hash))));
  return hash;
}

Subwords subwords_in(const Archive& checkpoint) {
  return naming_source(checkpoint, [&] { return Subwords::from_checkpoint(checkpoint); });
}

Subwords choose_subwords(std::span<const TextPair> examples, const TrainOptions& options,
                         const Archive* stopped) {
  if (stopped != nullptr && (!options.subwords || !stopped->contains("origin"))) return subwords_in(*stopped);
  std::vector<std::string> sources;
  sources.reserve(examples.size());
  std::vector<std::string_view> texts;
  RareWords rare;
  for (const auto& [source, target] : examples) {
    texts.insert(texts.end(), {sources.emplace_back(datasets::detail::normal_form(source)), target});
    rare.count(fmt::format("{} {}", sources.back(), target));
  }
  const Index size = options.subwords ? *options.subwords : subwords_for(texts);
  std::vector<std::string> cut(texts.size());
  std::ranges::transform(texts, cut.begin(), [&](std::string_view text) { return rare.cut(text, size); });
  return Subwords::learn(std::vector<std::string_view>(cut.begin(), cut.end()), size);
}

std::vector<PiecePair> encode_pairs(std::span<const TextPair> examples, const Subwords& subwords,
                                    bool normalises, const char* kind) {
  std::vector<PiecePair> pairs(examples.size());
  parallel_for(std::ssize(pairs), 64, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i)
      pairs[i] = {encode_side(subwords, examples[i].source, normalises),
                  encode_side(subwords, examples[i].target, false)};
  });
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].source.empty() || pairs[i].target.empty())
      throw Error("{} pair {} has an empty {}", kind, i + 1, pairs[i].source.empty() ? "source" : "target");
  }
  return pairs;
}

/// Cutting a pair would teach the model to drop or invent the rest. Returns how many went.
std::size_t drop_long_pairs(std::vector<PiecePair>& pairs, int max_length) {
  return std::erase_if(pairs, [&](const PiecePair& pair) {
    return std::max(std::ssize(pair.source), std::ssize(pair.target)) >= max_length;
  });
}

/// Records the lengths that the search needs. A fine-tuned model keeps the longest source of its old corpus.
void measure_lengths(std::span<const PiecePair> pairs, const TranslatorConfig* base,
                     TranslatorConfig& config) {
  config.longest_source = base != nullptr ? base->longest_source : 1;
  std::size_t sources = 0;
  std::size_t targets = 0;
  for (const auto& [source, target] : pairs) {
    config.longest_source = std::max(config.longest_source, static_cast<int>(source.size()));
    sources += source.size();
    targets += target.size();
  }
  config.length_ratio = static_cast<float>(targets) / static_cast<float>(sources);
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

/// A source for the training loop.
struct PairBatches {
  std::vector<PiecePair> pairs;
  datasets::detail::PlanOptions options;
  std::uint64_t fingerprint_of_text = 0;
  datasets::detail::BatchPlan plan{tokens_of_pairs(pairs), options};

  Index count(Index epoch) const { return plan.count(epoch); }
  std::uint64_t fingerprint() const { return fingerprint_of_text; }

  PairBatch batch(Index epoch, Index i, int rank = 0, int ranks = 1) const {
    PairBatch batch;
    for (const Index pair : plan.examples(epoch, i, rank, ranks))
      batch.add(pairs[pair].source, pairs[pair].target);
    return batch;
  }
};

/// BLEU counts runs of up to four words. Where targets have fewer, as names and texts without spaces do, it
/// scores long wrong output above right output.
bool suits_bleu(std::span<const TextPair> dev) {
  std::vector<std::string> targets;
  for (const TextPair& pair : dev) targets.push_back(pair.target);
  return datasets::bleu(targets, targets).expected_words >= 4 * std::ssize(dev);
}

/// e^−loss: about the probability that the model gives to a right subword. 0 without batches.
double typical_probability(const TranslatorNetwork& network, const PairBatches& batches,
                           const OnProgress& progress) {
  double total = 0;
  double subwords = 0;
  for (Index i = 0; i < batches.count(0); ++i) {
    const PairBatch batch = batches.batch(0, i);
    const auto weight = static_cast<double>(batch.outputs.size());
    total += weight * network.loss(batch).item();
    subwords += weight;
    progress(0);
  }
  return subwords > 0 ? std::exp(-total / subwords) : 0;
}

/// Steps between dev scores: an epoch's (0), unless those are too few to be worth one, or take too long.
Index steps_between_scores(Index steps_per_epoch, Index epochs) {
  constexpr Index most = 2'000;
  if (steps_per_epoch > most) return steps_per_epoch / ((steps_per_epoch / most) + 1) + 1;
  return epochs > 20 && steps_per_epoch < 200 ? steps_per_epoch * epochs / 20 + 1 : 0;
}

std::shared_ptr<const TranslatorModel> fit_translator(TrainingRun& run, std::span<const TextPair> examples,
                                                      std::span<const TextPair> dev) {
  const TrainOptions& options = run.options();
  const bool fine_tunes = run.parent() != nullptr;
  const TranslatorConfig old_config = fine_tunes ? TranslatorConfig::read(*run.parent()) : TranslatorConfig();
  const TranslatorConfig* base = fine_tunes ? &old_config : nullptr;
  const Subwords subwords =
      fine_tunes ? subwords_in(*run.parent()) : choose_subwords(examples, options, run.stopped());

  const Archive* earlier = fine_tunes ? run.parent() : run.stopped();
  const bool normalises = earlier == nullptr || normalises_sources(*earlier);
  std::vector<PiecePair> pairs = encode_pairs(examples, subwords, normalises, "training");
  std::vector<PiecePair> dev_pairs = encode_pairs(dev, subwords, normalises, "dev");
  const Index tokens = tokens_of_pairs(pairs).total();
  if (fine_tunes) run.note_unknown_pieces(unknown_subwords(pairs), tokens);
  TranslatorConfig config = run.resolve(TranslatorConfig::defaults(tokens, options, base));
  const int max_length = config.shape.max_length;
  drop_long_pairs(dev_pairs, max_length);  // from the loss alone
  if (const std::size_t dropped = drop_long_pairs(pairs, max_length); dropped > 0) {
    const std::string cause =
        fmt::format("a side of more than {} subwords; a greater maximum length would help", max_length - 1);
    if (pairs.empty()) throw Error("every training pair has {}", cause);
    run.note(fmt::format("left out {} of {} training pairs for {}", dropped, examples.size(), cause));
  }
  measure_lengths(pairs, base, config);

  TrainingPlan plan{.hyperparameters = config.learning,
                    .description = describe_model(
                        subwords.lists(), {{"tokenizer", normalises ? subword_rules : plain_subword_rules}},
                        translator_name)};
  store(config.fields(), plan.description);
  TranslatorModel model(plan.description, run.parameters_options(plan.hyperparameters));
  if (fine_tunes) model.load_weights(*run.parent());
  run.release_parent_weights();
  const Index budget = config.learning.batch_tokens;
  const PairBatches batches{
      std::move(pairs), {.tokens = budget, .seed = options.seed}, fingerprint_of_pairs(examples)};
  const PairBatches dev_batches{std::move(dev_pairs), {.tokens = budget, .shuffle = false}};

  const bool by_bleu = dev.empty() || suits_bleu(dev);
  if (!by_bleu) run.note("the dev targets have too few words for BLEU, so the dev score is 100 * exp(-loss)");
  const auto score = [&](const OnProgress& progress) {
    const double probability = typical_probability(model.network, dev_batches, progress);
    if (!by_bleu || std::isnan(probability)) return 100 * probability;
    return model.evaluate(dev, {.beam = 1}, progress)["bleu"] + (1e-9 * probability);  // which breaks ties
  };
  plan.dev = {.items = std::ssize(dev),
              .examples = std::ssize(dev),
              .fingerprint = fingerprint_of_pairs(dev),
              .score = score,
              .steps_between_scores = steps_between_scores(batches.count(0), config.learning.epochs)};
  const auto loss = [&](const PairBatch& batch) { return model.network.loss(batch); };
  return run.train(model, batches, loss, plan, [&](const TranslatorModel& saved, const OnProgress& progress) {
    return saved.evaluate(dev, {}, progress);
  });
}

}  // namespace

std::shared_ptr<const TranslatorModel> train_translator(std::span<const TextPair> examples,
                                                        std::span<const TextPair> dev,
                                                        const TrainOptions& options) {
  refuse_foreign_options(options);
  if (examples.empty()) throw Error("the training data has no pairs");
  TrainingRun run(translator_name, options, fingerprint_of_pairs(examples));
  return with_dev_set(run, examples, dev, fit_translator);
}

}  // namespace heed::tasks::detail
