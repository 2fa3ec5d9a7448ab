#pragma once

#include <functional>
#include <heed/tasks/detail/backbones/backbone.hpp>
#include <mutex>
#include <unordered_map>

namespace heed::tasks::detail {

/// Caches a backbone's outputs for the dev set under one set of weights, so that calibration and the final
/// score need not run it again. Any number of threads may use it.
class EncodedBatches {
 public:
  /// The backbone's output, computed only if it lacks this batch.
  Tensor get(const Backbone& backbone, const datasets::Batch& batch, Unit unit);

  /// Under MPI, has each rank encode a share of the batches that `scoring` asks for, and then exchanges them.
  /// Meanwhile the other batches are zeros, so `scoring` must change nothing. All ranks must call it.
  void fill_across_ranks(const std::function<void()>& scoring);

 private:
  void exchange();

  bool takes_own_share_ = false;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Tensor> by_hash_;
  Index values_ = 0;
};

}  // namespace heed::tasks::detail
