#include <fmt/ranges.h>

#include <algorithm>
#include <heed/datasets/detail/metrics/span_tag.hpp>
#include <heed/datasets/segmentation.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/detail/training/corpus.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <heed/tasks/detail/training/supervised.hpp>
#include <unordered_map>

namespace heed::tasks::detail {
namespace {

using datasets::PackedSentences;
using datasets::TaggedSentence;

/// Lists the words that scoring must know of: seen but rare, and seen with several tags.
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
    for (std::size_t i = 0; i < sentence.tokens.size(); ++i) {
      const auto [entry, is_new] = first_tags.try_emplace(tokenizer.rules().form(sentence.tokens[i]), "_");
      auto& [form, first_tag] = *entry;
      if (is_new && !tokenizer.has_learned(form)) rare.add(form);
      if (first_tag == "_") first_tag = sentence.tags[i];
      if (sentence.tags[i] != "_" && sentence.tags[i] != first_tag) ambiguous.add(form);
    }
  }
  training.description.set("vocabulary/rare_words", rare.entries());
  training.description.set("vocabulary/ambiguous_words", ambiguous.entries());
}

/// See SpanScheme.
void describe_span_scheme(const PackedSentences& sentences, const datasets::Vocabulary& tags,
                          Archive& description) {
  Index open_with_i = 0;  // less those that do not
  Index end_open = 0;
  for (const TaggedSentence& sentence : sentences.unpacked()) {
    for (const datasets::TagSpan& span : datasets::bio_spans(sentence.tags)) {
      open_with_i += datasets::SpanTag(sentence.tags[span.begin]).role == 'I' ? 1 : -1;
      end_open += datasets::SpanTag(sentence.tags[span.end - 1]).closes ? -1 : 1;
    }
  }
  const auto closes = [](const std::string& tag) { return datasets::SpanTag(tag).closes; };
  if (open_with_i > 0) description.set("config/iob1", Index{1});
  if (open_with_i > 0 && end_open > 0 && std::ranges::any_of(tags.entries(), closes))
    description.set("config/ioe1", Index{1});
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

/// If there is a teacher, fills `all` with the examples and then the sentences that it has tagged. Those are
/// split into words as the examples are, unless only a model can find them.
Taught teach_tags(const PackedSentences& examples, const PackedSentences& dev, const TrainingRun& run,
                  PackedSentences& all) {
  const TrainOptions& options = run.options();
  std::vector<std::string> dev_texts;
  for (std::size_t i = 0; i < dev.size() && !options.teacher.empty(); ++i)
    dev_texts.push_back(fmt::format("{}", fmt::join(dev[i].tokens, "")));
  Teacher teacher(run, dev_texts);
  if (teacher.is_absent()) return {};
  datasets::Vocabulary tags;
  for (const TaggedSentence& sentence : examples.unpacked()) {
    for (const std::string& tag : sentence.tags) tags.add(tag);
  }
  teacher.match_labels(tags);
  const auto model = load_model<TaggerModel>(teacher.checkpoint);
  const datasets::Tokenizer learned = datasets::Tokenizer::learn(examples.sample());
  const datasets::Tokenizer rules = options.input == Input::raw ? learned : learned.pretokenized();
  const auto encode = [&](const datasets::TextExample& example) {
    if (rules.needs_segmenter()) return model->split({&example.text, 1}, options.input).front();
    return model->backbone->tokenizer().encode_words(rules(example.text).surface);
  };
  all = examples;
  Taught& taught = teacher.taught;
  const Progress progress = teacher.progress();
  encode_in_chunks(
      std::span<const datasets::TextExample>(teacher.texts), encode, [&](std::vector<Encoding>& chunk) {
        const auto keep = [&](std::size_t i, std::span<float> logits) {
          TaggedSentence sentence{.tokens = std::move(chunk[i].words)};
          for (; !logits.empty(); logits = logits.subspan(taught.labels.size())) {
            const std::vector<double> shares = probabilities(logits.first(taught.labels.size()));
            taught.answers.insert(taught.answers.end(), shares.begin(), shares.end());
            sentence.tags.push_back(taught.labels[std::ranges::max_element(shares) - shares.begin()]);
          }
          all.push_back(sentence);
        };
        model->predict_logits(chunk, keep, progress);
      });
  return std::move(taught);
}

/// Throws if the model knows none of its tags.
DevSet checked_dev_set(const PackedSentences& dev, const SupervisedTraining& training) {
  DevSet result{.examples = std::ssize(dev), .fingerprint = fingerprint_of(dev)};
  datasets::Vocabulary tags;
  for (const TaggedSentence& sentence : dev.unpacked()) {
    for (const auto& tag : sentence.tags) {
      if (tag == "_") continue;
      tags.add(tag);
      ++result.items;
    }
  }
  training.check_dev_labels(tags);
  return result;
}

std::shared_ptr<const TaggerModel> fit_tagger(TrainingRun& run, const PackedSentences& examples,
                                              const PackedSentences& dev) {
  const auto has_a_tag = [](const TaggedSentence& sentence) {
    return std::ranges::any_of(sentence.tags, [](const std::string& tag) { return tag != "_"; });
  };
  if (std::ranges::none_of(examples.unpacked(), has_a_tag))
    throw Error("the training data has no tagged word");
  PackedSentences with_taught;
  const Taught taught = teach_tags(examples, dev, run, with_taught);
  SupervisedTraining training(run, taught.count > 0 ? with_taught : examples);
  datasets::Corpus& corpus = training.corpus;
  for (Id& target : std::span(corpus.targets).subspan(corpus.lengths.start(std::ssize(examples)))) {
    if (target != no_label) target = corpus.known_labels++;  // the next row of the teacher's answers
  }
  const datasets::Vocabulary& tags = training.corpus.labels;
  if (tags.size() < 2) {
    throw Error(
        "a tagger needs two tags or more, and every word of the training data has '{:.40}'; if the tags are "
        "in "
        "another column, name it with --tag-column",
        tags[0]);
  }
  SupervisedTraining::Job job{.dev = checked_dev_set(dev, training),

                              .run_settings = taught.run_settings};

  Archive& description = training.description;
  description.set("vocabulary/fine_labels", training.corpus.fine_labels.entries());
  description.set("vocabulary/rare_words",
                  std::vector<std::string>());  // until there is a tokeniser to tell them
  if (datasets::is_bio(tags.entries())) describe_span_scheme(examples, tags, description);
  TaggerModel model(description, training.run.parameters_options(training.hyperparameters));
  describe_training_words(examples, model.backbone->tokenizer(), training);

  if (model.segmenter) job.characters = segmentation_corpus(examples, model);
  const TaughtLoss of_tags(taught, model.head.labels);
  job.loss = [&](const TrainingBatch& batch) { return model.loss(batch, training.hyperparameters, of_tags); };
  job.score = [&](const Progress& progress) { return model.dev_score(dev, progress); };
  if (job.dev.can_choose(training.hyperparameters)) {
    job.amend = [&](Archive& best) {
      calibrate_tagger(model, dev, training.run.progress("calibrating", std::ssize(dev)), best);
    };
  }
  std::shared_ptr<const TaggerModel> finished;
  job.conclude = conclude_with(finished, [&](const TaggerModel& saved, const Progress& progress) {
    return saved.evaluate(dev, {}, progress);
  });
  training.train(model, std::move(job));
  return finished;
}

}  // namespace

std::shared_ptr<const TaggerModel> train_tagger(const PackedSentences& examples, const PackedSentences& dev,
                                                const TrainOptions& options) {
  TrainingRun run(tagger_task, options, fingerprint_of(examples));
  return with_dev_set(run, examples, dev, fit_tagger);
}

}  // namespace heed::tasks::detail
