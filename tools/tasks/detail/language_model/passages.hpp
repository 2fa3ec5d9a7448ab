#pragma once

#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/plain_text/spooled_batches.hpp>

// A language model reads its text as one stream, cut into passages. The first token of a passage is only
// context: the last of the passage before, or the token that the tokeniser starts every text with.
namespace heed::tasks::detail {

struct PassageOptions {
  Index length;              // the tokens to predict in each
  Index held_out_every = 0;  // if positive, one passage in so many is held out
  std::string folder{};      // see PieceSpool
};

struct Passages {
  PieceSpool kept;
  PieceSpool held_out;
};

/// The model's end token comes between two files. Throws if there is no token to predict.
Passages spool_passages(const std::vector<std::string>& files, const std::string& encoding,
                        const BertConfig& model, const PassageOptions& options);

struct PassageBatch {
  Ids ids;
  Lengths lengths;
  Ids next;  // the token after each

  Index tokens() const { return ids.size(); }
};

/// A source for optim::train.
struct PassageBatches : SpooledBatches {
  using SpooledBatches::SpooledBatches;

  PassageBatch batch(Index epoch, Index i, int rank = 0, int ranks = 1) const;
  std::uint64_t fingerprint() const { return SpooledBatches::fingerprint(0); }
};

}  // namespace heed::tasks::detail
