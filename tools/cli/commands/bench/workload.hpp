#pragma once

#include <heed/nn/encoder.hpp>
#include <heed/nn/positions.hpp>
#include <string>
#include <vector>

// The models and batches that `heed bench` times. tools/bench/speed_pytorch.py has the same ones in PyTorch.
namespace heed::cli {

struct Workload {
  std::string name;
  Index width;
  int layers;
  Index vocabulary;
  Index batch;  // sequences
  Index classes;
  bool pooled;       // one label a sequence, not one a token
  Index length = 0;  // of every sequence; 0 takes the lengths of real sentences

  /// The useful arithmetic of a forward pass; a training step has three times as much.
  double forward_flops(const Lengths& lengths) const;
};

const std::vector<Workload>& workloads();

struct WorkloadModel {
  nn::Embedding words;
  nn::LearnedPositions positions;
  nn::Encoder encoder;
  nn::Linear head;
  bool pooled;

  WorkloadModel(const Scope& scope, const Workload& workload);

  Tensor operator()(const Ids& ids, const Lengths& lengths) const;
};

struct WorkloadBatch {
  Ids ids;
  Lengths lengths;
  Ids labels;
};

/// Shuffled batches of Zipf-distributed ids. Sentence lengths come from HEED_DATA, or else are drawn, with a
/// note.
std::vector<WorkloadBatch> workload_batches(const Workload& workload);

}  // namespace heed::cli
