#include "request.hpp"

#include <algorithm>
#include <heed/datasets/data_path.hpp>
#include <variant>

namespace heed::python {
namespace {

namespace nb = nanobind;
using tasks::detail::BuiltInTask;
using Field = std::variant<bool*, int*, std::uint64_t*, std::string*, std::optional<bool>*,
                           std::optional<int>*, std::optional<float>*>;

/// The flags whose fields in a request have types of their own.
struct Spelled {
  std::string format;
  std::string precision;
  std::string positions;
  // How the package gives labels back, which the checkpoint remembers.
  std::string label_type;
  std::string label_columns;
  std::optional<int> folds;
  bool pretokenized = false;
  bool no_attention = false;
};

using Fields = std::map<std::string_view, Field>;

Fields training_fields(tasks::Request& request, Spelled& spelled) {
  tasks::TrainOptions& training = request.training;
  return {{"dev", &request.dev.file},
          {"dev_target", &request.dev.answers},
          {"unlabelled", &request.unlabelled},
          {"labels", &request.labels},
          {"out", &training.out},
          {"overwrite", &training.overwrite},
          {"resume", &training.resume},
          {"checkpoint_every", &training.checkpoint_every},
          {"from_", &training.from},
          {"frozen_layers", &training.frozen_layers},
          {"vectors", &training.vectors},
          {"seed", &training.seed},
          {"epochs", &training.epochs},
          {"patience", &training.patience},
          {"batch_tokens", &training.batch_tokens},
          {"learning_rate", &training.learning_rate},
          {"dropout", &training.dropout},
          {"class_weights", &training.class_weights},
          {"target_accuracy", &training.target_accuracy},
          {"width", &training.width},
          {"heads", &training.heads},
          {"layers", &training.layers},
          {"max_length", &training.max_length},
          {"subwords", &training.subwords},
          {"teacher", &training.teacher},
          {"keep_labels", &training.keep_labels},
          {"replace_labels", &training.replace_labels},
          {"keep_private_data", &training.keep_private_data},
          {"precision", &spelled.precision},
          {"positions", &spelled.positions},
          {"no_attention", &spelled.no_attention},
          {"label_type", &spelled.label_type},
          {"label_columns", &spelled.label_columns}};
}

Fields fields_of(tasks::Request& request, Spelled& spelled, std::string_view command) {
  datasets::ReadOptions& reading = request.reading;
  Fields fields{{"file", &request.data.file},
                {"target", &request.data.answers},
                {"json", &request.json},
                {"answers_empty_texts", &request.answers_empty_texts},
                {"verbose", &request.training.verbose},
                {"encoding", &reading.encoding},
                {"sheet", &reading.sheet},
                {"text_column", &reading.text_column},
                {"pair_column", &reading.pair_column},
                {"label_column", &reading.label_column},
                {"label_separator", &reading.label_separator},
                {"tag_column", &reading.tag_column},
                {"header", &reading.header},
                {"skip_invalid", &reading.skip_invalid},
                {"exact_labels", &reading.exact_labels},
                {"tree_classes", &reading.tree_classes},
                {"all_phrases", &reading.all_phrases},
                {"format", &spelled.format},
                {"pretokenized", &spelled.pretokenized}};
  if (command == "train" || command == "audit") fields.merge(training_fields(request, spelled));
  if (command == "eval") fields.insert({{"unknown", &request.unknown}, {"against", &request.against}});
  if (command == "audit") fields.emplace("folds", &spelled.folds);
  return fields;
}

template <class Value>
Value value_of(nb::handle value, std::string_view name) {
  Value result{};
  if (nb::try_cast(value, result, /*convert=*/std::is_floating_point_v<Value>)) return result;
  const char* kind = std::is_same_v<Value, bool> ? "True or False"
                     : std::is_integral_v<Value> ? "a whole number"
                                                 : "a number";
  throw Error("{} takes {}, not {:.60}", name, kind, nb::repr(value).c_str());
}

struct Setter {
  nb::handle value;
  std::string_view name;

  void operator()(std::string* field) const { *field = text_of(value, name); }
  template <class Value>
  void operator()(Value* field) const {
    *field = value_of<Value>(value, name);
  }
  template <class Value>
  void operator()(std::optional<Value>* field) const {
    *field = value_of<Value>(value, name);
  }
};

std::string flag_named(std::string name) {
  std::ranges::replace(name, '_', '-');
  return "--" + name;
}

/// As in the command, a flag that some tasks list is refused for the others.
bool is_for_other_tasks(const BuiltInTask* task, std::string_view command, const std::string& name) {
  const auto takes = [&](const BuiltInTask* other) { return other->takes(flag_named(name), command); };
  return task != nullptr && !takes(task) && std::ranges::any_of(tasks::detail::all_tasks(), takes);
}

/// The flag of that name that a task describes itself, or null.
const tasks::detail::TaskFlag* own_flag(const BuiltInTask* task, std::string_view command,
                                        const std::string& name) {
  const std::string flag = flag_named(name);
  if (task == nullptr || !task->takes(flag, command)) return nullptr;
  const auto found = std::ranges::find_if(
      task->flags, [&](const auto& own) { return own.name == flag && !own.help.empty(); });
  return found == task->flags.end() ? nullptr : &*found;
}

double number_for(const tasks::detail::TaskFlag& flag, nb::handle value, std::string_view name) {
  if (flag.value.empty()) return value_of<bool>(value, name) ? 1 : 0;
  const double number = flag.value == "N" ? value_of<int>(value, name) : value_of<double>(value, name);
  if (!(number >= flag.least && number <= flag.most))
    throw Error("{} must be from {} to {}, not {}", name, flag.least, flag.most, number);
  return number;
}

void apply(const Spelled& spelled, tasks::Request& request) {
  tasks::TrainOptions& training = request.training;
  training.from = datasets::model_path(training.from);
  if (!spelled.format.empty()) request.reading.format = datasets::detail::format_named(spelled.format);
  if (!spelled.precision.empty() && spelled.precision != "auto")
    training.precision = detail::precision_named(spelled.precision);
  if (spelled.pretokenized) training.input = tasks::Input::pretokenized;
  if (spelled.no_attention) training.attention = false;
  if (!spelled.label_type.empty()) training.from_files.memory.set("config/label_type", spelled.label_type);
  if (!spelled.label_columns.empty())
    training.from_files.memory.set("config/label_columns", spelled.label_columns);
  if (spelled.folds) request.flags["--folds"] = *spelled.folds;
  if (spelled.positions.empty()) return;
  using enum tasks::Positions;
  const std::map<std::string_view, tasks::Positions> kinds{
      {"learned", learned}, {"sinusoidal", sinusoidal}, {"none", none}};
  if (!kinds.contains(spelled.positions))
    throw Error("positions takes learned, sinusoidal or none, not '{:.60}'", spelled.positions);
  training.positions = kinds.at(spelled.positions);
}

}  // namespace

std::string text_of(nb::handle value, std::string_view name) {
  if (nb::isinstance<nb::bytes>(value)) {
    const auto bytes = nb::borrow<nb::bytes>(value);
    return {bytes.c_str(), bytes.size()};
  }
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (text != nullptr) return {text, static_cast<std::size_t>(size)};
  PyErr_Clear();
  throw Error("{} takes text in valid Unicode, not {:.60}", name, nb::repr(value).c_str());
}

tasks::Request request_of(const nb::dict& flags, const BuiltInTask* task, std::string_view command) {
  tasks::Request request;
  Spelled spelled;
  const auto fields = fields_of(request, spelled, command);
  for (const auto [key, value] : flags) {
    if (value.is_none()) continue;
    const std::string name = text_of(key, "a flag's name");
    if (const auto* flag = own_flag(task, command, name)) {
      request.flags[flag->name] = number_for(*flag, value, name);
    } else if (const auto field = fields.find(name);
               field != fields.end() && (value.is(Py_False) || !is_for_other_tasks(task, command, name))) {
      std::visit(Setter{value, name}, field->second);
    } else {
      throw Error("{} is no option of {}{}", name, command, task != nullptr ? " for a " + task->name : "");
    }
  }
  apply(spelled, request);
  return request;
}

}  // namespace heed::python
