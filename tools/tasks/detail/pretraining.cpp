#include <algorithm>
#include <cmath>
#include <filesystem>
#include <heed/tasks/detail/first_weights.hpp>
#include <heed/tasks/detail/masked_batches.hpp>
#include <heed/tasks/detail/masked_model.hpp>
#include <heed/tasks/detail/run.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/model_files.hpp>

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
  if (options.class_weights) throw Error("masked-lm: there are no classes to weigh");
  if (options.from.empty() && options.frozen_layers) {
    throw Error("masked-lm: only the layers of a model to start from can be frozen");
  }
  if (!options.from.empty() && (options.subwords || masking.cased)) {
    throw Error("{}: its vocabulary stays as it is, so neither its size nor its case can be set",
                options.from);
  }
}

Index bytes_of_text(const std::vector<std::string>& files, const std::string& encoding) {
  for (const std::string& file : files) {
    if (std::error_code ignored; file == "-" || std::filesystem::is_other(file, ignored)) {
      throw Error("{}: pre-training reads its text more than once, so it needs a file, not a pipe", file);
    }
  }
  TextLines lines(files, encoding);
  Index bytes = 0;
  for (std::string line; lines.next(line);) {
    if (line.find_first_not_of(" \t") != std::string::npos) bytes += std::ssize(line);
  }
  if (bytes == 0) throw Error("{}: there is no text to learn from", lines.name());
  return bytes;
}

/// The options, with those that are left empty as the run to resume had them.
TrainOptions with_settings_of(const Archive* stopped, TrainOptions options) {
  if (stopped == nullptr) return options;
  const auto fill = [&](const std::string& name, auto& option) {
    if (!option) naming_source(*stopped, [&] { read_setting(*stopped, "config/" + name, option.emplace()); });
  };
  fill("epochs", options.epochs);
  fill("batch_tokens", options.batch_tokens);
  fill("learning_rate", options.learning_rate);
  fill("dropout", options.dropout);
  if (!options.from.empty()) {
    if (stopped->contains("config/window")) fill("window", options.max_length);
    return options;
  }
  fill("width", options.width);
  fill("heads", options.heads);
  fill("layers", options.layers);
  fill("max_length", options.max_length);
  return options;
}

datasets::WordPiece choose_pieces(TextLines lines, Index bytes, const TrainOptions& options, bool cased,
                                  const Archive* stopped) {
  if (stopped != nullptr && !options.subwords) {
    auto pieces = datasets::WordPiece::from_checkpoint(*stopped);
    if (pieces.options().lower_case != cased) return pieces;
  }
  const int usual_pieces =
      static_cast<int>(std::clamp(4 * std::sqrt(static_cast<double>(bytes)), 4000.0, 30'000.0));
  // BERT's way of stripping accents would take the vowels out of Hindi and the tones out of Thai.
  return datasets::WordPiece::learn([&](std::string& line) { return lines.next(line); },
                                    options.subwords.value_or(usual_pieces),
                                    {.lower_case = !cased, .strip_accents = false});
}

/// A BERT without weights, scaled to the size of the text.
Pretrained new_bert(datasets::WordPiece pieces, Index bytes, const TrainOptions& options) {
  const bool is_large = bytes >= large_text_bytes;
  const Index width = options.width.value_or(is_large ? 256 : 128);
  const nn::BertOptions shape{.vocabulary_size = pieces.size(),
                              .width = width,
                              .heads = options.heads.value_or(4),
                              .layers = options.layers.value_or(is_large ? 4 : 2),
                              .feed_forward = 4 * width,
                              .max_length = options.max_length.value_or(128)};
  return {.source = "masked-lm", .options = shape, .pieces = std::move(pieces)};
}

/// The BERT to continue, or a new one.
Pretrained bert_to_train(TextLines lines, Index bytes, const TrainOptions& options, bool cased,
                         const Archive* stopped) {
  Pretrained start =
      options.from.empty()
          ? new_bert(choose_pieces(std::move(lines), bytes, options, cased, stopped), bytes, options)
          : read_pretrained(read_model(options.from));
  check_keeps_shape(start, options);
  if (options.max_length > start.options.max_length) {
    throw Error("{}: it has {} positions, too few for a max_length of {}", start.source,
                start.options.max_length, *options.max_length);
  }
  start.task = "masked-lm";
  start.labels.clear();
  start.options.dropout = options.dropout.value_or(start.options.dropout);
  return start;
}

struct SpooledText {
  PieceSpool train;
  PieceSpool dev;
  std::vector<Index> counts;  // of each piece in `train`
};

/// Holds out a `share` of the lines. The choice goes by their text, so a repeated line falls on one side.
SpooledText spool_training_text(const MaskedModel& model, TextLines lines, double share, std::uint64_t seed,
                                Index max_length, const std::string& folder) {
  SpooledText text{PieceSpool(folder), PieceSpool(folder),
                   std::vector<Index>(model.bert.options.vocabulary_size)};
  for (std::string line; lines.next(line);) {
    const std::vector<Id> ids = model.pieces.encode(line);
    const bool held_out = text.train.size() > 0 && Random(seed).fork(fnv1a(line)).uniform() < share;
    model.spool_text(ids, max_length, held_out ? text.dev : text.train);
    for (const Id id : ids) text.counts[id] += held_out ? 0 : 1;
  }
  if (text.train.size() == 0) {
    throw Error("{}: there is no text that the model's vocabulary can spell", lines.name());
  }
  return text;
}

/// Beside the model: the system's folder for temporary files may lie in memory.
std::string spool_folder(const std::string& out) {
  return out.empty() ? "" : std::filesystem::absolute(out).parent_path().string();
}

struct PretrainingRecipe {
  int epochs;
  int batch_tokens;
  float learning_rate;

  PretrainingRecipe(const TrainOptions& options, Index width, Index pieces) {
    const bool is_new = options.from.empty();
    const Index usual_epochs =
        is_new ? std::clamp<Index>(10'000'000 / pieces, 1, 40) : std::clamp<Index>(1'000'000 / pieces, 1, 3);
    epochs = options.epochs.value_or(static_cast<int>(usual_epochs));
    // A small text gets small batches, so that it still has enough steps.
    batch_tokens =
        options.batch_tokens.value_or(static_cast<int>(std::clamp<Index>(pieces / 256, 256, 2048)));
    const float rate_times_width = is_new ? 0.256F : 0.0384F;
    learning_rate =
        options.learning_rate.value_or(rate_times_width / static_cast<float>(std::max<Index>(width, 64)));
  }
};

}  // namespace

Archive pretrain(const std::vector<std::string>& files, const std::vector<std::string>& dev,
                 const TrainOptions& asked, const MaskedLmOptions& masking) {
  Run run("masked-lm", asked);
  const TrainOptions options = with_settings_of(run.stopped(), asked);
  check_pretraining_options(options, masking);

  const Index bytes = bytes_of_text(files, masking.encoding);
  Pretrained start = bert_to_train({files, masking.encoding}, bytes, options, masking.cased, run.stopped());
  if (!options.from.empty()) run.starts_from(start.weights);
  MaskedModel model(start, {.seed = options.seed});
  const Index max_length = options.max_length.value_or(start.options.max_length);
  const std::string folder = spool_folder(options.out);
  const double share =
      dev.empty() ? std::min(held_out_share, most_held_out_bytes / static_cast<double>(bytes)) : 0;
  SpooledText text =
      spool_training_text(model, {files, masking.encoding}, share, options.seed, max_length, folder);
  if (!dev.empty()) text.dev = model.spool_lines({dev, masking.encoding}, max_length, folder);

  if (!start.weights.contains("bert")) look_at_neighbours(model.bert);
  if (!start.weights.contains("masked_lm")) guess_by_frequency(model.head, text.counts);
  start.weights = {};  // the model has its own copy
  if (options.frozen_layers) model.bert.freeze_lower(model.parameters, *options.frozen_layers);
  run.note(fmt::format("{} pieces to learn from and {} to score; a vocabulary of {}; {} parameters",
                       text.train.size(), text.dev.size(), model.pieces.size(), model.parameters.count()));
  run.note_spare_rows(model.pieces.size(), start.options.vocabulary_size);
  run.note_unknown_pieces(text.counts[model.pieces.unknown_id()], text.train.size());
  if (const Index lost = text.counts[model.pieces.unknown_id()];
      options.from.empty() && 100 * lost > text.train.size()) {
    run.note(fmt::format(
        "{} words are lost as [UNK]: they have rare characters, or over 100 with no space among them", lost));
  }

  const PretrainingRecipe recipe(options, start.options.width, text.train.size());
  const MaskedBatches batches(
      text.train, model.pieces,
      {.batch_tokens = recipe.batch_tokens, .rate = masking.mask_rate, .seed = options.seed});
  optim::AdamW adam(model.parameters, {.learning_rate = recipe.learning_rate,
                                       .beta2 = 0.98F,
                                       .epsilon = 1e-6F,
                                       .weight_decay = 0.01F,
                                       .decay_vectors = false,
                                       .clip_norm = 1});
  optim::TrainOptions loop;
  loop.epochs = recipe.epochs;
  loop.schedule = {.decay = optim::Decay::linear, .warmup = 0.06};
  loop.model = describe(start);
  loop.model.merge(describe_model({},
                                  {{"epochs", to_setting(recipe.epochs)},
                                   {"window", max_length},
                                   {"batch_tokens", to_setting(recipe.batch_tokens)},
                                   {"learning_rate", to_setting(recipe.learning_rate)},
                                   {"mask_rate", to_setting(masking.mask_rate)}},
                                  start.task));
  loop.run_settings = {{"frozen_layers", to_setting(options.frozen_layers.value_or(-1))}};
  if (text.dev.size() > 0) {
    loop.dev_score = [&] { return model.evaluate(text.dev).accuracy; };
    loop.patience = options.patience.value_or(0);
    loop.evaluate_every = batches.count(0) > most_steps_between_scores ? most_steps_between_scores : 0;
  }

  const auto loss = [&](const MaskedBatch& batch) {
    return cross_entropy(model.logits(batch.ids, batch.lengths, batch.places), batch.answers);
  };
  return run.train(adam, batches, loss, std::move(loop), text.dev.fingerprint());
}

}  // namespace heed::tasks::detail
