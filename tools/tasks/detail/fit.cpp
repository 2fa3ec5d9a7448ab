#include <algorithm>
#include <heed/tasks/detail/fit.hpp>

namespace heed::tasks::detail {
namespace {

/// Weights that give every label of the corpus the same total.
Tensor balancing_weights(const datasets::Corpus& corpus) {
  std::vector<float> weights(static_cast<std::size_t>(corpus.labels.size()));
  std::vector<Index> counts(weights.size());
  for (const Id target : corpus.targets) {
    if (target != no_label) ++counts[static_cast<std::size_t>(target)];
  }
  const float mean = static_cast<float>(corpus.targets.size()) / static_cast<float>(counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    weights[i] = counts[i] > 0 ? mean / static_cast<float>(counts[i]) : 1;
  }
  return {{corpus.labels.size()}, weights};
}

/// The source for the training loop: each batch of the corpus, with one to segment beside it.
class Lessons {
 public:
  Lessons(const Course& course, const Recipe& recipe, std::uint64_t seed)
      : recipe_(recipe),
        batches_(course.corpus, batch_options(recipe.batch_tokens, seed, recipe.word_dropout)),
        scoring_{.class_weights = recipe.class_weights ? balancing_weights(course.corpus) : Tensor(),
                 .smoothing = recipe.smoothing} {
    if (course.segmentation != nullptr) {
      segmentation_.emplace(*course.segmentation, batch_options((recipe.batch_tokens + 1) / 2, seed + 1, 0));
    }
  }

  Index count(Index epoch) const { return batches_.count(epoch); }
  std::uint64_t fingerprint() const { return batches_.fingerprint(); }

  Lesson batch(Index epoch, Index i, int rank, int ranks) const {
    Lesson lesson{.batch = batches_.batch(epoch, i, rank, ranks),
                  .scoring = scoring_,
                  .adversarial = noise_size(epoch, i)};
    if (segmentation_) {
      lesson.segmentation = segmentation_->batch(epoch, i % segmentation_->count(epoch), rank, ranks);
    }
    return lesson;
  }

 private:
  datasets::BatchOptions batch_options(int tokens, std::uint64_t seed, float word_dropout) const {
    return {.tokens = tokens,
            .epochs = recipe_.epochs,
            .seed = seed,
            .max_length = recipe_.max_length,
            .word_dropout = word_dropout};
  }

  /// Noise at full size from the first step would drown what little the embeddings hold.
  float noise_size(Index epoch, Index i) const {
    const float done =
        (static_cast<float>(epoch) + (static_cast<float>(i) / static_cast<float>(count(epoch)))) /
        static_cast<float>(recipe_.epochs);
    const float grown =
        (done - recipe_.adversarial_from) / (recipe_.adversarial_full - recipe_.adversarial_from);
    return recipe_.adversarial * std::clamp(grown, 0.0F, 1.0F);
  }

  const Recipe& recipe_;
  datasets::Batches batches_;
  CrossEntropyOptions scoring_;
  std::optional<datasets::Batches> segmentation_;
};

void note_misfits(const BertBlueprint& bert, const datasets::Corpus& corpus, const Run& run) {
  const auto is_unknown = [&](Id form) { return corpus.word_of_form[form] == bert.pieces.unknown_id(); };
  run.note_spare_rows(bert.pieces.size(), bert.options.vocabulary_size);
  run.note_unknown_pieces(std::ranges::count_if(corpus.tokens, is_unknown), corpus.lengths.total());
}

optim::AdamOptions adam_options(const Blueprint& blueprint) {
  const Recipe& recipe = blueprint.recipe;
  const auto table = [&](const char* scope) {
    return optim::Group{
        .scope = scope, .learning_rate_factor = recipe.table_rate_factor, .weight_decay = 0.0F, .lazy = true};
  };
  optim::AdamOptions options = adam_options_in(recipe);
  if (!blueprint.bert) options.groups = {table("words"), table("features")};
  return options;
}

}  // namespace

void check_example_lengths(const datasets::Corpus& corpus, const Blueprint& blueprint) {
  constexpr Index most_states = Index{1} << 27;  // tokens × width × layers
  const Recipe& recipe = blueprint.recipe;
  const Index width = blueprint.bert ? blueprint.bert->options.width : recipe.width;
  const int layers = blueprint.bert ? blueprint.bert->options.layers : recipe.layers;
  const auto most =
      std::max<Index>({most_states / width / std::max(layers, 1), recipe.max_length, recipe.batch_tokens});
  for (Index example = 0; example < corpus.lengths.size(); ++example) {
    if (corpus.lengths[example] <= most) continue;
    std::string opening;  // its number would not help: the held-out examples are gone
    for (Index i = 0; i < std::min<Index>(most, 8); ++i) {
      opening += corpus.forms[corpus.tokens[corpus.lengths.start(example) + i]] + ' ';
    }
    throw Error(
        "the training example '{:.80}...' has {} {}, too many to hold in memory: the limit for a model of "
        "this size is {}; split or shorten it",
        opening, corpus.lengths[example], blueprint.bert ? "pieces" : "tokens", most);
  }
}

Archive fit(Parameters& parameters, const Blueprint& blueprint, const Course& course, const Run& run) {
  const Recipe& recipe = blueprint.recipe;
  if (blueprint.bert) note_misfits(*blueprint.bert, course.corpus, run);
  optim::TrainOptions loop;
  loop.epochs = recipe.epochs;
  loop.schedule = {.decay = optim::Decay::linear, .warmup = recipe.warmup};
  loop.dev_score = course.dev_score;
  loop.patience = course.dev_score ? recipe.patience : 0;
  loop.model = describe(blueprint);
  loop.amend = course.amend;

  optim::AdamW adam(parameters, adam_options(blueprint));
  const auto loss = [&](const Lesson& lesson) { return course.network.loss(parameters, lesson); };
  return run.train(adam, Lessons(course, recipe, parameters.seed()), loss, std::move(loop),
                   course.dev_fingerprint);
}

}  // namespace heed::tasks::detail
