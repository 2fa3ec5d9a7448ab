#pragma once

#include <functional>
#include <heed/core/tensor.hpp>
#include <heed/datasets/batches.hpp>
#include <mutex>
#include <unordered_map>

namespace heed::tasks::detail {

/// What one state of a backbone has given for the dev set, so that calibration and the final score need not
/// run it again. Any number of threads may use it.
class EncodedBatches {
 public:
  /// `encode()`, unless it has this batch already.
  Tensor get(const datasets::Batch& batch, int variant, const std::function<Tensor()>& encode);

 private:
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Tensor> by_hash_;
  Index values_ = 0;
};

}  // namespace heed::tasks::detail
