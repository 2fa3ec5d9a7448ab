#include <heed/datasets/detail/tokenizers/private_text.hpp>
#include <heed/datasets/split.hpp>
#include <heed/tasks/detail/tagger/training_sentences.hpp>
#include <heed/tasks/detail/training/teacher.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::PackedSentences;
using datasets::TaggedSentence;

/// Calls `visit(sentence, logits)` for each.
void for_each_answer(const TaggerModel& model, const PackedSentences& sentences, const OnProgress& progress,
                     const auto& visit) {
  for_each_chunk(
      model, sentences, [&](const std::vector<TaggedSentence>& chunk, const std::vector<Encoding>& words) {
        model.predict_logits(
            words, [&](std::size_t i, std::span<float> logits) { visit(chunk[i], logits); }, progress);
      });
}

datasets::Vocabulary tags_for(const TrainingRun& run, const PackedSentences& sentences) {
  const datasets::Vocabulary tags = counted_tags(sentences);
  if (tags.size() == 0) throw Error("the training data has no tagged word");
  if (!datasets::detail::is_bio(tags.entries())) refuse_other_tag_set(run, tags, "labels");
  return labels_for(run, in_natural_order(tags.entries()));
}

}  // namespace

datasets::Vocabulary counted_tags(const PackedSentences& sentences) {
  datasets::Vocabulary tags;
  for (const TaggedSentence& sentence : sentences.unpacked()) {
    for (const std::string& tag : sentence.tags) {
      if (tag != "_") tags.add(tag);
    }
  }
  return tags;
}

TrainingSentences::TrainingSentences(const TrainingRun& run, const PackedSentences& own,
                                     const PackedSentences& dev)
    : labels(tags_for(run, own)),
      counts{.own = own.size()},
      soft(labels.size()),
      own_(&own),
      rehearsal_(run, 1, 3000, [](const Words& words) { return std::vector<Id>(words.size()); }) {
  if (!run.updates() && run.options().teacher.empty() && run.options().unlabelled.empty()) return;
  const std::shared_ptr<const TaggerModel> parent =
      run.updates() ? load_model<TaggerModel>(*run.parent()) : nullptr;
  if (parent && parent->has_spans && labels.contains("O")) find_unannotated(run, *parent);
  std::vector<Encoding> generated;
  for (Words& words : rehearsal_.texts(own.size())) {
    for (std::string& word : words) word.erase(0, 1);
    // A model that finds words itself rehearses that too.
    const std::string unspaced = join(words, "");
    generated.push_back(parent->segmenter ? parent->split({&unspaced, 1}, Input::raw).front()
                                          : parent->backbone->tokenizer().encode_words(std::move(words)));
  }
  const int times = repeats_beside(generated.size(), own.size());
  for (int i = 0; i < times; ++i) add_own(run, parent.get());
  counts.repeated = extended_.size() - own.size();
  ask_teacher(run, dev);
  if (generated.empty()) return;
  run.note(fmt::format("rehearsing what it knew on {} made-up sentences", generated.size()));
  add_answers(*parent, generated, indices(parent->head.labels.size()), SoftTargets::ruled_out,
              run.progress("tagging them", std::ssize(generated)));
  counts.rehearsed = generated.size();
}

void TrainingSentences::find_unannotated(const TrainingRun& run, const TaggerModel& parent) {
  const auto types_of = [](const std::vector<std::string>& tags) {
    std::set<std::string> types;
    for (const std::string& tag : tags) {
      for (const datasets::TagSpan& span : datasets::bio_spans({&tag, 1})) types.insert(span.type);
    }
    return types;
  };
  const std::set<std::string> old = types_of(parent.head.labels);
  const std::set<std::string> used = types_of(counted_tags(*own_));
  if (std::ranges::includes(used, old)) return;
  std::map<std::string, Index> found;
  const LabelUse use{.texts = std::ssize(*own_),
                     .old_labels = std::ssize(old),
                     .old_used = std::ssize(used),
                     .adds_labels = !std::ranges::includes(old, used)};
  if (!use.adds_labels) {
    for_each_answer(
        parent, *own_, run.progress("asking the model", std::ssize(*own_)),
        [&](const TaggedSentence&, std::span<float> logits) {
          for (const std::string& type : types_of(parent.head.names(parent.head.best_tags(logits))))
            ++found[type];
        });
  }
  std::set<std::string> types;
  for (Id id = 0; id < parent.head.labels.size(); ++id) {
    for (const datasets::TagSpan& span : datasets::bio_spans({&labels[id], 1})) {
      if (used.contains(span.type) || !use.overlooks(found[span.type])) continue;
      unannotated.insert(id);
      types.insert(span.type);
    }
  }
  if (!types.empty())
    run.note(fmt::format("the training data never marks {}, so the model's own answers stand for those",
                         some_of(std::vector(types.begin(), types.end()))));
}

// A word outside all spans may be of an unannotated type, as the parent believes (Monaikul et al., 2021).
void TrainingSentences::add_own(const TrainingRun& run, const TaggerModel* parent) {
  const auto add = [&](const TaggedSentence& sentence, std::span<float> logits) {
    extended_.push_back(sentence);
    const std::size_t old_labels = logits.size() / sentence.tags.size();
    for (std::size_t word = 0; word < sentence.tags.size(); ++word) {
      if (sentence.tags[word] == "_") continue;
      const bool is_open = !logits.empty() && sentence.tags[word] == "O";
      soft_rows_.push_back(is_open ? soft.size() : no_label);
      if (!is_open) continue;
      const std::span<float> row = soft.add({}, {}, SoftTargets::ruled_out);
      const std::span<float> of_parent = logits.subspan(word * old_labels, old_labels);
      for (const Id label : unannotated) row[label] = of_parent[label];
      row[labels.id("O")] = parent->head.labels.contains("O") ? of_parent[labels.id("O")] : 0;
    }
  };
  if (!unannotated.empty())
    return for_each_answer(*parent, *own_, run.progress("asking the model", std::ssize(*own_)), add);
  for (const TaggedSentence& sentence : own_->unpacked()) add(sentence, {});
}

// The teacher's texts are split into words as the examples are, unless only a model can find them.
void TrainingSentences::ask_teacher(const TrainingRun& run, const PackedSentences& dev) {
  const Teacher teacher(run, datasets::detail::text_hashes(dev));
  if (teacher.is_absent()) return;
  const std::vector<Id> ids = teacher.ids_in(labels);
  const auto model = load_model<TaggerModel>(teacher.checkpoint);
  const Input input = run.options().input;
  const datasets::Tokenizer learned = datasets::Tokenizer::learn(own_->sample());
  const datasets::Tokenizer rules = input == Input::raw ? learned : learned.pretokenized();
  const auto encode = [&](const datasets::TextExample& example) {
    if (rules_of(rules).needs_segmenter) return model->split({&example.text, 1}, input).front();
    return model->backbone->tokenizer().encode_words(rules(example.text).surface);
  };
  const OnProgress progress = teacher.progress();
  encode_in_chunks(std::span(teacher.texts), encode, [&](const std::vector<Encoding>& chunk) {
    add_answers(*model, chunk, ids, SoftTargets::no_opinion, progress);
  });
  counts.distilled = extended_.size() - counts.labelled();
  run_settings = teacher.run_settings;
}

void TrainingSentences::add_answers(const TaggerModel& model, std::span<const Encoding> sentences,
                                    std::span<const Id> ids, float of_the_rest, const OnProgress& progress) {
  const auto keep = [&](std::size_t i, std::span<float> logits) {
    TaggedSentence sentence{.tokens = sentences[i].words};
    for (; !logits.empty(); logits = logits.subspan(ids.size())) {
      const std::span<float> of_word = logits.first(ids.size());
      sentence.tags.push_back(labels[ids[std::ranges::max_element(of_word) - of_word.begin()]]);
      soft_rows_.push_back(soft.size());
      // A new type of span may lie where the model saw none.
      soft.add(of_word, ids, sentence.tags.back() == "O" ? SoftTargets::no_opinion : of_the_rest);
    }
    extended_.push_back(sentence);
  };
  model.predict_logits(sentences, keep, progress);
}

void TrainingSentences::give_soft_targets(datasets::Corpus& corpus) const {
  if (soft.size() == 0) return;
  for (auto row = soft_rows_.begin(); const Id target : corpus.targets)
    corpus.target_rows.push_back(target == no_label || row == soft_rows_.end() ? no_label : *row++);
}

void TrainingSentences::store_rehearsal(Archive& model) const {
  const auto words_of = [&](std::size_t i) {
    Words words = (*own_)[i].tokens;
    for (auto word = words.begin(); const std::string& hidden : datasets::detail::masked(words)) {
      *word = *word == hidden ? ' ' + hidden : "";
      ++word;
    }
    return words;
  };
  rehearsal_.store(
      datasets::detail::text_hashes(*own_), [](std::size_t /*i*/) { return 0; }, words_of, model);
}

}  // namespace heed::tasks::detail
