#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/parser/model.hpp>
#include <heed/tasks/detail/training/corpus.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <heed/tasks/detail/training/supervised.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::ParsedSentence;
using datasets::ParsedWord;
using datasets::Vocabulary;

bool has_lemma(const ParsedWord& word) {
  return word.lemma != "_" || word.form == "_";
}

std::string lemma_edit(const ParsedWord& word) {
  return edit_between(plain_form(word.form), plain_form(word.lemma));
}

std::uint64_t fingerprint_of_treebank(std::span<const datasets::ParsedSentence> sentences) {
  std::uint64_t hash = fnv1a("");
  for (const auto& sentence : sentences) hash = fnv1a(datasets::to_conllu(sentence, ""), hash);
  return hash;
}

void check_words(Sentences sentences) {
  for (const ParsedSentence& sentence : sentences) {
    for (const ParsedWord& word : sentence.words) {
      const std::string shown = heed::detail::shown(word.form);
      if (word.form.empty() || (word.form + word.lemma + word.upos).find('\t') != std::string::npos)
        throw Error("the word '{}' is empty, or has a tab in a column", shown);
      if (word.head > std::ssize(sentence.words))
        throw Error("the head of '{}' is {}, in a sentence of {} words", shown, word.head,
                    sentence.words.size());
    }
  }
}

/// The words as the backbone reads them. Each gets a dummy tag, which marks its first row in the corpus.
datasets::PackedSentences forms_of(Sentences sentences, const TrainingRun& run) {
  const bool keeps_rules = run.updates() || (run.parent() != nullptr && !holds_bert(*run.parent()));
  const Archive* earlier = run.stopped() != nullptr ? run.stopped() : keeps_rules ? run.parent() : nullptr;
  const bool normalises = earlier == nullptr || rules_of(word_rules_in(*earlier)).normalises;
  datasets::PackedSentences packed;
  for (const ParsedSentence& sentence : sentences) {
    datasets::TaggedSentence forms{.tags = std::vector<std::string>(sentence.words.size(), "word")};
    for (const ParsedWord& word : sentence.words) forms.tokens.push_back(encoder_form(word.form, normalises));
    if (normalises) forms.text = sentence.text();
    packed.push_back(forms);
  }
  return packed;
}

RareWords rare_words_of(Sentences examples) {
  RareWords rare;
  for (const ParsedSentence& sentence : examples) {
    std::string words;
    for (const ParsedWord& word : sentence.words) words += fmt::format("{} {} ", word.form, word.lemma);
    rare.count(words);
  }
  return rare;
}

/// The examples of an update, with the parent's answers in each column that they leave empty throughout. Its
/// heads for those would otherwise drift apart from the backbone.
std::vector<ParsedSentence> with_parents_columns(const TrainingRun& run, Sentences examples) {
  std::vector<ParsedSentence> filled(examples.begin(), examples.end());
  std::vector<ParsedSentence> answers;
  const auto fill = [&](auto cell) {
    const auto has_none = [&](const ParsedSentence& sentence) {
      return std::ranges::all_of(sentence.words,
                                 [&](const ParsedWord& word) { return word.*cell == ParsedWord().*cell; });
    };
    if (!std::ranges::all_of(examples, has_none)) return;
    if (answers.empty()) {
      answers = filled;
      load_model<ParserModel>(*run.parent())
          ->annotate(answers, run.progress("asking the model", std::ssize(answers)));
    }
    for (std::size_t i = 0; i < filled.size(); ++i) {
      for (std::size_t k = 0; k < filled[i].words.size(); ++k)
        filled[i].words[k].*cell = answers[i].words[k].*cell;
    }
  };
  for (const TagColumn& column : tag_columns) fill(column.cell);
  fill(&ParsedWord::lemma);
  fill(&ParsedWord::head);
  fill(&ParsedWord::relation);
  return filled;
}

/// Lists the labels of each column that the treebank fills, beside those of a parser that is fine-tuned.
void describe_columns(Sentences examples, const RunningText& text, SupervisedTraining& training) {
  std::array<Vocabulary, tag_columns.size()> tags;
  Vocabulary edits, lexicon, of_roots, relations;
  bool has_heads = false;
  for (const ParsedSentence& sentence : examples) {
    for (const ParsedWord& word : sentence.words) {
      for (std::size_t i = 0; i < tags.size(); ++i) {
        const std::string& tag = word.*tag_columns[i].cell;
        if (tag != "_" || tag_columns[i].cell == &ParsedWord::features) tags[i].add(tag);
      }
      if (has_lemma(word))
        lexicon.add(EditLexicon::entry(lemma_key(word.form, word.upos), edits[edits.add(lemma_edit(word))]));
      has_heads = has_heads || word.head >= 0;
      if (word.head >= 0 && word.relation != "_") (word.head == 0 ? of_roots : relations).add(word.relation);
    }
  }
  const auto has_a_lemma = [](const ParsedSentence& sentence) {
    return std::ranges::any_of(sentence.words, [](const ParsedWord& word) { return word.lemma != "_"; });
  };
  if (std::ranges::none_of(examples, has_a_lemma)) edits = lexicon = Vocabulary();

  const TrainingRun& run = training.run;
  const auto list = [&](const std::string& name, const Vocabulary& own) {
    // A run of Heed 0.2 ordered and dropped a parent's labels in another way.
    training.description.set("vocabulary/" + name,
                             run.began_in_0_2() ? list_in(*run.stopped(), name) : own.entries());
  };
  for (std::size_t i = 0; i < tags.size(); ++i) {
    const bool is_unused = tags[i].size() == 1 && tags[i][0] == "_";
    if (!is_unused) refuse_other_tag_set(run, tags[i], tag_columns[i].name);
    list(tag_columns[i].name,
         labels_for(run, is_unused ? Vocabulary() : tags[i].by_frequency(), tag_columns[i].name));
  }
  if (relations.size() + of_roots.size() > 0)
    relations.add(of_roots.size() > 0 ? of_roots.by_frequency()[0] : "root", training.corpus.lengths.total());
  list("relations", labels_for(run, relations.by_frequency(), "relations"));

  const RareWords rare = rare_words_of(examples);
  // An edit that several words share holds their affixes, and may stay even if those are rare words too.
  Vocabulary shared;
  for (const std::string& entry : lexicon.entries()) shared.add(entry.substr(entry.find('\t') + 1));
  const auto list_edits = [&](const std::string& name, const Vocabulary& own, bool have_keys,
                              std::size_t most) {
    std::vector<std::string> entries = own.by_frequency();
    std::erase_if(entries, [&](const std::string& entry) {
      const std::string_view edit = std::string_view(entry).substr(have_keys ? entry.find('\t') + 1 : 0);
      const bool is_shared =
          !edit.starts_with('w') && shared.contains(edit) && shared.count(shared.id(edit)) >= least_texts;
      return !run.options().keep_private_data && !is_shared && spells_out(edit, rare);
    });
    entries.resize(std::min(entries.size(), most));
    Vocabulary all(std::move(entries));
    for (const std::string& entry : run.updates() ? list_in(*run.parent(), name) : std::vector<std::string>())
      all.add(entry);
    list(name, all);
  };
  list_edits("lemma_edits", edits, false, 1000);  // a rarer one serves only the words that were seen with it
  list_edits("lemma_lexicon", lexicon, true, lexicon.size());
  list_edits("expansions", text.expansions, true, text.expansions.size());
  const bool did_hold_spaces = run.updates() && restored<ParserConfig>(*run.parent()).words_hold_spaces;
  store(ParserConfig{has_heads, text.words_hold_spaces || did_hold_spaces}.fields(), training.description);
  training.description.erase("vocabulary/labels");
}

/// The targets of each sentence.
std::vector<WordTargets> targets_of(Sentences examples, const ParserModel& model) {
  std::vector<WordTargets> all;
  for (const ParsedSentence& sentence : examples) {
    WordTargets& targets = all.emplace_back();
    for (Id position = 0; const ParsedWord& word : sentence.words) {
      targets.forms.emplace_back(word.form);
      for (std::size_t i = 0; i < tag_columns.size(); ++i) {
        if (const auto& tagger = model.taggers[i])
          targets.tags[i].push_back(tagger->labels.id(word.*tag_columns[i].cell));
      }
      targets.lemma_edits.push_back(
          model.lemmatizer && has_lemma(word) ? model.lemmatizer->labels.id(lemma_edit(word)) : no_label);
      targets.heads.push_back(word.head < 0 ? no_label : word.head == 0 ? position : word.head - 1);
      targets.relations.push_back(word.head < 0 ? no_label : model.relations.id(word.relation));
      ++position;
    }
  }
  return all;
}

WordTargets targets_of(const datasets::Batch& batch, const std::vector<WordTargets>& of_sentences) {
  WordTargets all;
  const auto append = [](auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); };
  for (const Index example : batch.examples) {
    const WordTargets& own = of_sentences[example];
    for (const Id head : own.heads)
      all.heads.push_back(head == no_label ? head : head + static_cast<Id>(all.forms.size()));
    append(all.forms, own.forms);
    for (std::size_t i = 0; i < all.tags.size(); ++i) append(all.tags[i], own.tags[i]);
    append(all.lemma_edits, own.lemma_edits);
    append(all.relations, own.relations);
    all.lengths.push_back(std::ssize(own.forms));
  }
  return all;
}

/// `hints` has one for each row that has a target.
void give_hints(datasets::Corpus& corpus, const std::vector<Id>& hints) {
  auto hint = hints.begin();
  for (const Id target : corpus.targets) corpus.hints.push_back(target == no_label ? 0 : *hint++);
}

datasets::Corpus passage_corpus(const std::vector<Paragraph>& passages, const ParserModel& model) {
  datasets::PackedSentences packed;
  std::vector<Id> hints;
  for (const Paragraph& units : passages) {
    datasets::TaggedSentence passage;
    for (std::size_t i = 0; i < units.size(); ++i) {
      passage.tokens.push_back(encoder_form(units[i].text, model.normalises()));
      passage.tags.push_back(unit_labels()[units[i].label]);
      hints.push_back(hint_of_unit(units, i));
    }
    packed.push_back(passage);
  }
  datasets::Corpus corpus = index_tokens(packed, model.backbone->tokenizer());
  corpus.features = model.backbone->features(Unit::characters);
  relabel(corpus, model.segmenter.labels);
  give_hints(corpus, hints);
  return corpus;
}

Tensor loss_of_batch(ParserModel& model, const TrainingBatch& batch, const WordTargets& targets,
                     const SupervisedHyperparameters& weights) {
  std::vector<Id> word_rows;
  for (Id row = 0; row < batch.labels.size(); ++row) {
    if (batch.labels[row] != no_label) word_rows.push_back(row);
  }
  const auto losses = [&](const Tensor& encoded, float smoothing) {
    return model.losses(gather(model.backbone->row_vectors(encoded, batch), 0, word_rows), targets,
                        smoothing);
  };
  const Tensor encoded = model.encode_with_noise(batch, [&](const Tensor& clean) {
    Tensor total = sum(clean) * 0;  // there may be no head but the segmenter
    for (const Tensor& loss : losses(clean, 0)) total = total + loss;
    return total;
  });
  const datasets::Batch& units = batch.characters.value();
  const Tensor of_units = model.row_vectors(units, Unit::characters);
  Tensor total = weights.segment_weight * model.segmenter.mean_loss(of_units, units.labels, {});
  for (const Tensor& loss : losses(encoded, weights.smoothing)) total = total + optim::across_ranks(loss);
  return total;
}

std::shared_ptr<const ParserModel> fit_parser(TrainingRun& run, Sentences examples, Sentences dev) {
  const std::vector<ParsedSentence> filled =
      run.updates() ? with_parents_columns(run, examples) : std::vector<ParsedSentence>();
  if (run.updates()) examples = filled;
  const datasets::PackedSentences forms = forms_of(examples, run);
  const Vocabulary one_tag(std::vector<std::string>{"word"});
  SupervisedTraining training(
      run, {.sentences = &forms, .labels = one_tag, .counts = {.own = examples.size()}, .hints = hint_count},
      parser_recipe);
  const bool is_unspaced = rules_of(word_rules_in(training.description)).needs_segmenter;
  RunningText text(examples, is_unspaced);
  describe_columns(examples, text, training);
  ParserModel model(training.description, run.parameters_options(training.hyperparameters));

  training.dev = {.examples = std::ssize(dev), .fingerprint = fingerprint_of_treebank(dev)};
  for (const ParsedSentence& sentence : dev) training.dev.items += std::ssize(sentence.words);
  if (!dev.empty()) check_scorable(model, dev);
  training.run_settings["treebank"] = in_hex(fingerprint_of_treebank(examples));
  if (const float rate = training.hyperparameters.learning_rate; model.lemmatizer)
    training.groups.push_back(
        {.scope = "parser/endings", .learning_rate_factor = std::max(1.0F, 3e-3F / rate), .lazy = true});
  training.label_rows = {{"parser/lemma_edits", "lemma_edits"}, {"parser/relations/logits", "relations"}};
  for (const TagColumn& column : tag_columns)
    training.label_rows[fmt::format("parser/{}", column.name)] = column.name;

  std::vector<Id> hints;
  for (const ParsedSentence& sentence : examples) {
    for (const ParsedWord& word : sentence.words) hints.push_back(hint_of_word(word.form));
  }
  give_hints(training.corpus, hints);
  training.characters =
      passage_corpus(passages_of(std::move(text.paragraphs), is_unspaced, run.options().seed), model);
  const std::vector<WordTargets> targets = targets_of(examples, model);
  training.loss = [&](const TrainingBatch& batch) {
    return loss_of_batch(model, batch, targets_of(batch, targets), training.hyperparameters);
  };
  const auto evaluate_dev = [&](const ParserModel& parser, const OnProgress& progress) {
    return evaluate(parser, dev, /*from_text=*/false, progress);
  };
  training.score = [&](const OnProgress& progress) {
    return ReportData::of(evaluate_dev(model, progress)).main;
  };
  return training.train(model, evaluate_dev);
}

}  // namespace

std::shared_ptr<const ParserModel> train_parser(Sentences examples, Sentences dev,
                                                const TrainOptions& options) {
  if (!options.teacher.empty() || options.class_weights)
    throw Error("a parser takes neither a teacher nor class weights");
  if (!options.head.empty()) throw Error("a parser has a head for each column, and takes none of a script's");
  check_words(examples);
  TrainingRun run(parser_name, options, fingerprint_of_treebank(examples));
  return with_dev_set(run, examples, dev, fit_parser);
}

}  // namespace heed::tasks::detail
