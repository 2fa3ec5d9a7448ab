#include <charconv>
#include <cmath>
#include <heed/tasks/detail/report/report_data.hpp>

namespace heed::tasks::detail {

std::string ReportData::Metric::shown(double number, int decimals) const {
  return format == nullptr ? percent(number, decimals) : fmt::format(fmt::runtime(format), number);
}

void ReportData::add(const std::string& key, Metric metric) {
  if (!key.empty()) json[key] = metric.value;
  if (metric.interval) {
    json["interval"] = {metric.interval->low, metric.interval->high};
    json["interval_of"] = key;
  }
  metrics.push_back(std::move(metric));
}

void ReportData::add(const std::string& key, Classes table) {
  Json::object_t rows;  // appended to, as it finds a key by a linear search
  for (const auto& [label, score] : table.rows) rows.emplace_back(label, as_json(score));
  json[key] = std::move(rows);
  classes.push_back(std::move(table));
}

bool DevScore::beats_baseline() const {
  const double variance = is_correlation ? 1 : std::max(value * (1 - value), baseline * (1 - baseline));
  return items > 0 && value - baseline > 1.645 * std::sqrt(variance / static_cast<double>(items));
}

Json as_json(const Score& score) {
  return {{"precision", score.precision}, {"recall", score.recall}, {"f1", score.f1}, {"count", score.count}};
}

std::string percent(double rate, int decimals) {
  return fmt::format("{:.{}f}%", 100 * rate, decimals);
}

double in_digits(double value, int digits) {
  const std::string text = fmt::format("{:.{}g}", value, digits);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace heed::tasks::detail
