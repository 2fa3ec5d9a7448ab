#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/datasets/spans.hpp>
#include <limits>

namespace heed::datasets {
namespace {

struct BioTag {
  char role = 'O';
  std::string_view type;

  explicit BioTag(std::string_view tag) {
    if (tag.empty() || (tag[0] != 'B' && tag[0] != 'I') || (tag.size() > 1 && tag[1] != '-')) return;
    role = tag[0];
    type = tag.substr(std::min<std::size_t>(2, tag.size()));
  }

  bool continues(const BioTag& previous) const {
    return role == 'I' && previous.role != 'O' && previous.type == type;
  }
};

// For each I label, the B label of its type; `no_label` for a label that may follow any.
std::vector<Id> span_openers(std::span<const std::string> labels) {
  std::map<std::string_view, Id> opener_of_type;
  for (Id id = 0; id < std::ssize(labels); ++id) {
    if (const BioTag tag(labels[id]); tag.role == 'B') opener_of_type.emplace(tag.type, id);
  }
  std::vector<Id> openers;
  for (const auto& label : labels) {
    const BioTag tag(label);
    const auto found = opener_of_type.find(tag.type);
    openers.push_back(tag.role == 'I' && found != opener_of_type.end() ? found->second : no_label);
  }
  return openers;
}

}  // namespace

bool is_bio(std::span<const std::string> labels) {
  const auto in_span = [](const std::string& label) { return BioTag(label).role != 'O'; };
  return std::ranges::any_of(labels, in_span) && std::ranges::all_of(labels, [&](const std::string& label) {
           return label == "O" || in_span(label);
         });
}

std::vector<TagSpan> bio_spans(std::span<const std::string> tags) {
  std::vector<TagSpan> spans;
  BioTag previous("O");
  for (Index i = 0; i < std::ssize(tags); ++i) {
    const BioTag tag(tags[i]);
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
  const BioTag tag(next);
  return tag.role != 'I' || tag.continues(BioTag(previous));
}

// Viterbi's algorithm. A label may follow either any label or just two, so a step is linear in the labels.
std::vector<Id> best_bio_path(std::span<const float> scores, std::span<const std::string> labels) {
  const Index width = std::ssize(labels);
  if (width == 0 || std::ssize(scores) % width != 0) {
    throw Error("best_bio_path: {} scores do not fill rows of {} labels", scores.size(), width);
  }
  const Index length = std::ssize(scores) / width;
  const std::vector<Id> openers = span_openers(labels);
  const auto best_of = [](const std::vector<double>& sums) {
    return static_cast<Id>(std::ranges::max_element(sums) - sums.begin());
  };

  std::vector<Id> came_from(scores.size());
  std::vector<double> sums(width);
  std::vector<double> next(width);
  for (Index t = 0; t < length; ++t) {
    const Id best = best_of(sums);
    for (Id label = 0; label < width; ++label) {
      const Id opener = openers[label];
      Id from = best;
      if (opener != no_label) from = sums[label] > sums[opener] ? label : opener;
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
