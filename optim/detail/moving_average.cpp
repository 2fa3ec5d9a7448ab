#include <algorithm>
#include <cmath>
#include <heed/core/detail/storage.hpp>
#include <heed/core/kernels/updates.hpp>
#include <heed/core/threads.hpp>
#include <heed/optim/detail/moving_average.hpp>

namespace heed::optim::detail {
namespace {

/// Calls `blend(first row, rows, decay)` for each run of rows in [begin, end) whose clocks agree.
template <class Blend>
void for_equal_clocks(const std::vector<double>& clocks, Index begin, Index end, double now,
                      const Blend& blend) {
  while (begin < end) {
    Index next = begin + 1;
    while (next < end && clocks[next] == clocks[begin]) ++next;
    blend(begin, next - begin, static_cast<float>(std::exp(now - clocks[begin])));
    begin = next;
  }
}

}  // namespace

double MovingAverage::tick(Index step, float decay) {
  const auto t = static_cast<double>(step);
  return std::log(std::min<double>(decay, (1 + t) / (10 + t)));
}

MovingAverage MovingAverage::of(const Tensor& weights, double now) {
  return {.values = detach(weights).clone(), .clocks = std::vector<double>(Rows(weights.shape()).count, now)};
}

void MovingAverage::catch_up(Index begin, Index end, Index width, const float* w, float* a, double now) {
  for_equal_clocks(clocks, begin, end, now, [&](Index row, Index rows, float decay) {
    kernels::scale_add(1 - decay, w + (row * width), decay, a + (row * width), rows * width);
  });
  std::fill(clocks.begin() + begin, clocks.begin() + end, now);
}

void MovingAverage::read_into(const Tensor& weights, double now) const {
  const Rows table(weights.shape());
  float* w = heed::detail::TensorAccess::write(weights);
  parallel_for(table.count, table.per_piece(), [&](Index begin, Index end) {
    for_equal_clocks(clocks, begin, end, now, [&](Index row, Index rows, float decay) {
      const Index offset = row * table.width;
      kernels::scale_add(decay, values.data() + offset, 1 - decay, w + offset, rows * table.width);
    });
  });
}

}  // namespace heed::optim::detail
