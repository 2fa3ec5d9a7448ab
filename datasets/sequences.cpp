#include <algorithm>
#include <cmath>
#include <heed/core/random.hpp>
#include <heed/datasets/sequences.hpp>
#include <numeric>

namespace heed::datasets {
namespace {

std::string shape_or_absent(const Tensor& tensor) {
  return tensor.defined() ? tensor.shape().str() : "absent";
}

/// Checks that the sequences can share a batch.
Lengths checked_lengths(std::span<const Sequence> sequences) {
  const auto finite = [](const Tensor& tensor) {
    return std::ranges::all_of(tensor.values(), [](float value) { return std::isfinite(value); });
  };
  std::vector<Index> lengths;
  for (const auto& [values, label, target] : sequences) {
    const Sequence& first = sequences.front();
    if (values.rank() != 2) {
      throw Error("batches: the values of sequence {} are {}, not [length, width]", lengths.size(),
                  shape_or_absent(values));
    }
    if (values.shape()[1] != first.values.shape()[1]) {
      throw Error("batches: sequence {} is {} but the first is {}: the widths differ", lengths.size(),
                  values.shape().str(), first.values.shape().str());
    }
    if (target.defined() != first.target.defined() || target.shape() != first.target.shape()) {
      throw Error("batches: the target of sequence {} is {}, but that of the first is {}", lengths.size(),
                  shape_or_absent(target), shape_or_absent(first.target));
    }
    if (!finite(values) || !finite(target)) {
      throw Error("batches: sequence {} holds NaN or an infinity", lengths.size());
    }
    lengths.push_back(values.shape()[0]);
  }
  return lengths;
}

/// A rank's share may be empty; the first sequence still gives it its shapes.
SequenceBatch lay_end_to_end(std::span<const Sequence> sequences, std::span<const Index> chosen) {
  std::vector<Index> lengths;
  std::vector<Id> labels;
  for (const Index i : chosen) {
    lengths.push_back(sequences[i].values.shape()[0]);
    labels.push_back(sequences[i].label);
  }
  const auto joined = [&](Tensor Sequence::* part, const Shape& shape) {
    Tensor whole = Tensor::empty(shape);
    float* end = whole.mutable_data();
    for (const Index i : chosen) end = std::ranges::copy((sequences[i].*part).values(), end).out;
    return whole;
  };

  const Sequence& first = sequences.front();
  SequenceBatch batch{
      .lengths = lengths, .labels = std::move(labels), .examples = {chosen.begin(), chosen.end()}};
  batch.values = joined(&Sequence::values, first.values.shape().with(0, batch.tokens()));
  if (first.target.defined()) {
    std::vector<Index> sizes{std::ssize(chosen)};
    for (const Index size : first.target.shape()) sizes.push_back(size);
    batch.targets = joined(&Sequence::target, Shape(sizes));
  }
  return batch;
}

}  // namespace

detail::SequenceBatches::SequenceBatches(std::vector<Sequence> sequences, const BatchOptions& options)
    : sequences_(std::move(sequences)),
      options_(options),
      plan_(checked_lengths(sequences_), {options.tokens, options.shuffle, options.seed}) {
  if (options.epochs < 0) throw Error("batches: epochs ({}) must be 0 or more", options.epochs);
  count(0);  // refuses a bad budget now
}

SequenceBatch detail::SequenceBatches::batch(Index epoch, Index i, int rank, int ranks) const {
  return lay_end_to_end(sequences_, plan_.examples(epoch, i, rank, ranks));
}

std::uint64_t detail::SequenceBatches::fingerprint() const {
  std::uint64_t hash = 0;
  const auto add = [&](std::uint64_t value) { hash = Random(hash ^ value).next(); };
  for (const auto& [values, label, target] : sequences_) {
    add(label);
    for (const Tensor* tensor : {&values, &target}) {
      for (const Index size : tensor->shape()) add(size);
      add(fnv1a({reinterpret_cast<const char*>(tensor->data()), tensor->values().size_bytes()}));
    }
  }
  add(options_.tokens);
  add(options_.shuffle ? 1 : 0);
  add(options_.seed);
  return hash;
}

SequenceBatch sequence_batch(std::span<const Sequence> sequences) {
  if (sequences.empty()) throw Error("sequence_batch: there are no sequences");
  std::vector<Index> all(checked_lengths(sequences).size());
  std::iota(all.begin(), all.end(), 0);
  return lay_end_to_end(sequences, all);
}

}  // namespace heed::datasets
