#include <algorithm>
#include <cmath>
#include <heed/tasks/detail/parser/arc_head.hpp>

namespace heed::tasks::detail {
namespace {

/// The least distance of each class, to either side.
constexpr std::array<Index, 9> distance_steps{1, 2, 3, 4, 5, 7, 10, 15, 25};
constexpr Index distance_classes = (2 * std::ssize(distance_steps)) + 1;

Index class_of_distance(Index distance) {
  const Index step = std::ranges::upper_bound(distance_steps, std::abs(distance)) - distance_steps.begin();
  return std::ssize(distance_steps) + (distance < 0 ? -step : step);
}

Index inner_width(Index width) {
  return std::min<Index>(width, 256);
}

/// `[words, classes] → [words, longest]`. Positions past a sentence's end are ruled out.
Tensor distance_scores(const Tensor& of_classes, const Lengths& sentences) {
  std::vector<Id> cells;
  cells.reserve(sentences.total() * sentences.longest());
  for (Index i = 0; i < sentences.size(); ++i) {
    for (Index word = 0; word < sentences[i]; ++word) {
      const Index row = (sentences.start(i) + word) * (distance_classes + 1);
      for (Index head = 0; head < sentences.longest(); ++head)
        cells.push_back(
            static_cast<Id>(row + (head < sentences[i] ? class_of_distance(head - word) : distance_classes)));
    }
  }
  const Tensor all = concatenate({of_classes, Tensor::full({sentences.total(), 1}, -1e9F)}, 1);
  return reshape(gather(reshape(all, {all.size()}), 0, std::move(cells)),
                 {sentences.total(), sentences.longest()});
}

}  // namespace

ArcHead::ArcHead(const Scope& scope, Index width, float dropout)
    : hidden_{.activation = Activation::gelu, .dropout = dropout},
      dependent_(scope / "dependent", width, inner_width(width)),
      query_(scope / "query", inner_width(width), inner_width(width)),
      key_(scope / "key", width, inner_width(width)),
      distance_(scope / "distance", inner_width(width), distance_classes) {}

Tensor ArcHead::logits(const Tensor& words, const Lengths& sentences) const {
  if (sentences.total() == 0) return key_(words);  // a rank's share may be empty
  const Index longest = sentences.longest();
  std::vector<Id> padded;     // the word at each position of each padded sentence
  std::vector<Id> positions;  // the position of each word in `padded`
  for (Index i = 0; i < sentences.size(); ++i) {
    for (Index position = 0; position < longest; ++position) {
      if (position < sentences[i]) positions.push_back(static_cast<Id>(padded.size()));
      padded.push_back(static_cast<Id>(position < sentences[i] ? sentences.start(i) + position : 0));
    }
  }
  const Tensor asking = dependent_(words, hidden_);
  const Index width = asking.shape()[1];
  const auto by_sentence = [&](const Tensor& rows) {
    return reshape(gather(rows, 0, padded), {sentences.size(), longest, width});
  };
  const Tensor products = matmul(by_sentence(query_(asking)), transpose(by_sentence(key_(words, hidden_))));
  const Tensor of_words = gather(reshape(products, {std::ssize(padded), longest}), 0, std::move(positions));
  return (of_words / std::sqrt(static_cast<float>(width))) + distance_scores(distance_(asking), sentences);
}

Tensor ArcHead::loss(const Tensor& logits, const Targets& targets) const {
  const Lengths& sentences = targets.lengths;
  std::vector<Id> heads(targets.labels.begin(), targets.labels.end());
  for (Index i = 0; i < sentences.size(); ++i) {
    for (Id& head : std::span(heads).subspan(sentences.start(i), sentences[i])) {
      const Index position = head - sentences.start(i);
      head = position >= 0 && position < sentences[i] ? static_cast<Id>(position) : no_label;
    }
  }
  return cross_entropy(logits, std::move(heads));
}

std::vector<Id> ArcHead::best_trees(const Tensor& words, const Lengths& sentences) const {
  const Tensor all = logits(words, sentences);
  const Index stride = sentences.longest();
  std::vector<Id> heads;
  for (Index i = 0; i < sentences.size(); ++i) {
    const Index first = sentences.start(i);
    for (const Id position : best_tree(all.data() + (first * stride), sentences[i], stride))
      heads.push_back(static_cast<Id>(first + position));
  }
  return heads;
}

RelationScorer::RelationScorer(const Scope& scope, Index width, Index relations, float dropout)
    : dropout_(dropout),
      governor_(scope / "governor", width, inner_width(width)),
      dependent_(scope / "dependent", width, inner_width(width), nn::Linear::Bias::no),
      logits_(scope / "logits", inner_width(width), relations) {}

Tensor RelationScorer::operator()(const Tensor& words, std::vector<Id> heads) const {
  std::ranges::replace(heads, no_label, 0);
  const Tensor both = dependent_(words, {.residual = gather(governor_(words), 0, std::move(heads))});
  return logits_(dropout(gelu(both), dropout_));
}

}  // namespace heed::tasks::detail
