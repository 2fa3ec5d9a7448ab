#include <cmath>
#include <heed/datasets/detail/tokenizers/private_text.hpp>
#include <heed/datasets/word_vectors.hpp>
#include <heed/tasks/detail/privacy/rare_words.hpp>
#include <heed/tasks/detail/training/start.hpp>
#include <numeric>

namespace heed::tasks::detail {
namespace {

/// The words of the corpus that a model may hold as text. Throws if hardly any text is left to learn from.
datasets::Vocabulary storable_words(const datasets::Corpus& corpus, const ExampleCounts& counts) {
  if (!rules_of(corpus.tokenizer).masks_private_data) return corpus.forms;
  std::vector<FirstTexts> texts(corpus.forms.size());
  const Index real = static_cast<Index>(counts.real()) * (corpus.tagged || corpus.segments.empty() ? 1 : 2);
  for (Index i = 0; i < real; ++i) {
    const auto text = std::span(corpus.tokens).subspan(corpus.lengths.start(i), corpus.lengths[i]);
    const std::uint64_t hash = fnv1a({reinterpret_cast<const char*>(text.data()), text.size_bytes()});
    for (const Id form : text) note_text(texts[form], hash);
  }
  datasets::Vocabulary allowed;
  Index hidden = 0;
  for (Id form = 0; form < corpus.forms.size(); ++form) {
    const bool is_private = datasets::detail::is_private(corpus.forms[form]);
    if (is_private || corpus.forms[form].find_first_not_of('0') == std::string::npos)
      hidden += corpus.forms.count(form);
    if (!is_private && texts[form].back() != 0) allowed.add(corpus.forms[form]);
  }
  if (4 * hidden > 3 * corpus.lengths.total()) {
    throw Error(
        "nearly all of the training text is addresses or long numbers, which a model does not learn; if "
        "the job is about them, give --keep-private-data");
  }
  return allowed;
}

/// Reads the run's file of word vectors, and adds to `words` those that have one. → `[words, vector width]`
/// Throws if no word of the corpus has one.
Tensor add_word_vectors(datasets::Vocabulary& words, const datasets::Corpus& corpus,
                        const datasets::Vocabulary& storable, const ScratchConfig& config, TrainingRun& run) {
  const std::string& path = run.options().vectors;
  const datasets::Tokenizer lower = datasets::Tokenizer().lower_cased();
  datasets::Vocabulary wanted = storable;
  for (const auto& form : storable.entries()) wanted.add(lower.form(form));
  const auto keep = [&](std::string_view word, Index row) {
    return row < config.extra_vectors || wanted.contains(corpus.tokenizer.form(word));
  };
  const datasets::WordVectors file = datasets::read_word_vectors(
      path, {.encoding = run.options().from_files.vectors_encoding, .keep = keep});

  datasets::Vocabulary known;  // as the model spells them
  std::vector<Index> rows;
  for (std::size_t row = 0; row < file.words.size(); ++row) {
    known.add(corpus.tokenizer.form(file.words[row]));
    if (known.size() > std::ssize(rows)) rows.push_back(static_cast<Index>(row));
  }
  const auto find = [&](const std::string& word) {
    return known.contains(word) ? known.id(word) : known.id(lower.form(word));
  };

  // Rare words of the corpus have no learned row, so they train the model to rely on a word's vector.
  Index covered = 0;
  for (Id id = 1; id < corpus.words.size(); ++id) {
    if (find(corpus.words[id]) == no_label) continue;
    ++covered;
    if (storable.contains(corpus.words[id])) words.add(corpus.words[id]);
  }
  if (covered == 0) throw Error("{}: none of the training words has a vector here", path);
  for (const auto& word : known.entries()) words.add(word);

  const Index width = file.values.shape()[1];
  Tensor vectors = Tensor::zeros({words.size(), width});
  float* table = vectors.mutable_data();
  for (Id id = 1; id < words.size(); ++id) {
    const Id found = find(words[id]);
    if (found == no_label) continue;
    const float* vector = file.values.data() + rows[static_cast<std::size_t>(found)] * width;
    const double squares = std::inner_product(vector, vector + width, vector, 0.0);
    const double scale =
        squares > 0 ? config.vector_scale * std::sqrt(static_cast<double>(width) / squares) : 0;
    for (Index i = 0; i < width; ++i) table[id * width + i] = static_cast<float>(vector[i] * scale);
  }
  Archive read;  // unscaled, since the scaling may round differently in another build
  read.set("vectors", file.values);
  run.starts_from(read);
  run.note(fmt::format("{}: kept {} vectors of width {}, which cover {} of the {} training words", path,
                       known.size(), width, covered, corpus.words.size() - 1));
  return vectors;
}

/// Builds the vocabulary: first the words with a learned row, then those that have only a word vector.
void choose_words(BackboneSetup& setup, ScratchConfig& config, const ScratchConfig& of_parent,
                  const ExampleCounts& counts, TrainingRun& run) {
  datasets::Corpus& corpus = setup.corpus;
  const auto old =
      run.parent() != nullptr ? run.parent()->texts("vocabulary/words") : std::vector<std::string>();
  datasets::Vocabulary words(datasets::Vocabulary::Unknown::yes);
  for (Id id = 1; id < of_parent.learned_words; ++id) words.add(old[id]);
  const datasets::Vocabulary allowed = storable_words(corpus, counts);
  for (Id id = 1; id < std::min(corpus.words.size(), config.max_words); ++id) {
    if (allowed.contains(corpus.words[id]) && corpus.words.count(id) >= config.min_count)
      words.add(corpus.words[id]);
  }
  config.learned_words = words.size();

  for (const auto& word : old) words.add(word);
  config.vector_width = of_parent.vector_width;
  if (!run.options().vectors.empty()) {
    setup.word_vectors = add_word_vectors(words, corpus, allowed, config, run);
    config.vector_width = static_cast<int>(setup.word_vectors.shape()[1]);
  }
  corpus.words = std::move(words);
  corpus.word_of_form.clear();
  for (const auto& form : corpus.forms.entries()) corpus.word_of_form.push_back(corpus.words.id(form));
}

datasets::Corpus index_words(const TrainingRun& run, const TrainingExamples& examples) {
  const auto rules = [&](int least) {
    // The words of a model that is fine-tuned depend on its rules.
    if (const Archive* parent = run.parent()) return word_rules_in(*parent);
    return examples.sentences != nullptr ? datasets::Tokenizer::learn(examples.sentences->sample(), least)
                                         : datasets::Tokenizer::learn(examples.texts, least).lower_cased();
  };
  const datasets::IndexOptions options{.tokenizer = word_rules(run, rules)};
  return examples.sentences != nullptr ? datasets::index(*examples.sentences, options)
                                       : datasets::index(examples.texts, options);
}

}  // namespace

BackboneSetup start_from_scratch(TrainingRun& run, const TrainingExamples& examples, const Recipe& recipe) {
  const Archive* parent = run.parent();
  if (parent != nullptr && !has_backbone(*parent)) refuse_task(*parent, "model with a backbone");
  if (run.options().frozen_layers)
    throw Error("only the layers of a BERT can be frozen, and this run does not start from one");
  const ScratchConfig of_parent = parent != nullptr
                                      ? naming_source(*parent, [&] { return ScratchConfig::read(*parent); })
                                      : ScratchConfig();

  BackboneSetup setup{with_targets(index_words(run, examples), examples)};
  auto [config, learning, update_epochs, update_slowdown] =
      recipe.from_scratch({setup.corpus, run, examples.counts});
  config.hints = examples.hints;
  if (parent != nullptr) {
    static_cast<ScratchArchitecture&>(config) = of_parent;
    config.segment_features.buckets = config.features.buckets;  // a model of whole texts has not set them
    learning.learning_rate *= config.fine_tuning_rate_factor;
  }
  if (run.is_small_update()) {
    learning.make_gentle();
    learning.epochs = update_epochs;
    learning.learning_rate /= update_slowdown;
    config.input_dropout = 0;
  }
  setup.hyperparameters = run.resolve(learning);
  config = run.resolve(config);

  choose_words(setup, config, of_parent, examples.counts, run);
  setup.corpus.features = config.features;
  const std::vector<std::string> rules = setup.corpus.tokenizer.rules();
  setup.description =
      describe_model({{"tokenizer", rules}, {"words", setup.corpus.words}}, {{"tokenizer", rules.front()}});
  store(config.fields(), setup.description);
  for (const char* table : {"words", "features"})
    setup.groups.push_back({.scope = table,
                            .learning_rate_factor = config.table_rate_factor,
                            .weight_decay = 0.0F,
                            .lazy = true});
  return setup;
}

}  // namespace heed::tasks::detail
