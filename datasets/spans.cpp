#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/metrics/span_tag.hpp>
#include <heed/datasets/spans.hpp>
#include <limits>

namespace heed::datasets {
namespace {

/// The B and the I that a label must follow. `opener` is `no_label` if it may follow any.
struct Predecessors {
  Id opener = no_label;
  Id inside = no_label;
};

std::vector<Predecessors> predecessors_of(std::span<const std::string> labels) {
  std::map<std::string_view, Predecessors> of_type;
  for (Id id = 0; id < std::ssize(labels); ++id) {
    const SpanTag tag(labels[id]);
    if (tag.role == 'O' || tag.closes) continue;
    (tag.role == 'B' ? of_type[tag.type].opener : of_type[tag.type].inside) = id;
  }
  std::vector<Predecessors> all;
  for (const auto& label : labels) {
    const SpanTag tag(label);
    all.push_back(tag.role == 'I' ? of_type[tag.type] : Predecessors());
  }
  return all;
}

}  // namespace

bool is_bio(std::span<const std::string> labels) {
  std::size_t spans = 0;
  std::size_t strays = 0;
  bool has_outside = false;
  bool has_bare_ends = false;  // without O, they split text into words
  for (const std::string& label : labels) {
    const SpanTag tag(label);
    spans += tag.role != 'O' ? 1 : 0;
    strays += tag.is_stray ? 1 : 0;
    has_outside = has_outside || (tag.role == 'O' && !tag.is_stray);
    has_bare_ends = has_bare_ends || (tag.closes && tag.type.empty());
  }
  return spans > 0 &&
         (has_outside ? strays <= std::max<std::size_t>(1, spans / 2) : strays == 0 && !has_bare_ends);
}

std::vector<TagSpan> bio_spans(std::span<const std::string> tags) {
  std::vector<TagSpan> spans;
  SpanTag previous("O");
  for (Index i = 0; i < std::ssize(tags); ++i) {
    const SpanTag tag(tags[i]);
    if (tag.continues(previous)) {
      ++spans.back().end;
    } else if (tag.role != 'O') {
      spans.push_back({i, i + 1, std::string(tag.type)});
    }
    previous = tag;
  }
  return spans;
}

void SpanScores::add(std::span<const std::string> truth, std::span<const std::string> predicted) {
  if (truth.size() != predicted.size()) {
    throw Error("spans: {} tags but {} predictions", truth.size(), predicted.size());
  }
  const auto count = [&](const TagSpan& span, const Matches& matches) {
    total += matches;
    by_type[span.type] += matches;
  };
  const auto expected = bio_spans(truth);
  for (const auto& span : expected) count(span, {.expected = 1});
  for (const auto& span : bio_spans(predicted)) {
    const auto rival = std::ranges::lower_bound(expected, span.begin, {}, &TagSpan::begin);
    count(span, {.predicted = 1, .correct = rival != expected.end() && *rival == span ? 1 : 0});
  }
}

bool bio_allows(std::string_view previous, std::string_view next) {
  const SpanTag tag(next);
  return tag.role != 'I' || tag.continues(SpanTag(previous));
}

// Viterbi's algorithm. A label may follow either any label or just two, so a step is linear in the labels.
std::vector<Id> best_bio_path(std::span<const float> scores, std::span<const std::string> labels) {
  const Index width = std::ssize(labels);
  if (width == 0 || std::ssize(scores) % width != 0) {
    throw Error("best_bio_path: {} scores do not fill rows of {} labels", scores.size(), width);
  }
  const Index length = std::ssize(scores) / width;
  const std::vector<Predecessors> predecessors = predecessors_of(labels);
  const auto best_of = [](const std::vector<double>& sums) {
    return static_cast<Id>(std::ranges::max_element(sums) - sums.begin());
  };

  std::vector<Id> came_from(scores.size());
  std::vector<double> sums(width);
  std::vector<double> next(width);
  for (Index t = 0; t < length; ++t) {
    const Id best = best_of(sums);
    for (Id label = 0; label < width; ++label) {
      const auto [opener, inside] = predecessors[label];
      Id from = best;
      if (opener != no_label) from = inside != no_label && sums[inside] > sums[opener] ? inside : opener;
      came_from[(t * width) + label] = from;
      next[label] = t == 0 && opener != no_label ? -std::numeric_limits<double>::infinity()
                                                 : sums[from] + scores[(t * width) + label];
    }
    sums.swap(next);
  }

  std::vector<Id> path(length);
  Id label = best_of(sums);
  for (Index t = length - 1; t >= 0; --t) {
    path[t] = label;
    label = came_from[(t * width) + label];
  }
  return path;
}

}  // namespace heed::datasets
