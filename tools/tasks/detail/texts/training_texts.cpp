#include <fmt/ranges.h>

#include <heed/datasets/detail/tokenizers/private_text.hpp>
#include <heed/datasets/split.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/texts/training_texts.hpp>
#include <heed/tasks/detail/training/teacher.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::TextExample;

/// The words of a text, each with any space before it, so that they join again. A private one is left empty.
Words spaced_words(std::string_view text) {
  static const datasets::Tokenizer rules;
  text = text.substr(0, 20 * WordChain::most_words);
  const std::string hidden = datasets::detail::masked(text).value_or(std::string(text));
  Words words;
  std::size_t end = 0;
  rules.for_each(hidden, [&](std::string_view word, std::string_view /*form*/) {
    const std::size_t at = std::min(hidden.find(word, end), hidden.size());
    const bool is_private = text.substr(at, word.size()) != word;
    words.push_back(is_private ? "" : std::string(at > end || at == 0 ? " " : "").append(word));
    end = at + word.size();
  });
  return words;
}

/// For each word, the label whose logit it raises most, compared with the other words.
std::vector<Id> labels_of_words(const TextModel& model, const Words& words, const OnProgress& progress) {
  Tensor all = Tensor::zeros({std::ssize(words), model.labels.size()});
  const auto keep = [rows = all.mutable_data()](std::size_t i, std::span<float> logits) {
    std::ranges::copy(logits, rows + (i * logits.size()));
  };
  model.predict_logits(views_of(words, {}), Input::raw, keep, progress);
  const Ids best = argmax(all - mean(all, 0));
  return {best.begin(), best.end()};
}

/// Joins generated words into examples. A pair's second text is the first with some words from the next one.
std::vector<TextExample> as_examples(const std::vector<Words>& texts, bool in_pairs) {
  const auto joined = [](std::span<const std::string> words) {
    const std::string text = fmt::format("{}", fmt::join(words, ""));
    return text.substr(text.starts_with(' ') ? 1 : 0);
  };
  std::vector<TextExample> examples;
  Random random(1);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    examples.push_back({.text = joined(texts[i])});
    if (!in_pairs) continue;
    Words second = texts[i];
    const Words& other = texts[(i + 1) % texts.size()];
    const float changed = random.uniform();
    for (std::size_t k = 0; k < second.size(); ++k) {
      if (random.uniform() < changed) second[k] = other[k % other.size()];
    }
    examples.back().pair = joined(second);
  }
  return examples;
}

}  // namespace

bool has_pairs(Examples examples) {
  return std::ranges::any_of(examples, [](const TextExample& example) { return !example.pair.empty(); });
}

datasets::Vocabulary labels_of(Examples examples) {
  std::set<std::string> labels;
  for (const auto& example : examples) labels.insert(example.labels.begin(), example.labels.end());
  return in_natural_order({labels.begin(), labels.end()});
}

TrainingTexts::TrainingTexts(const TrainingRun& run, Examples own, Examples dev, datasets::Vocabulary labels,
                             const Load& load, bool has_several_labels)
    : own(own), labels(std::move(labels)), counts{.own = own.size()}, soft(this->labels.size()) {
  const std::shared_ptr<const TextModel> parent = run.texts_left_behind() > 0 ? load(*run.parent()) : nullptr;
  if (parent && parent->reads_pairs != has_pairs(own) && !is_published(*run.parent())) {
    throw Error(
        "{}: it learned from {}, unlike the training data; to start another job from it, give "
        "--replace-labels",
        run.options().from, parent->reads_pairs ? "pairs" : "single texts");
  }
  rehearsal_.emplace(run, run.old_labels(), 1500, [&](const Words& words) {
    return labels_of_words(*parent, words, run.progress("reading the model's vocabulary", std::ssize(words)));
  });
  std::vector<TextExample> generated = as_examples(rehearsal_->texts(own.size()), has_pairs(own));
  if (run.updates()) repeat_scarce_examples(run.old_labels(), generated.size(), has_several_labels);
  ask_teacher(run, dev, load);
  if (!generated.empty()) ask_parent(run, *parent, std::move(generated));
}

// A new label has few examples, and must weigh about as much as an old one, or it would hardly ever win.
void TrainingTexts::repeat_scarce_examples(Id old_labels, std::size_t rehearsed, bool has_several_labels) {
  const auto is_new = [&](const std::string& label) { return labels.id(label) >= old_labels; };
  std::vector<double> uses(labels.size());
  double of_old_labels = rehearsal_.value().worth() * static_cast<double>(rehearsed);
  for (const TextExample& example : own) {
    for (const std::string& label : example.labels) {
      if (!labels.contains(label)) continue;  // a regressor's examples may have any
      ++uses[labels.id(label)];
      of_old_labels += is_new(label) ? 0 : 1;
    }
  }
  for (Id label = old_labels; has_several_labels && label < labels.size(); ++label) {
    if (static_cast<double>(own.size()) - uses[label] >= std::max(20.0, uses[label]))
      unrehearsed.insert(label);
  }
  // With several labels a text, each competes with all texts without it, not only with its nearest rival.
  const double wanted = std::max(1.5 * of_old_labels / std::max(old_labels, 1),
                                 has_several_labels ? 0.15 * static_cast<double>(own.size() + rehearsed) : 0);
  std::vector<TextExample> copies;
  double owed = 0;
  for (const TextExample& example : own) {
    double times = 0;
    for (const std::string& label : example.labels) {
      if (is_new(label)) times = std::max(times, std::clamp(wanted / uses[labels.id(label)], 1.0, 12.0));
    }
    owed += (times > 0 ? times : repeats_beside(rehearsed, own.size())) - 1;
    const double whole = std::max(0.0, std::floor(owed));
    copies.insert(copies.end(), static_cast<std::size_t>(whole), example);
    owed -= whole;
  }
  counts.repeated = copies.size();
  append(std::move(copies));
}

void TrainingTexts::ask_teacher(const TrainingRun& run, Examples dev, const Load& load) {
  Teacher teacher(run, datasets::detail::text_hashes(dev));
  if (teacher.is_absent()) return;
  if (has_pairs(own) != has_pairs(teacher.texts))
    throw Error("the unlabelled text must come in pairs if the training data does, and only then");
  const std::vector<Id> ids = labels_of(own).size() > 0 ? teacher.ids_in(labels) : indices(1);
  const auto model = load(teacher.checkpoint);
  if (model->reads_pairs != has_pairs(own) && !is_published(teacher.checkpoint)) {
    throw Error("{}: the teacher learned from {}, unlike the training data", run.options().teacher,
                model->reads_pairs ? "pairs" : "single texts");
  }
  const auto keep = [&](std::size_t i, std::span<float> logits) {
    for (const Id label : model->answer(logits, teacher.texts[i].value))
      teacher.texts[i].labels.push_back(labels[ids[label]]);
    for (float& logit : logits) logit /= static_cast<float>(model->temperature());
    soft.add(logits, ids, SoftTargets::no_opinion);
  };
  model->predict_logits(views_of(teacher.texts), run.options().input, keep, teacher.progress());
  teacher_lacks_labels = std::ssize(ids) < labels.size();
  counts.distilled = teacher.texts.size();
  run_settings = teacher.run_settings;
  append(std::move(teacher.texts));
}

// The network's soft targets are its own old logits. For the linear model, see SvmProblem.
void TrainingTexts::ask_parent(const TrainingRun& run, const TextModel& parent,
                               std::vector<TextExample> texts) {
  const std::vector<Id> ids = indices(parent.labels.size());
  const auto keep = [&](std::size_t i, std::span<float> logits, std::span<const float> scores,
                        const Encoding& /*tokens*/) {
    const std::span<float> row = soft.add(logits, ids, SoftTargets::ruled_out);
    for (const Id label : unrehearsed) row[label] = SoftTargets::no_opinion;
    parent.add_linear_scores(logits, scores);
    for (const Id label : parent.answer(logits, texts[i].value)) texts[i].labels.push_back(labels[label]);
  };
  run.note(fmt::format("rehearsing what it knew on {} made-up texts", texts.size()));
  parent.predict_parts(views_of(texts), Input::raw, keep, run.progress("labelling them", std::ssize(texts)));
  counts.rehearsed = texts.size();
  append(std::move(texts));
}

void TrainingTexts::append(std::vector<TextExample> more) {
  if (extended_.empty() && !more.empty()) extended_.assign(own.begin(), own.end());
  std::ranges::move(more, std::back_inserter(extended_));
}

void TrainingTexts::store_rehearsal(Archive& model) const {
  const auto group_of = [&](std::size_t i) {
    const std::vector<std::string>& its = own[i].labels;
    return its.empty() ? 0 : std::max(0, labels.id(its[i % its.size()]));
  };
  rehearsal_.value().store(
      datasets::detail::text_hashes(own), group_of, [&](std::size_t i) { return spaced_words(own[i].text); },
      model);
}

}  // namespace heed::tasks::detail
