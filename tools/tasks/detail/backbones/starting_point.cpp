#include <heed/tasks/detail/backbones/starting_point.hpp>

namespace heed::tasks::detail {

datasets::Tokenizer word_rules(const TrainingRun& run, const std::function<datasets::Tokenizer()>& learn) {
  const Archive* stopped = run.stopped();
  const datasets::Tokenizer rules =
      stopped != nullptr && stopped->contains("vocabulary/tokenizer")
          ? naming_source(*stopped,
                          [&] { return datasets::Tokenizer(stopped->texts("vocabulary/tokenizer")); })
          : learn();
  return run.options().input == Input::pretokenized ? rules.pretokenized() : rules;
}

}  // namespace heed::tasks::detail
