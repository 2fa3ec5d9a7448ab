#include <heed/autograd/recompute.hpp>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/detail/printable.hpp>
#include <heed/optim/detail/metrics.hpp>
#include <limits>
#include <utility>

namespace heed::optim {
namespace {
thread_local const detail::MetricLog* active_log = nullptr;
}

void log_metric(std::string_view name, double value) {
  if (name.empty() || name == "." || name.find('/') != std::string_view::npos ||
      heed::detail::shown(name) != name)
    throw Error(R"(log_metric: "{}" cannot be a name: it must be short, printable and without a slash)",
                heed::detail::shown(name));
  if (active_log != nullptr && !heed::detail::is_recomputing()) active_log->add(name, value);
}

namespace detail {

MetricSums::MetricSums(const Archive& stored) {
  for (const auto& entry : stored.entries()) {
    const std::vector<double>& numbers = stored.reals(entry.first);
    if (numbers.size() != 2) throw Error("{}: a metric has no sum and count", stored.source());
    sums_[entry.first] = {numbers[0], numbers[1]};
  }
}

Archive MetricSums::stored() const {
  Archive archive;
  for (const auto& [name, sum] : sums_) archive.set(name, std::vector{sum.first, sum.second});
  return archive;
}

void MetricSums::add(const std::string& name, double value) {
  auto& [sum, count] = sums_[name];
  sum += value;
  ++count;
}

void MetricSums::end_row(History& history) {
  Archive of_rank_0 = stored();
  heed::detail::collective::broadcast(of_rank_0);
  const MetricSums row(of_rank_0);
  for (const auto& entry : row.sums_) history.metrics.try_emplace(entry.first);
  for (auto& [name, means] : history.metrics) {
    means.resize(history.step.size(), std::numeric_limits<double>::quiet_NaN());
    if (const auto sum = row.sums_.find(name); sum != row.sums_.end())
      means.back() = sum->second.first / sum->second.second;
  }
  sums_.clear();
}

MetricLog::MetricLog(MetricSums& sums, const char* prefix)
    : sums_(sums), prefix_(prefix), outer_(std::exchange(active_log, this)) {}

MetricLog::~MetricLog() {
  active_log = outer_;
}

}  // namespace detail
}  // namespace heed::optim
