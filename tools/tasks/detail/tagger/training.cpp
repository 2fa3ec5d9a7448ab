#include <heed/datasets/detail/metrics/span_tag.hpp>
#include <heed/datasets/segmentation.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/tagger/training_sentences.hpp>
#include <heed/tasks/detail/training/corpus.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <heed/tasks/detail/training/supervised.hpp>
#include <unordered_map>

namespace heed::tasks::detail {
namespace {

using datasets::PackedSentences;
using datasets::TaggedSentence;

/// Lists the words that the report needs: those seen but rare, and those seen with several tags.
void describe_training_words(const PackedSentences& examples, const WordTokenizer& tokenizer,
                             SupervisedTraining& training) {
  const auto inherited = [&](const std::string& name) {
    return datasets::Vocabulary(training.run.parent() != nullptr ? list_in(*training.run.parent(), name)
                                                                 : std::vector<std::string>());
  };
  datasets::Vocabulary rare = inherited("rare_words");
  datasets::Vocabulary ambiguous = inherited("ambiguous_words");
  std::unordered_map<std::string, std::string> first_tags;
  for (const TaggedSentence& sentence : examples.unpacked()) {
    const std::vector<std::string> forms = tokenizer.rules().from_words(sentence.tokens).forms;
    for (std::size_t i = 0; i < forms.size(); ++i) {
      const auto [entry, is_new] = first_tags.try_emplace(forms[i], "_");
      auto& [form, first_tag] = *entry;
      if (is_new && !tokenizer.has_learned(form)) rare.add(form);
      if (first_tag == "_") first_tag = sentence.tags[i];
      if (sentence.tags[i] != "_" && sentence.tags[i] != first_tag) ambiguous.add(form);
    }
  }
  if (training.run.parent() != nullptr)
    training.description.merge(training.run.parent()->group("training_words"), "training_words");
  training.description.set("vocabulary/rare_words", rare.entries());
  training.description.set("vocabulary/ambiguous_words", ambiguous.entries());
}

/// See SpanScheme.
void describe_span_scheme(const PackedSentences& sentences, const datasets::Vocabulary& tags,
                          Archive& description) {
  Index open_with_i = 0;  // minus those that do not
  Index end_open = 0;
  for (const TaggedSentence& sentence : sentences.unpacked()) {
    for (const datasets::TagSpan& span : datasets::bio_spans(sentence.tags)) {
      open_with_i += datasets::SpanTag(sentence.tags[span.begin]).role == 'I' ? 1 : -1;
      end_open += datasets::SpanTag(sentence.tags[span.end - 1]).closes ? -1 : 1;
    }
  }
  const auto closes = [](const std::string& tag) { return datasets::SpanTag(tag).closes; };
  const bool ioe1 = open_with_i > 0 && end_open > 0 && std::ranges::any_of(tags.entries(), closes);
  store(TaggerConfig{.scheme = {.iob1 = open_with_i > 0, .ioe1 = ioe1}}.fields(), description);
}

datasets::Corpus segmentation_corpus(const PackedSentences& examples, const TaggerModel& model) {
  PackedSentences characters;
  for (const auto& example : examples.unpacked())
    characters.push_back(datasets::segmentation_example(example.tokens));
  datasets::Corpus corpus = index_tokens(characters, model.backbone->tokenizer());
  corpus.features = model.backbone->features(Unit::characters);
  relabel(corpus, model.segmenter->labels);
  return corpus;
}

std::shared_ptr<const TaggerModel> fit_tagger(TrainingRun& run, const PackedSentences& examples,
                                              const PackedSentences& dev) {
  const TrainingSentences sentences(run, examples, dev);
  const datasets::Vocabulary& tags = sentences.labels;
  if (tags.size() < 2) {
    throw Error(
        "a tagger needs two tags or more, and every word of the training data has '{:.40}'; if the tags are "
        "in another column, name it with --tag-column",
        tags[0]);
  }
  SupervisedTraining training(
      run, {.sentences = &sentences.all(), .labels = tags, .counts = sentences.counts}, tagger_recipe);
  sentences.give_soft_targets(training.corpus);
  training.is_partial_update = training.is_partial_update || !sentences.unannotated.empty();
  const datasets::Vocabulary dev_tags = counted_tags(dev);
  training.check_dev_labels(dev_tags);
  training.dev = {.examples = std::ssize(dev), .fingerprint = fingerprint_of(dev)};
  for (Id tag = 0; tag < dev_tags.size(); ++tag) training.dev.items += dev_tags.count(tag);
  training.run_settings = sentences.run_settings;
  training.label_rows = {{"head", "labels"}, {"fine_head", "fine_labels"}};
  training.advice = "--class-weights if a label is rare, ";

  Archive& description = training.description;
  description.set("vocabulary/fine_labels", training.corpus.fine_labels.entries());
  // Filled in below, once there is a tokeniser that can tell which words are rare.
  description.set("vocabulary/rare_words", std::vector<std::string>());
  if (datasets::detail::is_bio(tags.entries()) && !(run.updates() && !is_published(*run.parent())))
    describe_span_scheme(examples, tags, description);
  training.inherit(joined(TaggerConfig().fields(), Temperature().fields()));
  TaggerModel model(description, run.parameters_options(training.hyperparameters));
  describe_training_words(examples, model.backbone->tokenizer(), training);

  if (model.segmenter)
    training.characters =
        segmentation_corpus(sentences.counts.rehearsed > 0 ? sentences.all() : examples, model);
  training.loss = [&](const TrainingBatch& batch) {
    return model.loss(batch, training.hyperparameters, sentences.soft);
  };
  TagScoring scoring{.as_outside = sentences.unannotated};
  for (const std::string& tag : dev_tags.entries()) scoring.as_outside.erase(tags.id(tag));
  training.score = [&](const OnProgress& progress) { return model.dev_score(dev, scoring, progress); };
  training.finalise = [&](Archive& best) {
    sentences.store_rehearsal(best);
    if (training.calibrates_on_dev_set())
      calibrate_tagger(model, dev, run.progress("calibrating", std::ssize(dev)), best);
  };
  return training.train(model, [&](const TaggerModel& saved, const OnProgress& progress) {
    return saved.evaluate(dev, scoring, progress);
  });
}

}  // namespace

std::shared_ptr<const TaggerModel> train_tagger(const PackedSentences& examples, const PackedSentences& dev,
                                                const TrainOptions& options) {
  TrainingRun run(tagger_name, options, fingerprint_of(examples));
  return with_dev_set(run, examples, dev, fit_tagger);
}

FoldAudit audit_tagger(const PackedSentences& train, const PackedSentences& held_out,
                       const TrainOptions& options) {
  const auto model = train_tagger(train, {}, options);
  FoldAudit::Suspects suspects;
  const auto suspect = [&](const Mistake& mistake) { suspects.emplace_back(mistake.probability, mistake); };
  const Report report = model->evaluate(held_out, {.on_mistake = suspect});
  return {report, model->has_spans ? std::vector{"span_f1", "accuracy"} : std::vector{"accuracy", "macro_f1"},
          std::move(suspects)};
}

}  // namespace heed::tasks::detail
