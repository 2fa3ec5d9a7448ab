#include <cmath>
#include <heed/datasets/detail/tokenizers/normalisation.hpp>
#include <heed/tasks/detail/masked_lm/batches.hpp>
#include <heed/tasks/detail/masked_lm/model.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

namespace heed::tasks::detail {
namespace {

constexpr double held_out_share = 0.05;
constexpr double most_held_out_bytes = 200'000;
constexpr Index large_text_bytes = 20'000'000;
/// An epoch of more steps is also scored on the way.
constexpr Index most_steps_between_scores = 2000;

void check_pretraining_options(const TrainOptions& options, const MaskedLmOptions& masking) {
  const auto at_least = [](int least, std::string_view name, std::optional<int> value) {
    if (value && *value < least)
      throw Error("masked-lm: {} must be at least {}, not {}", name, least, *value);
  };
  at_least(1, "epochs", options.epochs);
  at_least(1, "batch_tokens", options.batch_tokens);
  at_least(1, "width", options.width);
  at_least(3, "max_length", options.max_length);
  if (!(masking.mask_rate > 0 && masking.mask_rate <= 1)) {
    throw Error("masked-lm: the mask rate must be in (0, 1], not {}", masking.mask_rate);
  }
  if (!options.backbone.empty() || !options.head.empty())
    throw Error("masked-lm: it is a BERT, and takes no backbone or head of a script's");
  if (options.class_weights) throw Error("masked-lm: there are no classes to weigh");
  if (options.from.empty() && options.frozen_layers) {
    throw Error("masked-lm: only the layers of a model to start from can be frozen");
  }
  if (!options.from.empty() && (options.subwords || masking.cased)) {
    throw Error("{}: its vocabulary stays as it is, so neither its size nor its case can be set",
                options.from);
  }
}

datasets::PretrainedTokenizer choose_pieces(const std::function<TextLines()>& read, Index bytes,
                                            const TrainOptions& options, bool cased, const Archive* stopped) {
  if (stopped != nullptr && (!options.subwords || !stopped->contains("origin"))) {
    auto pieces = datasets::PretrainedTokenizer::from_checkpoint(*stopped);
    if ((stopped->integer("config/lower_case") != 0) != cased) return pieces;
  }
  const int default_size =
      static_cast<int>(std::clamp(4 * std::sqrt(static_cast<double>(bytes)), 4000.0, 30'000.0));
  const int size = options.subwords.value_or(default_size);
  const auto next = lines_for_vocabulary(
      read, size, [](std::string_view line) { return datasets::detail::normal_form(line); });
  // BERT's way of stripping accents would take the vowels out of Hindi and the tones out of Thai.
  return datasets::PretrainedTokenizer::learn(
      next, size, {.lower_case = !cased, .strip_accents = false, .normalise = true});
}

/// A BERT without weights: that of the run to resume, or one scaled to the size of the text.
BertConfig new_bert(const datasets::PretrainedTokenizer& pieces, Index bytes, const TrainingRun& run) {
  const bool is_large = bytes >= large_text_bytes;
  const nn::BertOptions bert{
      .width = is_large ? 256 : 128, .heads = 4, .layers = is_large ? 4 : 2, .max_length = 128};
  return {with_asked_sizes(bert, run.stopped(), run.options(), pieces.size(), 4), pieces};
}

Hyperparameters pretraining_defaults(const nn::BertOptions& bert, Index pieces, bool is_new) {
  const Index epochs =
      is_new ? std::clamp<Index>(10'000'000 / pieces, 1, 40) : std::clamp<Index>(1'000'000 / pieces, 1, 3);
  const float rate_times_width = is_new ? 0.256F : 0.0384F;
  return {.epochs = static_cast<int>(epochs),
          // A small text gets small batches, so that it still has enough steps.
          .batch_tokens = static_cast<int>(std::clamp<Index>(pieces / 256, 256, 2048)),
          .learning_rate = rate_times_width / static_cast<float>(std::max<Index>(bert.width, 64)),
          .warmup = 0.06F,
          .beta2 = 0.98F,
          .epsilon = 1e-6F,
          .dropout = bert.dropout};
}

}  // namespace

std::shared_ptr<const MaskedModel> pretrain(const std::vector<std::string>& files,
                                            const std::vector<std::string>& dev, const TrainOptions& options,
                                            const MaskedLmOptions& masking) {
  check_pretraining_options(options, masking);
  const auto lines = [&] { return TextLines(files, masking.encoding); };
  const auto [bytes, fingerprint] = survey_of(files, masking.encoding);
  TrainingRun run(masked_lm_name, options, fingerprint);

  const bool is_new = options.from.empty();
  BertConfig bert =
      is_new ? new_bert(choose_pieces(lines, bytes, options, masking.cased, run.stopped()), bytes, run)
             : BertConfig::read(*run.parent());
  bert.window = static_cast<int>(bert.options.max_length);
  bert = run.resolve(bert);

  const std::string folder = spool_folder(options.out);
  const double share =
      dev.empty() ? std::min(held_out_share, most_held_out_bytes / static_cast<double>(bytes)) : 0;
  SpooledText text = spool_lines(lines(), bert, folder, share, run.began_in_0_2() ? options.seed : 1);
  if (!dev.empty()) text.held_out = spool_lines({dev, masking.encoding}, bert, folder).kept;

  TrainingPlan plan{
      .hyperparameters = run.resolve(pretraining_defaults(bert.options, text.kept.size(), is_new)),
      .description = describe_model({}, {}, masked_lm_name),
      .run_settings = {{"frozen_layers", Index{options.frozen_layers.value_or(-1)}}}};
  float mask_rate = masking.mask_rate;
  store(joined(plan.hyperparameters.fields(), {{"mask_rate", &mask_rate}}), plan.description);
  bert.options.dropout = plan.hyperparameters.dropout;
  plan.description.merge(bert.describe());

  MaskedModel model(plan.description, run.parameters_options(plan.hyperparameters));
  if (is_new) look_at_neighbours(model.bert);
  if (!is_new) model.load_weights(*run.parent());
  if (is_new || !run.parent()->contains("parameters/masked_lm")) guess_by_frequency(model.head, text.counts);
  run.release_parent_weights();
  if (options.frozen_layers) model.bert.freeze_lower(model.parameters, *options.frozen_layers);
  run.note(fmt::format("{} pieces to learn from and {} to score; a vocabulary of {}; {} parameters",
                       text.kept.size(), text.held_out.size(), bert.pieces.size(), model.parameters.count()));
  run.note_unused_rows(bert.pieces.size(), bert.options.vocabulary_size);
  run.note_unknown_pieces(bert.pieces.unknown_id() == no_label ? 0 : text.counts[bert.pieces.unknown_id()],
                          text.kept.size());

  const MaskedBatches batches(
      text.kept, bert.pieces,
      {.batch_tokens = plan.hyperparameters.batch_tokens, .rate = mask_rate, .seed = options.seed});
  const bool has_long_epochs = text.held_out.size() > 0 && batches.count(0) > most_steps_between_scores;
  plan.dev = {
      .items = text.held_out.size(),
      .examples = text.held_out.size(),
      .fingerprint = text.held_out.fingerprint(),
      .score =
          [&](const OnProgress& progress) { return model.evaluate(text.held_out, progress)["accuracy"]; },
      .steps_between_scores = has_long_epochs ? most_steps_between_scores : 0};
  const auto loss = [&](const MaskedBatch& batch) {
    return cross_entropy(model.logits(batch.ids, batch.lengths, batch.positions), batch.answers);
  };
  return run.train(model, batches, loss, plan, [&](const MaskedModel& saved, const OnProgress& progress) {
    return saved.evaluate(text.held_out, progress);
  });
}

}  // namespace heed::tasks::detail
