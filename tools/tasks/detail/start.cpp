#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/datasets/word_vectors.hpp>
#include <heed/tasks/detail/bert_recipe.hpp>
#include <heed/tasks/detail/shape.hpp>
#include <heed/tasks/detail/start.hpp>
#include <heed/tasks/model_files.hpp>
#include <numeric>
#include <utility>

namespace heed::tasks::detail {
namespace {

using datasets::Vocabulary;

void apply_training_options(const TrainOptions& options, Recipe& recipe) {
  if (options.dropout) recipe.dropout = recipe.input_dropout = *options.dropout;
  recipe.class_weights = options.class_weights;
  recipe.epochs = options.epochs.value_or(recipe.epochs);
  recipe.patience = options.patience.value_or(recipe.patience);
  recipe.batch_tokens = options.batch_tokens.value_or(recipe.batch_tokens);
  recipe.learning_rate = options.learning_rate.value_or(recipe.learning_rate);
}

/// The old labels and then the new; but only the new if most of them are, since the job is then another one.
Vocabulary merged_labels(const Vocabulary& old, const Vocabulary& fresh) {
  const auto known =
      std::ranges::count_if(fresh.entries(), [&](const auto& label) { return old.contains(label); });
  if (2 * known < fresh.size()) return fresh;
  Vocabulary merged = old;
  for (const auto& label : fresh.entries()) merged.add(label);
  return merged;
}

void renumber(datasets::Corpus& corpus, const datasets::Lexicon& lexicon) {
  for (Id& target : corpus.targets) {
    if (target != no_label) target = lexicon.labels.id(corpus.labels[target]);
  }
  corpus.word_of_form.clear();
  for (const auto& form : corpus.forms.entries()) corpus.word_of_form.push_back(lexicon.words.id(form));
  corpus.known_labels = lexicon.labels.size();
  static_cast<datasets::Lexicon&>(corpus) = lexicon;
}

/// Gives each row of `target` the row of `source` that has the same name, or else row `fallback`, if any.
void copy_named_rows(const Tensor& source, const Vocabulary& source_names, Tensor target,
                     const std::vector<std::string>& names, Id fallback) {
  const Index rows = target.shape()[0];
  const Index width = target.size() / rows;
  float* values = target.mutable_data();
  for (Index row = 0; row < rows; ++row) {
    Id from = source_names.id(names[static_cast<std::size_t>(row)]);
    if (from == no_label || from >= source.shape()[0]) from = fallback;
    if (from != no_label) std::copy_n(source.data() + from * width, width, values + row * width);
  }
}

}  // namespace

Start::Start(std::string task, TrainOptions options)
    : task_(std::move(task)), options_(std::move(options)), run_(task_, options_) {
  if (!options_.from.empty()) {
    if (!options_.vectors.empty()) throw Error("word vectors cannot be added to a model that is fine-tuned");
    const Archive checkpoint = read_model(options_.from);
    base_ = read_blueprint(checkpoint);
    base_weights_ = checkpoint.group("parameters");
    run_.starts_from(base_weights_);
    if (base_->bert) check_keeps_shape(read_pretrained(checkpoint), options_);
  }
  if (options_.frozen_layers && !(base_ && base_->bert)) {
    throw Error("only the layers of a BERT can be frozen, and this run does not start from one");
  }
}

datasets::Tokenizer Start::tokenizer(const std::function<datasets::Tokenizer()>& learn) const {
  const datasets::Tokenizer chosen = base_ && !base_->bert ? base_->lexicon.tokenizer : learn();
  return options_.input == Input::pretokenized ? chosen.pretokenized() : chosen;
}

Blueprint Start::plan(datasets::Corpus& corpus) {
  Blueprint blueprint = base_ && base_->bert ? plan_on_bert(corpus, *base_->bert) : plan_own_network(corpus);
  apply_training_options(options_, blueprint.recipe);
  blueprint.task = task_;
  blueprint.lexicon.tokenizer = corpus.tokenizer;
  const bool same_task = base_ && base_->task == task_;
  blueprint.lexicon.labels = same_task ? merged_labels(base_->lexicon.labels, corpus.labels) : corpus.labels;
  renumber(corpus, blueprint.lexicon);
  return blueprint;
}

Blueprint Start::plan_on_bert(const datasets::Corpus& corpus, BertBlueprint bert) const {
  Blueprint blueprint;
  blueprint.recipe = bert_recipe(corpus, bert.options);
  std::optional<Index> window = options_.max_length;
  if (const Archive* stopped = run_.stopped(); stopped != nullptr && holds_bert(*stopped)) {
    naming_source(*stopped, [&] { read_bert_recipe(*stopped, blueprint.recipe); });
    if (!window) window = std::min(stopped->integer("config/window"), bert.options.max_length);
  }
  if (window) blueprint.recipe.max_length = pieces_per_window(*window, bert.options);
  blueprint.learned_words = blueprint.lexicon.words.size();
  bert.options.dropout = options_.dropout.value_or(blueprint.recipe.dropout);
  bert.frozen_layers = options_.frozen_layers;
  bert.knows_words = corpus.tagged;
  blueprint.bert = std::move(bert);
  return blueprint;
}

Blueprint Start::plan_own_network(const datasets::Corpus& corpus) {
  Recipe recipe = corpus.tagged ? tagger_recipe(corpus) : classifier_recipe(corpus);
  if (base_) recipe.learning_rate *= recipe.fine_tuning_rate_factor;
  if (const Archive* stopped = run_.stopped(); stopped != nullptr && !holds_bert(*stopped)) {
    recipe = naming_source(*stopped, [&] { return read_recipe(*stopped); });
  }
  Architecture& architecture = recipe;
  if (base_) {
    architecture = base_->recipe;
    architecture.segment_features.buckets = architecture.features.buckets;  // a classifier has not set them
  }
  const Architecture before = architecture;
  apply_shape_options(options_, recipe);
  recipe.attention = options_.attention.value_or(recipe.attention);
  if (base_ && architecture != before) {
    throw Error(
        "{}: fine-tuning keeps the model's width ({}), heads ({}), layers ({}), maximum length ({}), "
        "positions and attention",
        options_.from, before.width, before.heads, before.layers, before.max_length);
  }
  check_recipe(recipe);

  Blueprint blueprint;
  blueprint.recipe = recipe;
  blueprint.fine_labels = corpus.fine_labels.entries();
  blueprint.lexicon.features = recipe.features;
  choose_words(corpus, blueprint);
  return blueprint;
}

void Start::choose_words(const datasets::Corpus& corpus, Blueprint& blueprint) {
  Vocabulary& words = blueprint.lexicon.words;
  for (Id id = 1; base_ && id < base_->learned_words; ++id) words.add(base_->lexicon.words[id]);
  for (Id id = 1; id < std::min(corpus.words.size(), blueprint.recipe.max_words); ++id) {
    if (corpus.words.count(id) >= blueprint.recipe.min_count) words.add(corpus.words[id]);
  }
  blueprint.learned_words = words.size();

  if (base_) {
    for (const auto& word : base_->lexicon.words.entries()) words.add(word);
    blueprint.vector_width = base_->vector_width;
  } else if (!options_.vectors.empty()) {
    add_vector_words(corpus, blueprint);
  }
}

void Start::add_vector_words(const datasets::Corpus& corpus, Blueprint& blueprint) {
  const datasets::Tokenizer lower = datasets::Tokenizer().lower_cased();
  Vocabulary wanted = corpus.forms;
  for (const auto& form : corpus.forms.entries()) wanted.add(lower.form(form));
  const auto keep = [&](std::string_view word, Index row) {
    return row < blueprint.recipe.extra_vectors || wanted.contains(corpus.tokenizer.form(word));
  };
  const datasets::WordVectors file = datasets::read_word_vectors(options_.vectors, {.keep = keep});

  Vocabulary known;  // as the model spells them
  std::vector<Index> rows;
  for (std::size_t row = 0; row < file.words.size(); ++row) {
    known.add(corpus.tokenizer.form(file.words[row]));
    if (known.size() > std::ssize(rows)) rows.push_back(static_cast<Index>(row));
  }
  const auto find = [&](const std::string& word) {
    return known.contains(word) ? known.id(word) : known.id(lower.form(word));
  };

  // Rare words of the corpus teach the model to read a word by its vector alone.
  Vocabulary& words = blueprint.lexicon.words;
  Index covered = 0;
  for (Id id = 1; id < corpus.words.size(); ++id) {
    if (find(corpus.words[id]) == no_label) continue;
    ++covered;
    words.add(corpus.words[id]);
  }
  if (covered == 0) throw Error("{}: none of the training words has a vector here", options_.vectors);
  for (const auto& word : known.entries()) words.add(word);

  const Index width = blueprint.vector_width = file.values.shape()[1];
  vectors_ = Tensor::zeros({words.size(), width});
  float* table = vectors_.mutable_data();
  for (Id id = 1; id < words.size(); ++id) {
    const Id found = find(words[id]);
    if (found == no_label) continue;
    const float* vector = file.values.data() + rows[static_cast<std::size_t>(found)] * width;
    const double squares = std::inner_product(vector, vector + width, vector, 0.0);
    const double scale =
        squares > 0 ? blueprint.recipe.vector_scale * std::sqrt(static_cast<double>(width) / squares) : 0;
    for (Index i = 0; i < width; ++i) table[id * width + i] = static_cast<float>(vector[i] * scale);
  }
  Archive read;  // unscaled, since the scaling may round differently in another build
  read.set("vectors", file.values);
  run_.starts_from(read);
  run_.note(fmt::format("{}: kept {} vectors of width {}, which cover {} of the {} training words",
                        options_.vectors, known.size(), width, covered, corpus.words.size() - 1));
}

void Start::fill(Parameters& parameters, const Blueprint& blueprint) {
  if (blueprint.vector_width > 0) parameters.freeze("vectors");
  if (vectors_.defined()) parameters.at("vectors/weight").value().assign(vectors_);
  if (!base_) return;

  const Archive weights = std::exchange(base_weights_, {});  // too large to keep through the run
  const Vocabulary base_fine_labels(base_->fine_labels);
  for (const Parameter& parameter : parameters.all()) {
    const bool is_head = parameter.is_under("head");
    const bool is_optional =
        parameter.is_under("fine_head") || parameter.is_under("segmenter") || parameter.is_under("pooler");
    if ((is_head && base_->task != task_) || (is_optional && !weights.contains(parameter.path()))) continue;

    const Tensor& old = weights.tensor(parameter.path());
    Tensor value = parameter.value();
    const bool has_words = parameter.is_under("words") || parameter.is_under("vectors");
    const bool gains_rows = (has_words || is_head || parameter.is_under("fine_head")) && old.rank() > 0;
    if (old.size() == 0 ||
        old.shape() != (gains_rows ? value.shape().with(0, old.shape()[0]) : value.shape())) {
      throw Error("{}: {} has the shape {}, which does not fit its settings", options_.from, parameter.path(),
                  old.shape().str());
    }
    if (has_words) {
      // A new word starts as the unknown word, which is what the model took it for until now.
      copy_named_rows(old, base_->lexicon.words, value, blueprint.lexicon.words, 0);
    } else if (is_head) {
      copy_named_rows(old, base_->lexicon.labels, value, blueprint.lexicon.labels, no_label);
    } else if (parameter.is_under("fine_head")) {
      copy_named_rows(old, base_fine_labels, value, blueprint.fine_labels, no_label);
    } else {
      value.assign(old);
    }
  }
}

}  // namespace heed::tasks::detail
