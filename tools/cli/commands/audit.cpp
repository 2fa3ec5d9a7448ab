#include <fmt/ranges.h>

#include <cmath>
#include <heed/core/threads.hpp>
#include <numeric>

#include "../tasks/task.hpp"
#include "command.hpp"
#include "training_flags.hpp"

namespace heed::cli {
namespace {

/// The mean and the standard deviation.
std::pair<double, double> spread_of(const std::vector<double>& scores) {
  const auto count = static_cast<double>(scores.size());
  const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / count;
  double squares = 0;
  for (const double score : scores) squares += (score - mean) * (score - mean);
  return {mean, std::sqrt(squares / (count - 1))};
}

Json audit_as_json(const Request& request, const FileAudit& audit, std::size_t most) {
  Json result{{"file", request.data.file},
              {"folds", request.folds},
              {"scores", Json::object()},
              {"suspects", Json::array()}};
  for (const auto& [name, scores] : audit.scores) {
    const auto [mean, deviation] = spread_of(scores);
    result["scores"][name] = {{"mean", mean}, {"deviation", deviation}, {"folds", scores}};
  }
  for (const tasks::Mistake& suspect : std::span(audit.suspects).first(most)) {
    const bool has_own_file = !audit.files.empty();
    Json entry{{"file", has_own_file ? audit.files[suspect.line - 1] : request.data.file},
               {audit.summary.unit == "record" ? "record" : "line", has_own_file ? 1 : suspect.line},
               {"given", suspect.expected},
               {"suggested", suspect.predicted},
               {"text", suspect.text}};
    if (suspect.probability > 0) entry["probability"] = in_digits(suspect.probability, 7);
    if (!suspect.pair.empty()) entry["pair"] = suspect.pair;
    result["suspects"].push_back(std::move(entry));
  }
  result["duplicates"] = Json::array();
  for (const auto& lines : audit.conflicts) {
    Json& group = result["duplicates"].emplace_back();
    for (const std::size_t line : lines) {
      if (!audit.files.empty()) group["files"].push_back(audit.files[line - 1]);
      if (audit.files.empty()) group[audit.summary.unit == "record" ? "records" : "lines"].push_back(line);
    }
  }
  return result;
}

void print_audit(const Request& request, const FileAudit& audit, std::size_t most) {
  print(fmt::format("over {} folds, the mean and the standard deviation:\n", request.folds));
  for (const auto& [name, scores] : audit.scores) {
    const auto [mean, deviation] = spread_of(scores);
    print(fmt::format("  {:<10} {:.4f} ± {:.4f}\n", name, mean, deviation));
  }
  print(fmt::format(
      "\nmost likely mislabelled ({} of {} disputed; --top sets how many), as given -> as suggested:\n", most,
      audit.suspects.size()));
  for (const tasks::Mistake& suspect : std::span(audit.suspects).first(most)) {
    const bool is_word = !suspect.before.empty() || !suspect.after.empty();
    const Fitted text = fit(is_word ? fmt::format("{} [{}] {}", suspect.before, suspect.text, suspect.after)
                                    : suspect.text + (suspect.pair.empty() ? "" : " | " + suspect.pair),
                            100);
    const auto named = [](const std::string& answer) {
      return answer.empty() ? "(none)" : printable(answer);
    };
    print(fmt::format("{}: {} -> {}{}  {}{}\n", audit.place(suspect.line), named(suspect.expected),
                      named(suspect.predicted),
                      suspect.probability > 0 ? fmt::format(" ({:.2f})", suspect.probability) : "", text.text,
                      text.is_cut ? "…" : ""));
  }
  print(fmt::format("\nduplicates that disagree: {}\n", audit.conflicts.size()));
  for (const auto& lines :
       std::span(audit.conflicts)
           .first(std::min<std::size_t>(audit.conflicts.size(), request.top.value_or(30)))) {
    Names others;
    for (const std::size_t line : std::span(lines).subspan(1))
      others.push_back(audit.files.empty() ? std::to_string(line) : audit.place(line));
    const std::string unit = fmt::format("{}{} ", audit.summary.unit, others.size() > 1 ? "s" : "");
    print(fmt::format("{}: the same text is in {}{}\n", audit.place(lines[0]),
                      audit.files.empty() ? unit : "", fmt::join(others, ", ")));
  }
}

void run_audit(Request& request, const Arguments& arguments) {
  const Task task = task_asked_for(request, arguments);
  if (task.audit == nullptr) throw UsageError("a {} has no labels to audit", request.task);
  complete_training_options(request);
  set_threads(request.threads);
  const FileAudit audit = task.audit(request);
  const std::size_t most = std::min<std::size_t>(
      audit.suspects.size(), request.top.value_or(request.json ? std::numeric_limits<int>::max() : 30));
  request.json ? print(json_line(audit_as_json(request, audit, most))) : print_audit(request, audit, most);
}

/// Without those that only tasks with nothing to audit have.
Flags auditing_flags(Request& request) {
  Flags flags = training_flags(request);
  const auto has_audit = [](const std::string& task) { return task_named(task, {}).audit != nullptr; };
  std::erase_if(flags, [&](const Flag& flag) {
    return !flag.tasks.empty() && std::ranges::none_of(flag.tasks, has_audit);
  });
  return flags;
}

}  // namespace

Command audit_command(Request& request) {
  return {.name = "audit",
          .summary = "Cross-validate, and list the labels that are most likely wrong",
          .examples = {"heed audit classifier reviews.csv"},
          .flags = Flags{task_flag(request),
                         {"file", &request.data.file, "The labelled examples", "FILE", true},
                         target_flag(request),
                         multi_label_flag(request),
                         number_flag("--folds", &request.folds,
                                     "Models to train, each without a part of the file (default: 5)", 2, 100),
                         number_flag("--top", &request.top, "Rows to list (default: 30, and in JSON all)", 1),
                         json_flag(request.json),
                         threads_flag(request.threads)} +
                   auditing_flags(request) + request.reading.flags(),
          .run = [&](const Arguments& arguments) { run_audit(request, arguments); }};
}

}  // namespace heed::cli
