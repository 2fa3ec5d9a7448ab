#pragma once

#include <heed/datasets/metrics.hpp>
#include <vector>

// BIO tags: B-type begins a span, I-type continues it, and O is outside every span. In BIOES and BILOU,
// E-type or L-type counts as an I that ends its span, and S-type or U-type as such a B; in BMES, M-type is an
// I. B_type and type-B are other spellings, and the type may be left out. So may the letter: beside O, a run
// of LOCATION is a span.
namespace heed::datasets {

/// The tokens [begin, end).
struct TagSpan {
  Index begin = 0;
  Index end = 0;
  std::string type;

  bool operator==(const TagSpan&) const = default;
};

/// The spans of one sentence, read as conlleval and seqeval's default mode read them: an I that continues
/// nothing begins a span. A tag that is neither BIO nor a name counts as O. The words that `truth`, if given,
/// tags "_" are ignored.
std::vector<TagSpan> bio_spans(std::span<const std::string> tags, std::span<const std::string> truth = {});

/// Counts spans that are right in both extent and type.
struct SpanScores {
  Matches total;
  std::map<std::string, Matches> by_type;

  /// Adds one sentence, but for its words without a label. Throws if the sizes differ.
  void add(std::span<const std::string> truth, std::span<const std::string> predicted);
};

namespace detail {

/// Whether the labels are such tags, and at least one is not O. Beside O there may be a few strays: one, or
/// half as many as there are span tags.
bool is_bio(std::span<const std::string> labels);

/// As SpanScores::add, from the spans in order. Returns what it has added to the total.
Matches add_spans(SpanScores& scores, std::span<const TagSpan> expected, std::span<const TagSpan> predicted);

}  // namespace detail
}  // namespace heed::datasets
