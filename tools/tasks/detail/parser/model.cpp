#include <heed/autograd/tape.hpp>
#include <heed/datasets/detail/tokenizers/private_text.hpp>
#include <heed/tasks/detail/parser/model.hpp>
#include <heed/tasks/detail/prediction/windows.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::ParsedSentence;
using datasets::ParsedWord;

constexpr datasets::FeatureOptions ending_features{
    .buckets = 4096, .prefixes = 2, .suffixes = 5, .shape = true};

/// Cuts the sentences that are too long for an ArcHead into equal parts.
Lengths parts_to_parse(const std::vector<Index>& lengths) {
  std::vector<Index> parts;
  for (const Index length : lengths) {
    const Index count = (length + ArcHead::most_words - 1) / ArcHead::most_words;
    for (Index i = 0; i < count; ++i) parts.push_back(((i + 1) * length / count) - (i * length / count));
  }
  return parts;
}

void give_hints(Encoding& text, const std::function<Id(std::size_t word)>& hint_of) {
  text.hints.resize(text.ids.size());
  for (std::size_t i = 0; i < text.word_rows.size(); ++i) text.hints[text.word_rows[i]] = hint_of(i);
}

/// Calls `visit` with runs of neighbouring items of about `budget` in all, or with one larger item.
template <class Item>
void in_runs(std::span<Item> items, Index budget, const auto& size_of, const auto& visit) {
  while (!items.empty()) {
    std::size_t count = 0;
    for (Index size = 0; count < items.size() && (count == 0 || size + size_of(items[count]) < budget);
         ++count)
      size += 1 + size_of(items[count]);
    visit(items.first(count));
    items = items.subspan(count);
  }
}

Index words_in(const ParsedSentence& sentence) {
  return std::ssize(sentence.words);
}

}  // namespace

ParserModel::ParserModel(const Archive& description, const ParametersOptions& options)
    : BackboneModel(of_task(description, parser_name), options, Level::words),
      segmenter(parameters, "parser/segmenter", backbone->width(), unit_labels()),
      relations(list_in(description, "relations")),
      lemma_lexicon_(list_in(description, "lemma_lexicon")),
      expansions_(list_in(description, "expansions")),
      config_(restored<ParserConfig>(description)) {
  const Scope scope = parameters.root() / "parser";
  const Index width = backbone->width();
  for (std::size_t i = 0; i < tag_columns.size(); ++i) {
    const char* name = tag_columns[i].name;
    if (auto labels = list_in(description, name); !labels.empty())
      taggers[i].emplace(parameters, fmt::format("parser/{}", name), width, std::move(labels));
  }
  if (auto edits = list_in(description, "lemma_edits"); !edits.empty()) {
    lemmatizer.emplace(parameters, "parser/lemma_edits", width, std::move(edits));
    endings_ = nn::Embedding(scope / "endings", ending_features.buckets, width, init::constant(0));
  }
  if (!config_.has_heads) return;
  const float dropout = restored<Hyperparameters>(description).dropout;
  arcs.emplace(scope / "arcs", width, dropout);
  if (relations.size() > 0) relation_scorer_.emplace(scope / "relations", width, relations.size(), dropout);
}

Tensor ParserModel::lemma_logits(const Tensor& words, std::span<const std::string_view> forms) const {
  std::vector<Id> features;
  std::vector<Index> bags;
  const bool hides = rules_of(backbone->tokenizer().rules()).masks_private_data;
  for (const std::string_view form : forms) {
    const Index before = std::ssize(features);
    std::optional<std::string> read = hides ? datasets::detail::masked(form) : std::nullopt;
    if (!read) read = normalises() ? encoder_form(form, true) : plain_form(form);
    datasets::detail::append_features(features, *read, ending_features);
    bags.push_back(std::ssize(features) - before);
  }
  return lemmatizer.value().logits(words + endings_(std::move(features), bags));
}

std::vector<Tensor> ParserModel::losses(const Tensor& words, const WordTargets& targets,
                                        float smoothing) const {
  const CrossEntropyOptions smoothed{.smoothing = smoothing};
  std::vector<Tensor> all;
  for (std::size_t i = 0; i < taggers.size(); ++i) {
    if (const auto& tagger = taggers[i])
      all.push_back(cross_entropy(tagger->logits(words), targets.tags[i], smoothed) *
                    tag_columns[i].loss_weight);
  }
  if (lemmatizer)
    all.push_back(cross_entropy(lemma_logits(words, targets.forms), targets.lemma_edits) * 0.5F);
  if (const Lengths parts = parts_to_parse(targets.lengths); arcs)
    all.push_back(arcs->loss(arcs->logits(words, parts), {.labels = targets.heads, .lengths = parts}));
  if (relation_scorer_)
    all.push_back(cross_entropy((*relation_scorer_)(words, targets.heads), targets.relations, smoothed));
  return all;
}

std::vector<std::vector<ParsedSentence>> ParserModel::segment(std::span<const Paragraph> paragraphs) const {
  const auto forward = [&](const datasets::Batch& batch) {
    return segmenter.logits(row_vectors(batch, Unit::characters));
  };
  std::vector<std::vector<ParsedSentence>> sentences;
  in_runs(paragraphs, 8192, std::ranges::ssize, [&](std::span<const Paragraph> some) {
    std::vector<Encoding> texts;
    for (const Paragraph& units : some) {
      std::vector<std::string> forms;
      for (const TextUnit& unit : units) forms.push_back(encoder_form(unit.text, normalises()));
      give_hints(texts.emplace_back(backbone->tokenizer().encode_words(std::move(forms))),
                 [&](std::size_t i) { return hint_of_unit(units, i); });
    }
    const auto keep = [&](std::size_t i, std::span<float> logits) {
      if (normalises()) follow_rules(some[i], backbone->tokenizer().rules(), logits);
      sentences.push_back(sentences_of(some[i], logits, expansions_, config_.words_hold_spaces));
    };
    // The windows are little longer than the passages in training.
    predict_words(*backbone, Unit::characters, texts, forward, keep, no_progress,
                  {.rows = 128, .context = 16});
  });
  return sentences;
}

Encoding ParserModel::encode_words(const ParsedSentence& sentence) const {
  std::vector<std::string> forms;
  forms.reserve(sentence.words.size());
  for (const ParsedWord& word : sentence.words) forms.push_back(encoder_form(word.form, normalises()));
  Encoding text = backbone->tokenizer().encode_words(std::move(forms));
  give_hints(text, [&](std::size_t i) { return hint_of_word(sentence.words[i].form); });
  return text;
}

void ParserModel::annotate(std::span<ParsedSentence> sentences, const OnProgress& progress) const {
  const NoTape predicting;
  const Index width = backbone->width();
  const auto forward = [&](const datasets::Batch& batch) { return row_vectors(batch); };
  in_runs(sentences, 4096, words_in, [&](std::span<ParsedSentence> some) {
    std::vector<Encoding> texts;
    for (const ParsedSentence& sentence : some) texts.push_back(encode_words(sentence));
    std::vector<std::vector<float>> vectors(some.size());
    const auto keep = [&](std::size_t i, std::span<float> values) {
      vectors[i].assign(values.begin(), values.end());
    };
    predict_words(*backbone, Unit::words, texts, forward, keep, progress);

    std::vector<std::span<ParsedSentence>> runs;
    in_runs(some, 128, words_in, [&](std::span<ParsedSentence> run) { runs.push_back(run); });
    parallel_for(std::ssize(runs), 1, [&](Index i, Index /*end*/) {
      if (words_in(runs[i][0]) > ArcHead::most_words)
        return annotate_in_parts(vectors[runs[i].data() - some.data()], runs[i][0]);
      std::vector<float> values;
      for (const auto& of_sentence : std::span(vectors).subspan(runs[i].data() - some.data(), runs[i].size()))
        values.insert(values.end(), of_sentence.begin(), of_sentence.end());
      if (!values.empty()) annotate_from(Tensor({std::ssize(values) / width, width}, values), runs[i]);
    });
  });
}

/// For a sentence that is too long. The roots of later parts become dependents of the first part's root.
void ParserModel::annotate_in_parts(std::span<const float> vectors, ParsedSentence& sentence) const {
  const Index width = backbone->width();
  const auto rows = [&](Index first, Index count) {
    const auto values = vectors.subspan(first * width, count * width);
    return Tensor({count, width}, std::vector(values.begin(), values.end()));
  };
  const Lengths parts = parts_to_parse({words_in(sentence)});
  Index root = -1;
  for (Index i = 0; i < parts.size(); ++i) {
    const auto first = sentence.words.begin() + parts.start(i);
    ParsedSentence part{.words = {first, first + parts[i]}};
    annotate_from(rows(parts.start(i), parts[i]), {&part, 1});
    for (Index row = parts.start(i); ParsedWord & word : part.words) {
      if (word.head > 0) word.head += static_cast<int>(parts.start(i));
      if (word.head == 0 && root < 0) root = row;
      if (word.head == 0 && row != root) {
        word.head = static_cast<int>(root + 1);
        if (relation_scorer_)
          word.relation = relation_of(
              word, (*relation_scorer_)(concatenate({rows(row, 1), rows(root, 1)}, 0), std::vector<Id>{1, 1})
                        .data());
      }
      sentence.words[row++] = std::move(word);
    }
  }
}

const std::string& ParserModel::relation_of(const ParsedWord& word, const float* logits) const {
  const bool is_first = word.head == 0 || relations.size() == 1;
  return relations[is_first
                       ? 0
                       : static_cast<Id>(std::max_element(logits + 1, logits + relations.size()) - logits)];
}

void ParserModel::annotate_from(const Tensor& words, std::span<ParsedSentence> sentences) const {
  check_finite(sum(words).item());
  std::vector<ParsedWord*> all;
  std::vector<std::string_view> forms;
  for (ParsedSentence& sentence : sentences) {
    for (ParsedWord& word : sentence.words) {
      word = {.form = std::move(word.form), .misc = std::move(word.misc)};
      all.push_back(&word);
      forms.emplace_back(word.form);
    }
  }
  for (std::size_t column = 0; column < taggers.size(); ++column) {
    const auto& tagger = taggers[column];
    if (!tagger) continue;
    for (auto word = all.begin(); const Id tag : argmax(tagger->logits(words)))
      (*word++)->*tag_columns[column].cell = tagger->labels[tag];
  }
  if (lemmatizer) {
    const Tensor logits = lemma_logits(words, forms);
    const std::size_t edits = lemmatizer->labels.entries().size();
    for (std::size_t i = 0; ParsedWord * word : all) {
      const bool is_word = character_at(word->form, 0).kind == CharacterKind::letter;
      const std::string form = normalises() && is_word ? encoder_form(word->form, true) : word->form;
      word->lemma = datasets::detail::composed(
          choose_lemma(form, lemma_lexicon_.of(lemma_key(form, word->upos)), lemmatizer->labels,
                       logits.values().subspan(i++ * edits, edits)));
    }
  }
  if (!arcs) return;

  std::vector<Index> lengths(sentences.size());
  std::ranges::transform(sentences, lengths.begin(), words_in);
  const std::vector<Id> heads = arcs->best_trees(words, lengths);
  const Tensor logits = relation_scorer_ ? (*relation_scorer_)(words, heads) : Tensor();
  for (Id row = 0; ParsedSentence & sentence : sentences) {
    for (const Id first = row; ParsedWord & word : sentence.words) {
      word.head = heads[row] == row ? 0 : heads[row] - first + 1;
      if (relation_scorer_)
        word.relation = relation_of(word, logits.data() + (Index{row} * relations.size()));
      ++row;
    }
  }
}

Explanation ParserModel::explain_tree(const ParsedSentence& sentence) const {
  const Encoding text = encode_words(sentence);
  Explanation result = attention_maps(*backbone, text);
  result.details.tree = sentence;
  if (!arcs || words_in(sentence) > ArcHead::most_words) return result;
  const auto forward = [&](const datasets::Batch& batch) { return row_vectors(batch); };
  const auto keep = [&](std::size_t /*text*/, std::span<float> values) {
    const Index count = words_in(sentence);
    const Tensor words({count, backbone->width()}, std::vector(values.begin(), values.end()));
    result.details.head_choice = reshape(softmax(arcs->logits(words, {count})), {1, count, count});
  };
  predict_words(*backbone, Unit::words, {&text, 1}, forward, keep);
  return result;
}

}  // namespace heed::tasks::detail
