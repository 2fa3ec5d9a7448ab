#include "workload.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <heed/datasets/read.hpp>

#include "../../output.hpp"

namespace heed::cli {
namespace {

std::vector<Index> real_lengths(const Workload& workload, const std::string& folder) {
  std::vector<Index> lengths;
  if (workload.pooled) {
    for (const auto& example : datasets::read_labelled(folder + "/sst/stsa.binary.train").examples) {
      lengths.push_back(1 + std::ranges::count(example.text, ' '));
    }
  } else {
    for (const auto& sentence : datasets::read_tagged(folder + "/ud-ewt/en_ewt-ud-train.conllu").examples) {
      lengths.push_back(std::ssize(sentence.tokens));
    }
  }
  return lengths;
}

/// Gamma-distributed, with about the mean and the spread of the real ones.
std::vector<Index> drawn_lengths(const Workload& workload, Random& random) {
  const int shape = workload.pooled ? 4 : 2;
  const float mean = workload.pooled ? 19.3F : 16.3F;
  std::vector<Index> lengths(8000);
  for (Index& length : lengths) {
    float sum = 0;
    for (int i = 0; i < shape; ++i) sum -= std::log(1 - random.uniform());
    length = std::max<Index>(1, std::lround(sum * mean / static_cast<float>(shape)));
  }
  return lengths;
}

std::vector<Index> sequence_lengths(const Workload& workload, Random& random) {
  if (workload.length > 0) return std::vector<Index>(16 * workload.batch, workload.length);
  const char* folder = std::getenv("HEED_DATA");
  if (folder != nullptr && *folder != '\0') return real_lengths(workload, folder);
  note("HEED_DATA is not set, so the sentence lengths are drawn to resemble real ones");
  return drawn_lengths(workload, random);
}

}  // namespace

const std::vector<Workload>& workloads() {
  // name, width, layers, vocabulary, batch, classes, pooled, length
  static const std::vector<Workload> all{{"tagger", 128, 2, 20'000, 32, 17, false},
                                         {"sentiment", 256, 4, 16'000, 32, 2, true},
                                         {"long", 256, 4, 16'000, 4, 2, true, 512}};
  return all;
}

double Workload::forward_flops(const Lengths& lengths) const {
  const Index feed_forward = 4 * width;
  Index multiply_adds = 0;
  for (Index i = 0; i < lengths.size(); ++i) {
    const Index n = lengths[i];
    multiply_adds += layers * n * ((4 * width * width) + (2 * width * feed_forward) + (2 * n * width));
  }
  return 2 * static_cast<double>(multiply_adds);
}

WorkloadModel::WorkloadModel(const Scope& scope, const Workload& workload)
    : words(scope / "words", workload.vocabulary, workload.width),
      positions(scope / "positions", std::max<Index>(512, workload.length), workload.width),
      encoder(scope / "encoder",
              {.width = workload.width, .heads = 4, .layers = workload.layers, .dropout = 0.1F}),
      head(scope / "head", workload.width, workload.classes),
      pooled(workload.pooled) {}

Tensor WorkloadModel::operator()(const Ids& ids, const Lengths& lengths) const {
  const Tensor encoded = encoder(positions(words(ids), lengths), lengths);
  return head(pooled ? pool(encoded, lengths) : encoded);
}

std::vector<WorkloadBatch> workload_batches(const Workload& workload) {
  Random random(1);
  std::vector<Index> all = sequence_lengths(workload, random);
  random.shuffle(all);
  std::vector<WorkloadBatch> batches;
  for (Index first = 0; first < std::ssize(all); first += workload.batch) {
    const Lengths lengths(std::vector(
        all.begin() + first, all.begin() + std::min<Index>(first + workload.batch, std::ssize(all))));
    std::vector<Id> ids(lengths.total());
    for (Id& id : ids) id = static_cast<Id>(std::pow(workload.vocabulary, random.uniform())) - 1;
    std::vector<Id> labels(workload.pooled ? lengths.size() : lengths.total());
    for (Id& label : labels) label = static_cast<Id>(random.below(workload.classes));
    batches.push_back({std::move(ids), lengths, std::move(labels)});
  }
  return batches;
}

}  // namespace heed::cli
