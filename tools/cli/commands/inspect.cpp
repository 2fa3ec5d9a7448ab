#include <algorithm>
#include <cmath>
#include <filesystem>
#include <heed/core/detail/columns.hpp>
#include <heed/tasks/model_files.hpp>

// The checkpoint is first described as JSON. The text for the terminal is drawn from that, so the two agree.
#include "../arguments/options.hpp"
#include "../output.hpp"

namespace heed::cli {
namespace {

using heed::detail::fit;
using heed::detail::Fitted;
using heed::detail::padded;

/// The mean, spread and range are those of the finite values, and null if there are none.
Json statistics_of(const Tensor& tensor) {
  Index finite = 0;
  Index nan = 0;
  double sum = 0;
  float least = INFINITY;
  float most = -INFINITY;
  for (const float value : tensor.values()) {
    nan += std::isnan(value) ? 1 : 0;
    if (!std::isfinite(value)) continue;
    ++finite;
    sum += value;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  const double mean = sum / static_cast<double>(std::max<Index>(finite, 1));
  double squares = 0;
  for (const float value : tensor.values())
    squares += std::isfinite(value) ? (value - mean) * (value - mean) : 0;

  const auto if_any = [&](double number) { return finite > 0 ? Json(number) : Json(); };
  return {{"shape", std::vector<Index>(tensor.shape().begin(), tensor.shape().end())},
          {"count", tensor.size()},
          {"type", tensor.precision() == Precision::int8 ? "int8" : "float32"},
          {"mean", if_any(mean)},
          {"std", if_any(std::sqrt(squares / static_cast<double>(std::max<Index>(finite, 1))))},
          {"min", if_any(least)},
          {"max", if_any(most)},
          {"nan", nan},
          {"infinite", tensor.size() - finite - nan}};
}

/// The attributes are the numbers and strings, without the tensors and lists.
Json values_of(const Archive& group, bool attributes_only = false) {
  Json values = Json::object();
  const auto to_json = []<class Kind>(const Kind& value) {
    if constexpr (std::is_same_v<Kind, Tensor>) {
      return statistics_of(value);
    } else {
      return Json(value);
    }
  };
  for (const auto& [path, value] : group.entries()) {
    const bool is_attribute = std::holds_alternative<std::int64_t>(value) ||
                              std::holds_alternative<double>(value) ||
                              std::holds_alternative<std::string>(value);
    if (is_attribute || !attributes_only) values[path] = std::visit(to_json, value);
  }
  return values;
}

/// The main facts about a model. A member is left out if the file does not say.
Json summary_of(const Archive& checkpoint) {
  const Json origin = values_of(checkpoint.group("origin"), true);
  const Json settings = values_of(
      checkpoint.group(checkpoint.contains("training") ? "training/settings" : "origin/settings"), true);
  Json summary = Json::object();
  if (checkpoint.contains("vocabulary/labels")) summary["labels"] = checkpoint.texts("vocabulary/labels");
  if (settings.contains("seed")) summary["seed"] = settings["seed"];
  // A script's own model has only the fingerprint of its batches.
  if (settings.contains("data_fingerprint")) summary["data"] = settings["data_fingerprint"];
  for (const char* name : {"dev_metric", "dev_score", "heed_version", "examples", "data", "parent"}) {
    if (origin.contains(name)) summary[name] = origin[name];
  }
  summary["fingerprint"] = tasks::detail::fingerprint_of_model(checkpoint);
  return summary;
}

Json describe(const Archive& checkpoint, bool with_vocabulary) {
  Json report = {{"task", checkpoint.contains("task") ? checkpoint.text("task") : "custom"},
                 {"summary", summary_of(checkpoint)},
                 {"format_version", heed::detail::format_version_of(checkpoint)},
                 {"config", values_of(checkpoint.group("config"))},
                 {"parameter_count", 0},
                 {"parameters", Json::object()},
                 {"vocabulary_sizes", Json::object()},
                 {"history", values_of(checkpoint.group("history"))}};
  const Archive weights = checkpoint.group("parameters");
  Index count = 0;
  for (const auto& [path, value] : weights.entries()) {
    if (const auto* tensor = std::get_if<Tensor>(&value)) {
      report["parameters"][path] = statistics_of(*tensor);
      count += tensor->size();
    }
  }
  report["parameter_count"] = count;

  Json vocabulary = values_of(checkpoint.group("vocabulary"));
  for (const auto& [name, list] : vocabulary.items()) report["vocabulary_sizes"][name] = list.size();
  if (checkpoint.contains("training")) report["training"] = values_of(checkpoint.group("training"), true);
  if (with_vocabulary) report["vocabulary"] = std::move(vocabulary);
  return report;
}

std::string text_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  return value.is_null() ? "-" : heed::detail::printable_json(value);
}

using Table = std::vector<std::vector<std::string>>;

/// Prints nothing for an empty table.
void print_table(std::string_view heading, const Table& table) {
  if (table.empty()) return;
  std::vector<int> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], fit(row[i]).columns);
  }
  print(fmt::format("\n{}\n", printable(heading)));
  for (const auto& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += "  " + padded(row[i], i + 1 < row.size() ? widths[i] : 0);
    print(line + '\n');
  }
}

/// A row for each member of an object, or each element of an array.
Table pairs_of(const Json& values) {
  Table table;
  for (const auto& [name, value] : values.items()) table.push_back({name, text_of(value)});
  return table;
}

/// A row for each scope, with its total, and under it a row for each parameter.
Table tree_of(const Json& parameters) {
  Table table = {{"", "shape", "count", "mean", "std", "min", "max"}};
  std::string previous;
  for (const auto& [path, statistics] : parameters.items()) {
    std::string indent;
    std::size_t begin = 0;
    for (std::size_t slash = 0; (slash = path.find('/', begin)) != std::string::npos; begin = slash + 1) {
      const std::string scope = path.substr(0, slash + 1);
      if (!previous.starts_with(scope)) {
        Index total = 0;
        for (const auto& [other, its] : parameters.items())
          total += other.starts_with(scope) ? its["count"].get<Index>() : 0;
        table.push_back({indent + scope.substr(begin), "", std::to_string(total)});
      }
      indent += "  ";
    }
    auto& row = table.emplace_back();
    row = {indent + path.substr(begin), Shape(statistics["shape"].get<std::vector<Index>>()).str(),
           text_of(statistics["count"])};
    for (const char* figure : {"mean", "std", "min", "max"}) {
      row.push_back(statistics[figure].is_null() ? "-"
                                                 : fmt::format("{: .3g}", statistics[figure].get<double>()));
    }
    if (statistics["type"] == "int8") row.emplace_back("int8");
    if (statistics["nan"] != 0) row.push_back(text_of(statistics["nan"]) + " NaN");
    if (statistics["infinite"] != 0) row.push_back(text_of(statistics["infinite"]) + " infinite");
    previous = path;
  }
  return table;
}

/// A column for each list that is not empty, with the step first.
Table history_of(const Json& history) {
  std::vector<std::string> names;
  std::size_t rows = 0;
  for (const auto& [name, list] : history.items()) {
    if (!list.is_array() || list.empty()) continue;
    names.insert(name == "step" ? names.begin() : names.end(), name);
    rows = std::max(rows, list.size());
  }
  if (rows == 0) return {};
  Table table = {names};
  for (std::size_t i = 0; i < rows; ++i) {
    auto& row = table.emplace_back();
    for (const auto& name : names) row.push_back(i < history[name].size() ? text_of(history[name][i]) : "-");
  }
  for (const auto& [name, value] : history.items()) {
    if (!value.is_array()) table.push_back({fmt::format("{}: {}", name, text_of(value))});
  }
  return table;
}

Table summary_table(const Json& report) {
  const Json& summary = report["summary"];
  Table table{{"task", text_of(report["task"]) + (report.contains("training") ? ", unfinished" : "")}};
  const BuiltInTask* task = built_in_task(text_of(report["task"]));
  if (summary.contains("labels") && (task == nullptr || task->takes("--exact-labels", "train"))) {
    const Fitted names = fit(join(summary["labels"].get<Names>(), ", "), 200);
    table.push_back(
        {"labels", fmt::format("{}: {}{}", summary["labels"].size(), names.text, names.is_cut ? "..." : "")});
  }
  if (summary.contains("dev_score") && summary["dev_score"].is_number()) {
    const std::string metric = text_of(summary.value("dev_metric", Json()));
    const auto score = summary["dev_score"].get<double>();
    const std::string value = metric == "BLEU" || metric == "perplexity" ? fmt::format("{:.2f}", score)
                              : metric.starts_with("Pearson")            ? fmt::format("{:.4f}", score)
                                                              : fmt::format("{:.2f}%", 100 * score);
    table.push_back(
        {"dev score", fmt::format("{} {}{}", metric, value,
                                  report.value("format_version", 1) > 1 ? ", before quantising" : "")});
  }
  for (const auto& [member, name] : {std::pair{"seed", "seed"},
                                     {"heed_version", "trained by Heed"},
                                     {"examples", "examples"},
                                     {"data", "fingerprint of the data"},
                                     {"parent", "fingerprint of the parent"},
                                     {"fingerprint", "fingerprint of this model"}}) {
    if (summary.contains(member)) table.push_back({name, text_of(summary[member])});
  }
  return table;
}

void print_text(const std::string& file, const Json& report) {
  const bool own = report.contains("format_version");
  print(printable(fmt::format("{}: task {}, {}, {} parameters, {}", file, text_of(report["task"]),
                              own ? "format " + text_of(report["format_version"]) : "a Hugging Face folder",
                              text_of(report["parameter_count"]),
                              own ? "checksums verified" : "no checksums")) +
        '\n');
  print_table("Summary", summary_table(report));
  print_table("Settings", pairs_of(report["config"]));
  if (!report["parameters"].empty()) print_table("Parameters", tree_of(report["parameters"]));
  print_table("Vocabulary sizes", pairs_of(report["vocabulary_sizes"]));
  print_table("History", history_of(report["history"]));
  if (report.contains("training")) print_table("State of the run", pairs_of(report["training"]));
  if (!report.contains("vocabulary")) return;
  for (const auto& [name, list] : report["vocabulary"].items())
    print_table("Vocabulary: " + name, pairs_of(list));
}

void run_inspect(const Options& given) {
  Json report = describe(tasks::read_model(given.model), given.vocabulary);
  if (std::filesystem::is_directory(given.model)) report.erase("format_version");
  if (given.request.json) return print(json_line(report));
  print_text(given.model, report);
}

}  // namespace

Command inspect_command(Options& given) {
  return {
      .name = "inspect",
      .summary = "Verify a checkpoint, and show its settings, parameters and history",
      .examples = {"heed inspect model.h5 --vocabulary"},
      .flags = {{"model", &given.model, "A model, a resume file or a BERT folder", "MODEL.h5|FOLDER", true},
                {"--vocabulary", &given.vocabulary, "List the words and labels too"},
                json_flag(given.request.json)},
      .run = [&](const Arguments&) { run_inspect(given); }};
}

}  // namespace heed::cli
