#include <fmt/ranges.h>

#include <heed/datasets/detail/io/strings.hpp>
#include <heed/tasks/detail/settings.hpp>

namespace heed::tasks::detail {

TextField as_text(Positions& positions) {
  static constexpr std::array<std::string_view, 3> names{"learned", "sinusoidal", "none"};
  return heed::detail::by_name(positions, names);
}

TextField as_text(datasets::FeatureOptions& features) {
  return {[&] { return fmt::format("{}", fmt::join(datasets::detail::describe(features), "; ")); },
          [&](const std::string& text) {
            const auto lines = datasets::files::split_at(text, ';');
            features = datasets::detail::parse_features({lines.begin(), lines.end()});
          }};
}

std::vector<std::string> list_in(const Archive& checkpoint, const std::string& name) {
  const std::string path = "vocabulary/" + name;
  return checkpoint.contains(path) ? checkpoint.texts(path) : std::vector<std::string>();
}

optim::History read_history(const Archive& checkpoint) {
  optim::History history;
  if (checkpoint.contains("history/step")) history.step = checkpoint.integers("history/step");
  if (checkpoint.contains("history/loss")) history.loss = checkpoint.reals("history/loss");
  if (checkpoint.contains("history/dev_score")) history.dev_score = checkpoint.reals("history/dev_score");
  for (const Archive metrics = checkpoint.group("history/metrics"); const auto& entry : metrics.entries())
    history.metrics[entry.first] = metrics.reals(entry.first);
  return history;
}

datasets::Tokenizer word_rules_in(const Archive& checkpoint) {
  return naming_source(checkpoint,
                       [&] { return datasets::Tokenizer(checkpoint.texts("vocabulary/tokenizer")); });
}

}  // namespace heed::tasks::detail
