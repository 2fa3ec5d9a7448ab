#include <cmath>
#include <heed/tasks/detail/language_model/model.hpp>
#include <heed/tasks/detail/plain_text/text_lines.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

namespace heed::tasks::detail {
namespace {

void check_language_model_options(const TrainOptions& options) {
  const auto refuse = [](bool is_wrong, std::string_view why) {
    if (is_wrong) throw Error("language-model: {}", why);
  };
  refuse(options.epochs.value_or(1) < 1 || options.batch_tokens.value_or(1) < 1,
         "epochs and batch_tokens must be at least 1");
  refuse(!options.backbone.empty() || !options.head.empty(), "it takes no backbone or head of a script's");
  refuse(options.class_weights || !options.teacher.empty(),
         "it has no classes to weigh, and takes no teacher");
  refuse(options.from.empty() && options.frozen_layers,
         "only the layers of a model to start from can be frozen");
  refuse(!options.from.empty() && options.subwords, "a model to start from keeps its vocabulary");
}

datasets::PretrainedTokenizer byte_pairs_for(const std::function<TextLines()>& read, Index bytes,
                                             const TrainingRun& run) {
  const std::optional<int> asked = run.options().subwords;
  if (run.stopped() != nullptr && !asked)
    return datasets::PretrainedTokenizer::from_checkpoint(*run.stopped());
  const int size =
      asked.value_or(static_cast<int>(std::clamp(std::sqrt(static_cast<double>(bytes)), 300.0, 16'000.0)));
  return datasets::PretrainedTokenizer::learn_byte_pairs(
      lines_for_vocabulary(read, size, [](std::string_view line) { return std::string(line); }), size);
}

/// A Llama without weights: that of the run to resume, or one scaled to the size of the text.
BertConfig new_decoder(const datasets::PretrainedTokenizer& pieces, Index bytes, const TrainingRun& run) {
  const bool is_large = bytes >= 10'000'000;
  nn::BertOptions llama = nn::detail::family_named("llama", language_model_name).defaults;
  llama.width = is_large ? 256 : 128;
  llama.heads = llama.layers = 4;
  llama.max_length = is_large ? 256 : 128;
  llama.tied = true;
  llama.end_ids = {0};
  llama = with_asked_sizes(llama, run.stopped(), run.options(), pieces.size(), 2);
  return {llama, pieces, static_cast<int>(llama.max_length)};
}

Hyperparameters language_model_defaults(const nn::BertOptions& network, Index tokens, bool is_new) {
  const Index epochs =
      is_new ? std::clamp<Index>(3'000'000 / tokens, 1, 30) : std::clamp<Index>(200'000 / tokens, 1, 3);
  const float rate_times_width = is_new ? 0.512F : 0.0768F;
  return {.epochs = static_cast<int>(epochs),
          // A small text gets small batches, so that it still has enough steps.
          .batch_tokens = static_cast<int>(std::clamp<Index>(tokens / 256, 256, is_new ? 2048 : 1024)),
          .learning_rate = rate_times_width / static_cast<float>(std::max<Index>(network.width, 64)),
          .weight_decay = is_new ? 0.1F : 0.01F,
          .dropout = !is_new      ? network.dropout
                     : epochs > 2 ? 0.1F
                                  : 0};
}

/// A published model learns from shorter passages than it is scored on, so that a batch has several.
struct PassageLength {
  int length;

  Fields fields() { return {{"passage_length", &length}}; }
  void apply(const TrainOptions& options) { length = options.max_length.value_or(length); }
};

}  // namespace

std::shared_ptr<const CausalModel> train_language_model(const std::vector<std::string>& files,
                                                        const std::vector<std::string>& dev,
                                                        const TrainOptions& options,
                                                        const std::string& encoding) {
  check_language_model_options(options);
  const auto [bytes, fingerprint] = survey_of(files, encoding);
  TrainingRun run(language_model_name, options, fingerprint);
  const bool is_new = options.from.empty();
  const auto lines = [&] { return TextLines(files, encoding); };
  BertConfig decoder = run.resolve(is_new ? new_decoder(byte_pairs_for(lines, bytes, run), bytes, run)
                                          : decoder_in(*run.parent()));

  decoder.window = scoring_window(decoder.options);
  PassageLength passage = run.resolve(PassageLength{std::min(decoder.window, 256)});
  const std::string folder = spool_folder(options.out);
  // A twentieth is held out, up to about 50 KB.
  const Index held_out_every = dev.empty() ? std::max<Index>(20, bytes / 50'000) : 0;
  Passages text = spool_passages(files, encoding, decoder, {passage.length, held_out_every, folder});
  if (!dev.empty()) text.held_out = spool_passages(dev, encoding, decoder, {decoder.window, 0, folder}).kept;

  TrainingPlan plan{
      .hyperparameters = run.resolve(language_model_defaults(decoder.options, text.kept.size(), is_new)),
      .description = Archive(language_model_name),  // errors name it
      .run_settings = {{"frozen_layers", Index{options.frozen_layers.value_or(-1)}}}};
  plan.description.merge(describe_model({}, {}, language_model_name));
  store(joined(plan.hyperparameters.fields(), passage.fields()), plan.description);
  decoder.options.dropout = plan.hyperparameters.dropout;
  plan.description.merge(decoder.describe());

  CausalModel model(plan.description, run.parameters_options(plan.hyperparameters));
  if (!is_new) model.load_weights(*run.parent());
  run.release_parent_weights();
  if (options.frozen_layers) model.network.body.freeze_lower(model.parameters, *options.frozen_layers);
  run.note(fmt::format("{} tokens to learn from and {} to score; a vocabulary of {}; {} parameters",
                       text.kept.size() - text.kept.sequences(),
                       text.held_out.size() - text.held_out.sequences(), decoder.pieces.size(),
                       model.parameters.count()));

  if (text.held_out.size() == 0)
    run.warn(
        "the text is too short to hold a part out, so nothing shows whether the model overfits; give --dev");

  const PassageBatches batches(text.kept,
                               {.batch_tokens = plan.hyperparameters.batch_tokens, .seed = options.seed});
  const auto score = [&](const OnProgress& progress) {
    const Report report = model.evaluate(text.held_out, progress);
    optim::log_metric("perplexity", report["perplexity"]);
    return -report["loss"];
  };
  constexpr Index most_steps_unscored = 2000;
  plan.dev = {.items = text.held_out.size(),
              .examples = text.held_out.size(),
              .fingerprint = text.held_out.fingerprint(),
              .score = score,
              .steps_between_scores = batches.count(0) > most_steps_unscored ? most_steps_unscored : 0};
  const auto loss = [&](const PassageBatch& batch) {
    return cross_entropy(model.network(batch.ids, batch.lengths), batch.next);
  };
  return run.train(model, batches, loss, plan, [&](const CausalModel& saved, const OnProgress& progress) {
    return saved.evaluate(text.held_out, progress);
  });
}

}  // namespace heed::tasks::detail
