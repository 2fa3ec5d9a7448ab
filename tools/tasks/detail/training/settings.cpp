#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <heed/tasks/detail/training/settings.hpp>
#include <utility>

namespace heed::tasks::detail {
namespace {

constexpr std::array<std::string_view, 3> position_names{"learned", "sinusoidal", "none"};
constexpr std::string_view feature_separator = "; ";

struct FieldWriter {
  using Value = Archive::Value;

  Value operator()(const int* value) const { return Index{*value}; }
  Value operator()(const bool* value) const { return Index{*value ? 1 : 0}; }
  /// By way of its shortest digits, so that 0.1 does not show as 0.10000000149.
  Value operator()(const float* value) const {
    const std::string digits = fmt::format("{}", *value);
    double widened = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), widened);
    return widened;
  }
  Value operator()(const Positions* value) const {
    return std::string(position_names.at(static_cast<std::size_t>(*value)));
  }
  Value operator()(const datasets::FeatureOptions* value) const {
    return fmt::format("{}", fmt::join(datasets::describe(*value), feature_separator));
  }
};

struct FieldReader {
  const Archive& file;
  std::string path;

  void operator()(int* value) const {
    if (!std::in_range<int>(file.integer(path))) throw Error("{} is out of range", path);
    *value = static_cast<int>(file.integer(path));
  }
  void operator()(bool* value) const { *value = file.integer(path) != 0; }
  void operator()(float* value) const { *value = static_cast<float>(file.real(path)); }
  void operator()(Positions* value) const {
    const auto* name = std::ranges::find(position_names, file.text(path));
    if (name == position_names.end()) throw Error("unknown positions '{}'", file.text(path));
    *value = static_cast<Positions>(name - position_names.begin());
  }
  void operator()(datasets::FeatureOptions* value) const {
    const std::string& text = file.text(path);
    std::vector<std::string> lines;
    for (std::size_t begin = 0; begin < text.size();) {
      const std::size_t end = std::min(text.find(feature_separator, begin), text.size());
      lines.push_back(text.substr(begin, end - begin));
      begin = end + feature_separator.size();
    }
    *value = datasets::parse_features(lines);
  }
};

}  // namespace

Fields joined(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void store(const Fields& fields, Archive& checkpoint) {
  for (const Field& field : fields) {
    checkpoint.set(fmt::format("config/{}", field.name), std::visit(FieldWriter(), field.value));
  }
}

void restore(const Fields& fields, const Archive& checkpoint) {
  for (const Field& field : fields) {
    const FieldReader reader{checkpoint, fmt::format("config/{}", field.name)};
    if (checkpoint.contains(reader.path)) {
      naming_source(checkpoint, [&] { std::visit(reader, field.value); });
    } else if (field.if_absent == Field::IfAbsent::zero) {
      std::visit([](auto* value) { *value = {}; }, field.value);
    }
  }
}

std::vector<std::string> list_in(const Archive& checkpoint, const std::string& name) {
  const std::string path = "vocabulary/" + name;
  return checkpoint.contains(path) ? checkpoint.texts(path) : std::vector<std::string>();
}

History read_history(const Archive& checkpoint) {
  History history;
  if (checkpoint.contains("history/step")) history.step = checkpoint.integers("history/step");
  if (checkpoint.contains("history/loss")) history.loss = checkpoint.reals("history/loss");
  if (checkpoint.contains("history/dev_score")) history.dev_score = checkpoint.reals("history/dev_score");
  if (checkpoint.contains("origin/examples")) history.examples = checkpoint.integer("origin/examples");
  return history;
}

void check_range(const char* name, double value, double least, double most) {
  if (std::isnan(value) || value < least || value > most) {
    throw Error("{} is {}, outside {} to {}", name, value, least, most);
  }
}

}  // namespace heed::tasks::detail
