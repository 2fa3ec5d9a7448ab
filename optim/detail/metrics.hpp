#pragma once

#include <heed/optim/train.hpp>

namespace heed::optim::detail {

/// What `log_metric` has been given since the last row of history.
class MetricSums {
 public:
  MetricSums() = default;
  /// From a `stored()`.
  explicit MetricSums(const Archive& stored);
  /// The sum and the count under each name.
  Archive stored() const;

  void add(const std::string& name, double value);
  /// Gives the history's last row the means of rank 0, and starts afresh. All ranks must call it.
  void end_row(History& history);

 private:
  std::map<std::string, std::pair<double, double>> sums_;  // and counts
};

/// While one exists, `log_metric` on its thread adds to `sums`.
class MetricLog {
 public:
  MetricLog(MetricSums& sums, const char* prefix);
  ~MetricLog();
  MetricLog(const MetricLog&) = delete;
  MetricLog& operator=(const MetricLog&) = delete;

  void add(std::string_view name, double value) const { sums_.add(std::string(prefix_).append(name), value); }

 private:
  MetricSums& sums_;
  const char* prefix_;
  const MetricLog* outer_;
};

}  // namespace heed::optim::detail
