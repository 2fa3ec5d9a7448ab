#pragma once

#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/plain_text/spooled_batches.hpp>
#include <heed/tasks/detail/plain_text/text_lines.hpp>

namespace heed::tasks::detail {

struct SpooledText {
  PieceSpool kept;
  PieceSpool held_out;
  std::vector<Index> counts;  // of each piece in `kept`
};

/// Tokenises the lines into sequences that fit the BERT's window, and holds out a `share` of the lines. That
/// goes by their text, so a repeated line is always on one side. Throws if no piece is left to guess.
SpooledText spool_lines(TextLines lines, const BertConfig& bert, const std::string& folder = {},
                        double share = 0, std::uint64_t seed = 1);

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
  Index shard_pages = 64;  // see ShufflingOptions
};

/// A source for optim::train. The spool must outlive it, and only one thread may use it.
class MaskedBatches {
 public:
  MaskedBatches(const PieceSpool& spool, datasets::PretrainedTokenizer pieces, const MaskingOptions& options);

  Index count(Index epoch) const { return sequences_.count(epoch); }
  MaskedBatch batch(Index epoch, Index i, int rank = 0, int ranks = 1) const;
  std::uint64_t fingerprint() const { return sequences_.fingerprint(rate_); }

 private:
  SpooledBatches sequences_;
  datasets::PretrainedTokenizer pieces_;
  float rate_;
};

}  // namespace heed::tasks::detail
