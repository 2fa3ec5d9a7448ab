#pragma once

#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/detail/updates/rehearsal.hpp>
#include <set>

namespace heed::tasks::detail {

/// The tags with their counts, without "_".
datasets::Vocabulary counted_tags(const datasets::PackedSentences& sentences);

/// All that a tagger learns from: the user's sentences, a teacher's, and an update's rehearsal.
class TrainingSentences {
 public:
  TrainingSentences(const TrainingRun& run, const datasets::PackedSentences& own,
                    const datasets::PackedSentences& dev);

  /// In the order of `counts`.
  const datasets::PackedSentences& all() const { return extended_.empty() ? *own_ : extended_; }
  /// Points the targets of a corpus of `all()` at the rows of `soft`, where a word has one.
  void give_soft_targets(datasets::Corpus& corpus) const;
  /// What the next update needs.
  void store_rehearsal(Archive& model) const;

  datasets::Vocabulary labels;
  ExampleCounts counts;
  SoftTargets soft;
  std::set<Id> unannotated;  // the tags of the old types of span that the sentences say nothing of
  Settings run_settings;

 private:
  void find_unannotated(const TrainingRun& run, const TaggerModel& parent);
  void add_own(const TrainingRun& run, const TaggerModel* parent);
  void ask_teacher(const TrainingRun& run, const datasets::PackedSentences& dev);
  /// Adds soft targets. `ids` maps the model's labels to ours, and the rest get the logit `of_the_rest`.
  void add_answers(const TaggerModel& model, std::span<const Encoding> sentences, std::span<const Id> ids,
                   float of_the_rest, const OnProgress& progress);

  const datasets::PackedSentences* own_;
  datasets::PackedSentences extended_;
  std::vector<Id> soft_rows_;  // for each tagged word of `extended_`, or `no_label`
  Rehearsal rehearsal_;
};

}  // namespace heed::tasks::detail
