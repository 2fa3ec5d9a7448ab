#include <fmt/ranges.h>
#include <cmath>
#include <heed/tasks/detail/files/answers.hpp>
#include <heed/tasks/detail/files/file_audit.hpp>
#include <numeric>

namespace heed::tasks::detail {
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
              {"folds", folds_of(request)},
              {"scores", Json::object()},
              {"suspects", Json::array()}};
  for (const auto& [name, scores] : audit.scores) {
    const auto [mean, deviation] = spread_of(scores);
    result["scores"][name] = {{"mean", mean}, {"deviation", deviation}, {"folds", scores}};
  }
  for (const Mistake& suspect : std::span(audit.suspects).first(most)) {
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

void write_table(const Request& request, const FileAudit& audit, std::size_t most) {
  write(request, fmt::format("over {} folds, the mean and the standard deviation:\n", folds_of(request)));
  for (const auto& [name, scores] : audit.scores) {
    const auto [mean, deviation] = spread_of(scores);
    write(request, fmt::format("  {:<10} {:.4f} ± {:.4f}\n", name, mean, deviation));
  }
  write(request,
        fmt::format(
            "\nmost likely mislabelled ({} of {} disputed; --top sets how many), as given -> as suggested:\n",
            most, audit.suspects.size()));
  for (const Mistake& suspect : std::span(audit.suspects).first(most)) {
    const bool is_word = !suspect.before.empty() || !suspect.after.empty();
    const Fitted text = fit(is_word ? fmt::format("{} [{}] {}", suspect.before, suspect.text, suspect.after)
                                    : suspect.text + (suspect.pair.empty() ? "" : " | " + suspect.pair),
                            100);
    const auto named = [](const std::string& answer) {
      return answer.empty() ? "(none)" : printable(answer);
    };
    write(request, fmt::format("{}: {} -> {}{}  {}{}\n", audit.location(suspect.line),
                               named(suspect.expected), named(suspect.predicted),
                               suspect.probability > 0 ? fmt::format(" ({:.2f})", suspect.probability) : "",
                               text.text, text.is_cut ? "…" : ""));
  }
  write(request, fmt::format("\nduplicates that disagree: {}\n", audit.conflicts.size()));
  for (const auto& lines :
       std::span(audit.conflicts)
           .first(std::min<std::size_t>(audit.conflicts.size(), top_of(request).value_or(30)))) {
    Names others;
    for (const std::size_t line : std::span(lines).subspan(1))
      others.push_back(audit.files.empty() ? std::to_string(line) : audit.location(line));
    const std::string unit = fmt::format("{}{} ", audit.summary.unit, others.size() > 1 ? "s" : "");
    write(request, fmt::format("{}: the same text is in {}{}\n", audit.location(lines[0]),
                               audit.files.empty() ? unit : "", fmt::join(others, ", ")));
  }
}

}  // namespace

std::string FileAudit::location(std::size_t line) const {
  return printable(files.empty() ? summary.place(line) : files[line - 1]);
}

int folds_of(const Request& request) {
  return static_cast<int>(flag_of(request, "--folds").value_or(5));
}

void write_audit(const Request& request, const FileAudit& audit) {
  const std::size_t most = std::min<std::size_t>(
      audit.suspects.size(), top_of(request).value_or(request.json ? std::numeric_limits<int>::max() : 30));
  request.json ? write(request, json_line(audit_as_json(request, audit, most)))
               : write_table(request, audit, most);
}

}  // namespace heed::tasks::detail
