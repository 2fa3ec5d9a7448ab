#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/metrics/span_tag.hpp>
#include <heed/datasets/spans.hpp>

namespace heed::datasets {

bool detail::is_bio(std::span<const std::string> labels) {
  std::size_t spans = 0;
  std::size_t strays = 0;
  std::size_t bare_types = 0;
  bool has_outside = false;
  bool has_bare_ends = false;  // without O, they split text into words
  for (const std::string& label : labels) {
    const SpanTag tag(label);
    spans += tag.role != 'O' ? 1 : 0;
    strays += tag.is_stray ? 1 : 0;
    bare_types += tag.is_stray && SpanTag::or_bare_type(label).role != 'O' ? 1 : 0;
    has_outside = has_outside || (tag.role == 'O' && !tag.is_stray);
    has_bare_ends = has_bare_ends || (tag.closes && tag.type.empty());
  }
  if (spans == 0) return has_outside && bare_types > 0 && strays <= bare_types + 1;
  return (has_outside ? strays <= std::max<std::size_t>(1, spans / 2) : strays == 0 && !has_bare_ends);
}

std::vector<TagSpan> bio_spans(std::span<const std::string> tags, std::span<const std::string> truth) {
  if (!truth.empty() && truth.size() != tags.size())
    throw Error("spans: {} tags but {} predictions", truth.size(), tags.size());
  std::vector<TagSpan> spans;
  SpanTag previous("O");
  for (Index i = 0; i < std::ssize(tags); ++i) {
    if (!truth.empty() && truth[i] == "_") continue;
    const SpanTag tag = SpanTag::or_bare_type(tags[i]);
    if (tag.continues(previous)) {
      spans.back().end = i + 1;
    } else if (tag.role != 'O') {
      spans.push_back({i, i + 1, std::string(tag.type)});
    }
    previous = tag;
  }
  return spans;
}

void SpanScores::add(std::span<const std::string> truth, std::span<const std::string> predicted) {
  if (truth.size() != predicted.size())
    throw Error("spans: {} tags but {} predictions", truth.size(), predicted.size());
  detail::add_spans(*this, bio_spans(truth, truth), bio_spans(predicted, truth));
}

Matches detail::add_spans(SpanScores& scores, std::span<const TagSpan> expected,
                          std::span<const TagSpan> predicted) {
  Matches own;
  const auto count = [&](const TagSpan& span, const Matches& matches) {
    own += matches;
    scores.by_type[span.type] += matches;
  };
  for (const auto& span : expected) count(span, {.expected = 1});
  for (const auto& span : predicted) {
    const auto rival = std::ranges::lower_bound(expected, span.begin, {}, &TagSpan::begin);
    count(span, {.predicted = 1, .correct = rival != expected.end() && *rival == span ? 1 : 0});
  }
  scores.total += own;
  return own;
}

}  // namespace heed::datasets
