#pragma once

#include <heed/autograd/checkpoint.hpp>
#include <heed/core/ids.hpp>
#include <heed/optim/train.hpp>

namespace heed::test {

/// Random words, each labelled with its remainder by 3, in batches of 2 to 9.
struct ToyData {
  struct Batch {
    Ids words;
    Ids labels;
    Index tokens() const { return words.size(); }
  };
  std::uint64_t seed = 1;
  Index batches = 5;

  Index count(Index /*epoch*/) const { return batches; }
  Batch batch(Index epoch, Index i, int rank, int ranks) const;
  std::uint64_t fingerprint() const { return seed; }
};

/// A run with all that resuming could get wrong: dropout, an inner tape, a lazy table, clipping, an average,
/// a schedule and dev scores. It takes 20 steps in 4 epochs.
struct Toy {
  struct Setup {
    std::uint64_t seed = 1;
    Index width = 8;
    float learning_rate = 0.05F;
  };

  Toy() : Toy("") {}
  explicit Toy(const std::string& out) : Toy(out, Setup{}) {}
  Toy(const std::string& out, const Setup& setup);
  Toy(const Toy&) = delete;
  Toy& operator=(const Toy&) = delete;

  Tensor loss(const ToyData::Batch& batch);
  optim::History train();
  /// Trains until `signal` comes, during batch number `batch` of this process. Throws if it does not.
  void train_until(int signal, Index batch);

  Parameters parameters;
  Tensor table;
  Tensor weight;
  optim::AdamW adam;
  ToyData data;
  optim::TrainOptions options;
  Index batches_seen = 0;
  /// Sees each training loss, after `batches_seen` has counted it, and may replace it.
  std::function<Tensor(const Tensor&)> on_loss;
};

/// The first path at which two archives differ in any bit, or "".
std::string first_difference(const Archive& a, const Archive& b);

}  // namespace heed::test
