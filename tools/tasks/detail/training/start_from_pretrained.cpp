#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/folders/sentence_folder.hpp>
#include <heed/tasks/detail/tokenizers/word_pieces.hpp>
#include <heed/tasks/detail/training/corpus.hpp>
#include <heed/tasks/detail/training/start.hpp>

namespace heed::tasks::detail {
namespace {

/// Whether a piece opens with a Chinese or Japanese character, which WordPiece would take for a word.
bool is_unspaced(std::string_view piece) {
  return piece >= "\u3040" && piece < "\uA000";
}

double words_in(const datasets::Corpus& corpus, const datasets::PretrainedTokenizer& pieces) {
  double words = 1;
  for (Id form = 0; form < corpus.forms.size(); ++form) {
    if (pieces.text_of(corpus.word_of_form[form]).starts_with(' ') || is_unspaced(corpus.forms[form]))
      words += static_cast<double>(corpus.forms.count(form));
  }
  return words;
}

}  // namespace

BackboneSetup start_from_pretrained(TrainingRun& run, const TrainingExamples& examples,
                                    const Recipe& recipe) {
  const Archive& parent = *run.parent();
  BertConfig bert = BertConfig::read(parent);
  if (!run.updates()) bert.window = static_cast<int>(bert.options.max_length);
  bert = run.resolve(bert);

  std::optional<datasets::Tokenizer> rules;  // if the examples come as words
  if (examples.sentences != nullptr) {
    rules = word_rules(run, [&](int least) {
      const bool has_rules = run.updates() && parent.contains("vocabulary/tokenizer");
      return has_rules ? word_rules_in(parent)
                       : datasets::Tokenizer::learn(examples.sentences->sample(), least);
    });
  }
  // A decoder has seen all of a word only at its last piece. An update reads the piece that its head knows.
  std::string word_piece = rules && bert.family().block.causal ? "last" : "";
  if (run.updates()) word_piece = restored<PretrainedConfig>(parent).word_piece;
  const WordPieces tokenizer(bert.pieces, rules, word_piece);
  BackboneSetup setup{with_targets(
      rules ? index_tokens(*examples.sentences, tokenizer) : index_tokens(examples.texts, tokenizer),
      examples)};
  const datasets::Corpus& corpus = setup.corpus;

  const PretrainedFacts facts{words_in(corpus, bert.pieces), bert.options.layers, is_sentence_encoder(parent),
                              rules && rules_of(*rules).needs_segmenter};
  SupervisedHyperparameters learning = fine_tuning_defaults(corpus, bert, facts.words);
  if (recipe.fine_tuning != nullptr) recipe.fine_tuning({corpus, run, examples.counts}, facts, learning);
  if (run.is_small_update()) {
    learning.make_gentle();
    learning.learning_rate *= 0.3F;
    learning.head_rate_factor = run.old_labels() > 0 && corpus.labels.size() > run.old_labels() ? 60 : 0;
  }
  learning = setup.hyperparameters = run.resolve(learning);
  if (learning.window > 0 && !run.updates() && run.stopped() == nullptr && !run.options().max_length)
    bert.window = std::min(bert.window, learning.window);

  const auto is_unknown = [&](Id form) { return corpus.word_of_form[form] == bert.pieces.unknown_id(); };
  run.note_unused_rows(bert.pieces.size(), bert.options.vocabulary_size);
  run.note_unknown_pieces(std::ranges::count_if(corpus.tokens, is_unknown), corpus.lengths.total());
  bert.options.dropout = learning.dropout;

  PretrainedConfig config{
      .lazy_words = run.stopped() == nullptr || restored<PretrainedConfig>(*run.stopped()).lazy_words,
      .frozen_layers = run.options().frozen_layers.value_or(-1),
      .hints = examples.hints,
      .word_piece = word_piece};
  // An update keeps its parent's pooling, which the head was trained on.
  const std::string pooling = restored<PretrainedConfig>(parent).pooling;
  if (learning.few_examples || (run.updates() && !pooling.empty())) {
    config.pooling = pooling.empty() ? SentenceSettings::of(parent).pooling : pooling;
    config.unit_length = true;
  }
  if (run.options().frozen_layers.value_or(0) < 0) throw Error("frozen_layers cannot be negative");
  setup.description = bert.describe();
  store(config.fields(), setup.description);
  // A linear model beside it reads words, in which private data is hidden, and not pieces.
  if (const bool inherits = run.updates() && parent.contains("linear");
      !rules && (inherits || learning.linear_cost > 0)) {
    rules = word_rules(run, [&](int least) {
      return inherits ? word_rules_in(parent)
                      : datasets::Tokenizer::learn(examples.texts, least).lower_cased();
    });
  }
  if (rules) setup.description.set("vocabulary/tokenizer", rules->rules());

  if (learning.head_rate_factor > 0)
    setup.groups = {{.scope = "", .learning_rate_factor = learning.head_rate_factor},
                    {.scope = "bert", .learning_rate_factor = 1}};
  if (config.lazy_words) setup.groups.push_back({.scope = "bert/embeddings/words", .lazy = true});
  return setup;
}

}  // namespace heed::tasks::detail
