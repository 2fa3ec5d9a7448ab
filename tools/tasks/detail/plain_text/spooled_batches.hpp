#pragma once

#include <functional>
#include <heed/core/lengths.hpp>
#include <heed/core/random.hpp>
#include <heed/tasks/detail/plain_text/piece_spool.hpp>

namespace heed::tasks::detail {

struct ShufflingOptions {
  Index batch_tokens = 1024;  // on average
  std::uint64_t seed = 1;
  /// How many pages are in memory at once.
  Index shard_pages = 64;
};

/// Batches of a spool's sequences, in bounded memory. Each epoch shuffles the pages into shards, and then the
/// sequences of each shard into batches. Any batch can be computed directly, so a run resumes without reading
/// the earlier ones. The spool must outlive it, and only one thread may use it.
class SpooledBatches {
 public:
  /// Gets a sequence, and its number in the spool.
  using Visit = std::function<void(std::span<const Id> ids, Index number)>;

  SpooledBatches(const PieceSpool& spool, const ShufflingOptions& options)
      : spool_(spool), options_(options) {}

  Index count(Index epoch) const;
  /// Visits a rank's share of batch `i`.
  void for_each_sequence(Index epoch, Index i, int rank, int ranks, const Visit& visit) const;
  /// `settings` is whatever else shapes the batches.
  std::uint64_t fingerprint(float settings) const;
  Random draws(std::string_view purpose, Index epoch) const;

 private:
  /// The order of an epoch.
  struct Plan {
    Index epoch = -1;
    std::vector<std::vector<PieceSpool::Page>> shards;
    std::vector<Index> first_batches;  // of each shard, and then their total
  };
  struct Shard {
    Index number = -1;
    std::vector<Id> ids;
    Lengths lengths;
    std::vector<Index> names;  // each sequence's number in the spool
    std::vector<Index> order;
  };

  void plan(Index epoch) const;
  void load_shard(Index number) const;

  const PieceSpool& spool_;
  ShufflingOptions options_;
  mutable Plan plan_;
  mutable Shard shard_;
};

}  // namespace heed::tasks::detail
