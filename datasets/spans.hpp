#pragma once

#include <heed/datasets/metrics.hpp>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// BIO tags: B-type begins a span, I-type continues it, and O is outside every span. In BIOES and BILOU,
// E-type or L-type counts as an I that ends its span, and S-type or U-type as such a B; in BMES, M-type is an
// I. B_type and type-B are other spellings, and the type may be left out.
namespace heed::datasets {

/// Whether the labels are such tags, and at least one is not O. Beside O there may be a few strays: one, or
/// half as many as there are span tags.
bool is_bio(std::span<const std::string> labels);

/// The tokens [begin, end).
struct TagSpan {
  Index begin = 0;
  Index end = 0;
  std::string type;

  bool operator==(const TagSpan&) const = default;
};

/// The spans of one sentence, read as conlleval and seqeval's default mode read them: an I that continues
/// nothing begins a span. A tag that is not BIO counts as O.
std::vector<TagSpan> bio_spans(std::span<const std::string> tags);

/// Counts spans that are right in both extent and type.
struct SpanScores {
  Matches total;
  std::map<std::string, Matches> by_type;

  /// Adds one sentence. Throws if the sizes differ.
  void add(std::span<const std::string> truth, std::span<const std::string> predicted);
};

/// Whether `next` is well-formed after `previous`; a sentence starts as if after O.
bool bio_allows(std::string_view previous, std::string_view next);

/// The well-formed tags of one sentence with the highest sum of `scores`, which are `[tokens, labels]` logits
/// or log-probabilities. An I-type is free to begin a span if `labels` lacks its B-type.
/// Throws if the scores do not fill whole rows.
std::vector<Id> best_bio_path(std::span<const float> scores, std::span<const std::string> labels);

}  // namespace heed::datasets
