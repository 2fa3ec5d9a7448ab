#include <algorithm>
#include <heed/core/threads.hpp>
#include <heed/datasets/corpus.hpp>
#include <heed/datasets/detail/tokenizers/token_rules.hpp>

namespace heed::datasets {
namespace {

Id tag_id(Vocabulary& tags, const std::string& tag) {
  return tag.size() == 1 && tag[0] == '_' ? no_label : tags.add(tag);
}

// The next two fill in the tokens and targets, adding to `corpus.labels` those that it lacks.

void add_examples(Corpus& corpus, const PackedSentences& sentences) {
  corpus.tagged = true;
  corpus.tokens.reserve(sentences.tokens());
  corpus.targets.reserve(sentences.tokens());
  // A form is made once for each spelling. Masking depends on the neighbours, so it takes whole sentences.
  const bool masks = detail::rules_of(corpus.tokenizer).masks_private_data;
  Vocabulary spellings;
  std::vector<Index> lengths;
  for (TaggedSentence sentence : sentences.unpacked()) {
    lengths.push_back(std::ssize(sentence.tokens));
    if (masks) sentence.tokens = corpus.tokenizer.from_words(std::move(sentence.tokens)).forms;
    for (const auto& token : sentence.tokens) corpus.tokens.push_back(spellings.add(token));
    for (const auto& tag : sentence.tags) corpus.targets.push_back(tag_id(corpus.labels, tag));
  }
  corpus.lengths = lengths;
  std::vector<Id> form_ids(spellings.size());
  for (Id id = 0; id < spellings.size(); ++id)
    form_ids[id] =
        corpus.forms.add(masks ? spellings[id] : corpus.tokenizer.form(spellings[id]), spellings.count(id));
  for (Id& token : corpus.tokens) token = form_ids[token];
}

void add_examples(Corpus& corpus, std::span<const TextExample> texts) {
  // Each thread numbers the forms of its own texts. Merging in order gives the same ids as a single thread.
  struct Run {
    Vocabulary forms;
    std::vector<Id> tokens;
  };
  const Index grain = std::max<Index>(256, (std::ssize(texts) / threads()) + 1);
  std::vector<Run> runs((texts.size() / grain) + 1);
  std::vector<Index> lengths(texts.size());
  parallel_for(std::ssize(texts), grain, [&](Index begin, Index end) {
    Run run;
    const std::function<void(std::string_view, std::string_view)> add_token =
        [&](std::string_view /*surface*/, std::string_view form) {
          run.tokens.push_back(run.forms.add(form));
        };
    for (Index i = begin; i < end; ++i) {
      const Index before = std::ssize(run.tokens);
      corpus.tokenizer.for_each(texts[i].text, add_token);
      lengths[i] = std::ssize(run.tokens) - before;
    }
    runs[begin / grain] = std::move(run);
  });
  corpus.lengths = lengths;
  corpus.tokens.reserve(corpus.lengths.total());
  for (const auto& [forms, tokens] : runs) {
    std::vector<Id> shared_id(forms.size());
    for (Id id = 0; id < forms.size(); ++id) shared_id[id] = corpus.forms.add(forms[id], forms.count(id));
    for (const Id token : tokens) corpus.tokens.push_back(shared_id[token]);
  }
  for (const TextExample& example : texts) {
    if (example.labels.size() > 1 || !example.pair.empty())
      throw Error("index: example {} has several labels or a second text; the ready-made tasks read those",
                  corpus.targets.size() + 1);
    corpus.targets.push_back(example.labels.empty() ? no_label : corpus.labels.add(example.labels[0]));
  }
}

void add_fine_tags(Corpus& corpus, const PackedSentences& sentences) {
  for (Index i = 0; i < std::ssize(sentences); ++i) {
    const std::vector<std::string> tags = sentences[i].fine_tags;
    if (std::ranges::all_of(tags, [](const std::string& tag) { return tag == "_"; })) continue;
    corpus.fine_targets.resize(corpus.tokens.size(), no_label);
    std::ranges::transform(tags, corpus.fine_targets.begin() + corpus.lengths.start(i),
                           [&](const std::string& tag) { return tag_id(corpus.fine_labels, tag); });
  }
}

// Numbers the labels alphabetically, so that their order does not depend on that of the examples.
void sort_labels(Corpus& corpus) {
  auto names = corpus.labels.entries();
  std::ranges::sort(names);
  Vocabulary sorted(std::move(names));
  std::vector<Id> new_id(sorted.size());
  for (Id id = 0; id < sorted.size(); ++id)
    new_id[id] = sorted.add(corpus.labels[id], corpus.labels.count(id));
  for (Id& target : corpus.targets) {
    if (target != no_label) target = new_id[target];
  }
  corpus.labels = std::move(sorted);
}

void look_up_forms(Corpus& corpus) {
  for (const auto& form : corpus.forms.entries()) corpus.word_of_form.push_back(corpus.words.id(form));
}

Corpus index_for_training(const auto& examples, const Tokenizer& tokenizer, const IndexOptions& options) {
  Corpus corpus;
  corpus.tokenizer = tokenizer;
  corpus.features = options.features;
  add_examples(corpus, examples);
  sort_labels(corpus);
  corpus.known_labels = corpus.labels.size();
  for (Id id = 0; id < corpus.forms.size(); ++id) corpus.words.add(corpus.forms[id], corpus.forms.count(id));
  corpus.words = corpus.words.by_frequency(options.min_count);
  look_up_forms(corpus);
  return corpus;
}

Corpus index_with_lexicon(const auto& examples, const Lexicon& lexicon) {
  Corpus corpus;
  static_cast<Lexicon&>(corpus) = lexicon;
  corpus.labels = Vocabulary(lexicon.labels.entries());  // counted afresh
  corpus.known_labels = lexicon.labels.size();
  add_examples(corpus, examples);
  look_up_forms(corpus);
  return corpus;
}

}  // namespace

std::map<std::string, std::vector<std::string>> Lexicon::lists() const {
  return {{"tokenizer", tokenizer.rules()},
          {"words", words.entries()},
          {"labels", labels.entries()},
          {"features", detail::describe(features)}};
}

Lexicon Lexicon::from_checkpoint(const Archive& checkpoint) {
  return {.tokenizer = Tokenizer(checkpoint.texts("vocabulary/tokenizer")),
          .words = Vocabulary(checkpoint.texts("vocabulary/words"), Vocabulary::Unknown::yes),
          .labels = Vocabulary(checkpoint.texts("vocabulary/labels")),
          .features = detail::parse_features(checkpoint.texts("vocabulary/features"))};
}

Corpus index(const PackedSentences& sentences, const IndexOptions& options) {
  const Tokenizer tokenizer = options.tokenizer ? *options.tokenizer : Tokenizer::learn(sentences.sample());
  Corpus corpus = index_for_training(sentences, tokenizer, options);
  add_fine_tags(corpus, sentences);
  return corpus;
}

Corpus index(std::span<const TextExample> texts, const IndexOptions& options) {
  return index_for_training(texts, options.tokenizer ? *options.tokenizer : Tokenizer::learn(texts), options);
}

Corpus index(const PackedSentences& sentences, std::reference_wrapper<const Lexicon> lexicon) {
  return index_with_lexicon(sentences, lexicon);
}

Corpus index(std::span<const TextExample> texts, std::reference_wrapper<const Lexicon> lexicon) {
  return index_with_lexicon(texts, lexicon);
}

}  // namespace heed::datasets
