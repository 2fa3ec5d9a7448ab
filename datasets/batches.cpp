#include <algorithm>
#include <bit>
#include <cmath>
#include <heed/core/random.hpp>
#include <heed/datasets/batches.hpp>

namespace heed::datasets {
namespace {

using detail::TokenRow;

// Lays out the rows of a batch, the same way for training and for prediction.
class BatchBuilder {
 public:
  BatchBuilder(const FeatureOptions& features, bool tagged, Index max_length)
      : options_(features),
        has_features_(options_ != FeatureOptions{.buckets = options_.buckets}),
        max_length_(max_length),
        context_(tagged ? max_length / 4 : 0) {}

  void add(Index example, std::span<const TokenRow> tokens) {
    for (const detail::Window& window : detail::windows(std::ssize(tokens), max_length_, context_)) {
      for (Index i = window.begin; i < window.end; ++i) {
        add_row(tokens, i, i >= window.own_begin && i < window.own_end);
      }
      lengths_.push_back(window.end - window.begin);
    }
    examples_.push_back(example);
    example_lengths_.push_back(std::ssize(tokens));
  }

  /// All but the labels.
  Batch take_batch() {
    Batch batch;
    batch.ids = std::move(ids_);
    batch.lengths = lengths_;
    batch.features = std::move(features_);
    batch.bags = bags_;
    batch.examples = std::move(examples_);
    batch.example_lengths = example_lengths_;
    batch.token_rows = std::move(token_rows_);
    const auto is_set = [](Id id) { return id != 0; };
    if (std::ranges::any_of(segments_, is_set)) batch.segments = std::move(segments_);
    if (std::ranges::any_of(hints_, is_set)) batch.hints = std::move(hints_);
    return batch;
  }

  std::vector<Id> targets, fine_targets, target_rows;  // of each row

 private:
  void add_row(std::span<const TokenRow> tokens, Index i, bool owned) {
    const TokenRow& token = tokens[i];
    if (owned) token_rows_.push_back(static_cast<Id>(ids_.size()));
    segments_.push_back(token.segment);
    hints_.push_back(token.hint);
    ids_.push_back(token.dropped ? 0 : token.word);
    targets.push_back(owned ? token.target : no_label);
    fine_targets.push_back(owned ? token.fine_target : no_label);
    target_rows.push_back(owned ? token.target_row : no_label);
    const Index before = std::ssize(features_);
    if (has_features_) {
      detail::append_features(features_, token.form, options_,
                              {.previous = i > 0 ? tokens[i - 1].form : "",
                               .before_previous = i > 1 ? tokens[i - 2].form : "",
                               .hide_word = token.dropped});
    }
    bags_.push_back(std::ssize(features_) - before);
  }

  FeatureOptions options_;
  bool has_features_;
  Index max_length_;
  Index context_;
  std::vector<Id> ids_, features_, token_rows_, segments_, hints_;
  std::vector<Index> lengths_, bags_, examples_, example_lengths_;
};

// Word dropout is seeded by the example, so it does not depend on the batch or the number of ranks.
std::vector<TokenRow> example_tokens(const Corpus& corpus, const BatchOptions& options, Index epoch,
                                     Index example) {
  Random random = Random(options.seed).fork(fnv1a("word dropout")).fork(epoch).fork(example);
  std::vector<TokenRow> tokens;
  tokens.reserve(corpus.lengths[example]);
  for (Index at = corpus.lengths.start(example); at < corpus.lengths.start(example + 1); ++at) {
    const Id form = corpus.tokens[at];
    TokenRow token{.form = corpus.forms[form], .word = corpus.word_of_form[form]};
    const auto count = static_cast<float>(corpus.forms.count(form));
    token.dropped = random.uniform() * (options.word_dropout + count) < options.word_dropout;
    if (corpus.tagged) token.target = corpus.targets[at];
    if (!corpus.fine_targets.empty()) token.fine_target = corpus.fine_targets[at];
    if (corpus.tagged && !corpus.target_rows.empty()) token.target_row = corpus.target_rows[at];
    if (!corpus.hints.empty()) token.hint = corpus.hints[at];
    if (!corpus.segments.empty()) token.segment = corpus.segments[at];
    tokens.push_back(token);
  }
  return tokens;
}

Batch prediction_batch(const Lexicon& lexicon, std::span<const Tokens> texts, bool tagged, Index max_length) {
  BatchBuilder builder(lexicon.features, tagged, max_length);
  std::vector<TokenRow> tokens;
  for (Index i = 0; i < std::ssize(texts); ++i) {
    tokens.clear();
    for (const auto& form : texts[i].forms) tokens.push_back({.form = form, .word = lexicon.words.id(form)});
    builder.add(i, tokens);
  }
  return builder.take_batch();
}

}  // namespace

detail::Batches::Batches(const Corpus& corpus, const BatchOptions& options)
    : corpus_(&corpus),
      options_(options),
      plan_(corpus.lengths, {options.tokens, options.shuffle, options.seed}) {
  if (options.tokens < 1 || options.max_length < 1) {
    throw Error("batches: tokens ({}) and max_length ({}) must be positive", options.tokens,
                options.max_length);
  }
  if (options.epochs < 0 || !std::isfinite(options.word_dropout) || options.word_dropout < 0) {
    throw Error("batches: epochs ({}) and word_dropout ({}) must be 0 or more", options.epochs,
                options.word_dropout);
  }
}

Batch detail::Batches::batch(Index epoch, Index i, int rank, int ranks) const {
  const Corpus& corpus = *corpus_;
  BatchBuilder builder(corpus.features, corpus.tagged, options_.max_length);
  std::vector<Id> targets;
  std::vector<Id> target_rows;
  for (const Index example : plan_.examples(epoch, i, rank, ranks)) {
    builder.add(example, example_tokens(corpus, options_, epoch, example));
    if (corpus.tagged) continue;
    targets.push_back(corpus.targets[example]);
    if (!corpus.target_rows.empty()) target_rows.push_back(corpus.target_rows[example]);
  }
  if (corpus.tagged) targets = builder.targets;

  Batch batch = builder.take_batch();
  if (!corpus.fine_targets.empty()) batch.fine_labels = builder.fine_targets;
  if (!corpus.target_rows.empty()) batch.target_rows = corpus.tagged ? builder.target_rows : target_rows;
  batch.truth = targets;
  for (Id& target : targets) {
    if (target >= corpus.known_labels) target = no_label;
  }
  batch.labels = std::move(targets);
  return batch;
}

std::uint64_t detail::Batches::fingerprint() const {
  std::uint64_t hash = 0;
  const auto add = [&](std::uint64_t value) { hash = Random(hash ^ value).next(); };
  const auto add_list = [&](const std::vector<std::string>& list) {
    add(list.size());
    for (const auto& text : list) add(fnv1a(text));
  };
  for (const auto& [name, list] : corpus_->lists()) add_list(list);
  add_list(corpus_->forms.entries());
  // Resume files hold the result, so these numbers may not change.
  for (const Id id : corpus_->tokens) add(id);
  for (std::size_t i = 0; const Id target : corpus_->targets) {
    const Id row = corpus_->target_rows.empty() ? no_label : corpus_->target_rows[i++];
    add(row == no_label ? target : row + (target == no_label ? 0 : corpus_->labels.size()));
  }
  for (const Id id : corpus_->fine_targets) add(id);
  for (const Id id : corpus_->segments) add(id);
  for (const Id id : corpus_->hints) add(4 * id);
  for (Index i = 0; i < corpus_->lengths.size(); ++i) add(corpus_->lengths[i]);
  add(options_.tokens);
  add(options_.shuffle ? 1 : 0);
  add(options_.seed);
  add(options_.max_length);
  add(std::bit_cast<std::uint32_t>(options_.word_dropout));
  return hash;
}

Batch tagging_batch(const Lexicon& lexicon, std::span<const Tokens> texts, Index max_length) {
  return prediction_batch(lexicon, texts, true, max_length);
}

Batch classifying_batch(const Lexicon& lexicon, std::span<const Tokens> texts, Index max_length) {
  return prediction_batch(lexicon, texts, false, max_length);
}

Batch detail::unlabelled_batch(std::span<const TokenRow> rows, const Lengths& sequences,
                               const FeatureOptions& features) {
  BatchBuilder builder(features, /*tagged=*/false, std::max<Index>(sequences.longest(), 1));
  for (Index i = 0; i < sequences.size(); ++i) builder.add(i, rows.subspan(sequences.start(i), sequences[i]));
  return builder.take_batch();
}

}  // namespace heed::datasets
