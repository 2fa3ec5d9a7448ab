#pragma once

#include <heed/core/random.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>
#include <heed/tasks/detail/masked_lm/piece_spool.hpp>
#include <vector>

namespace heed::tasks::detail {

struct MaskedBatch {
  Ids ids;  // each sequence from [CLS] to [SEP], with some pieces hidden
  Lengths lengths;
  Ids positions;  // of the pieces to guess, among `ids`
  Ids answers;    // for each of those

  Index tokens() const { return ids.size(); }
};

struct MaskingOptions {
  Index batch_tokens = 1024;  // on average
  float rate = 0.15F;
  std::uint64_t seed = 1;
  /// How many pages are in memory at once.
  Index shard_pages = 64;
};

/// A source for optim::train, in bounded memory. Each epoch shuffles the pages of a spool into shards, and
/// then the sequences of each shard into batches. Any batch can be computed directly, so a run resumes
/// without reading the earlier ones. The spool must outlive it, and only one thread may use it.
class MaskedBatches {
 public:
  MaskedBatches(const PieceSpool& spool, datasets::PretrainedTokenizer pieces, const MaskingOptions& options);

  Index count(Index epoch) const;
  MaskedBatch batch(Index epoch, Index i, int rank = 0, int ranks = 1) const;
  std::uint64_t fingerprint() const;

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

  Random draws(std::string_view purpose, Index epoch) const;
  void plan(Index epoch) const;
  void load_shard(Index number) const;

  const PieceSpool& spool_;
  datasets::PretrainedTokenizer pieces_;
  MaskingOptions options_;
  mutable Plan plan_;
  mutable Shard shard_;
};

}  // namespace heed::tasks::detail
