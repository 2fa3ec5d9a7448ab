#include <heed/tasks/detail/privacy/rare_words.hpp>
#include <heed/tasks/detail/training/corpus.hpp>
#include <heed/tasks/detail/training/start.hpp>

namespace heed::tasks::detail {

datasets::Corpus with_targets(datasets::Corpus corpus, const TrainingExamples& examples) {
  if (corpus.lengths.total() == 0) throw Error("the training data has no text");
  if (examples.are_pairs) corpus.segments.resize(corpus.tokens.size());
  relabel(corpus, examples.labels);
  return corpus;
}

datasets::Tokenizer word_rules(const TrainingRun& run, const std::function<datasets::Tokenizer(int)>& learn) {
  const Archive* stopped = run.stopped();
  const datasets::Tokenizer rules =
      stopped != nullptr && stopped->contains("vocabulary/tokenizer")
          ? naming_source(*stopped,
                          [&] { return datasets::Tokenizer(stopped->texts("vocabulary/tokenizer")); })
      : run.options().keep_private_data ? datasets::detail::with_masking(learn(1), false)
                                        : datasets::detail::with_masking(learn(least_texts));
  return run.options().input == Input::pretokenized ? rules.pretokenized() : rules;
}

}  // namespace heed::tasks::detail
