#include <algorithm>
#include <array>
#include <charconv>
#include <heed/tasks/detail/settings.hpp>
#include <utility>

namespace heed::tasks::detail {
namespace {

constexpr std::array<std::string_view, 3> position_names{"learned", "sinusoidal", "none"};
constexpr std::string_view feature_separator = "; ";

}  // namespace

Setting to_setting(int value) {
  return std::int64_t{value};
}

/// By way of its shortest digits, so that 0.1 does not show as 0.10000000149.
Setting to_setting(float value) {
  const std::string digits = fmt::format("{}", value);
  double widened = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), widened);
  return widened;
}

Setting to_setting(Positions value) {
  return std::string(position_names.at(static_cast<std::size_t>(value)));
}

Setting to_setting(const datasets::FeatureOptions& value) {
  std::string text;
  for (const auto& line : datasets::describe(value)) {
    text.append(text.empty() ? "" : feature_separator).append(line);
  }
  return text;
}

void read_setting(const Archive& file, const std::string& path, int& value) {
  if (!std::in_range<int>(file.integer(path))) throw Error("{} is out of range", path);
  value = static_cast<int>(file.integer(path));
}

void read_setting(const Archive& file, const std::string& path, bool& value) {
  value = file.integer(path) != 0;
}

void read_setting(const Archive& file, const std::string& path, float& value) {
  value = static_cast<float>(file.real(path));
}

void read_setting(const Archive& file, const std::string& path, Positions& value) {
  const auto* name = std::ranges::find(position_names, file.text(path));
  if (name == position_names.end()) throw Error("unknown positions '{}'", file.text(path));
  value = static_cast<Positions>(name - position_names.begin());
}

void read_setting(const Archive& file, const std::string& path, datasets::FeatureOptions& value) {
  const std::string& text = file.text(path);
  std::vector<std::string> lines;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(feature_separator, begin), text.size());
    lines.push_back(text.substr(begin, end - begin));
    begin = end + feature_separator.size();
  }
  value = datasets::parse_features(lines);
}

void check_task(const Archive& checkpoint, std::string_view wanted) {
  const std::string& task = checkpoint.text("task");
  if (task == wanted) return;
  if (task == "custom") {
    throw Error(
        "{}: a custom model: its network is in the code of the script that saved it, so only that script can "
        "run it; 'heed inspect' shows what it holds",
        checkpoint.source());
  }
  if (task == "encoder") {
    throw Error("{}: a BERT without a trained head, so not a {}; train one --from it", checkpoint.source(),
                wanted);
  }
  if (task != "tagger" && task != "classifier" && task != "translator" && task != "masked-lm") {
    throw Error("{}: this release does not know the task '{}'", checkpoint.source(), task);
  }
  throw Error("{}: a {}, not a {}", checkpoint.source(), task, wanted);
}

History read_history(const Archive& checkpoint) {
  History history;
  if (checkpoint.contains("history/step")) history.step = checkpoint.integers("history/step");
  if (checkpoint.contains("history/loss")) history.loss = checkpoint.reals("history/loss");
  if (checkpoint.contains("history/dev_score")) history.dev_score = checkpoint.reals("history/dev_score");
  return history;
}

}  // namespace heed::tasks::detail
