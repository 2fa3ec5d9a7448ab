#pragma once

#include <heed/core/ids.hpp>
#include <heed/nn/layers.hpp>
#include <heed/tasks/head.hpp>
#include <vector>

// Dependency trees (Dozat and Manning, 2017). Words are numbered through the batch; a root is its own head.
namespace heed::tasks::detail {

/// The head of each word in the best tree with one root, which may be non-projective. Row d of `scores` rates
/// each word as the head of d, and d itself for being the root; the root is returned as its own head.
/// Rows lie `stride` apart. Time and memory are quadratic.
std::vector<Id> best_tree(const float* scores, Index words, Index stride);

/// Scores each word's possible heads as attention does: the word is the query, and all words are the keys.
class ArcHead final : public Head {
 public:
  /// Scores are quadratic, so a longer sentence is parsed in parts.
  static constexpr Index most_words = 500;

  ArcHead(const Scope& scope, Index width, float dropout);

  /// `[words, width] → [words, longest sentence]`. A column is a position in the word's sentence.
  Tensor logits(const Tensor& words, const Lengths& sentences) const override;
  /// The labels are the heads of the words, or `no_label`.
  Tensor loss(const Tensor& logits, const Targets& targets) const override;
  /// A tree for each sentence.
  std::vector<Id> best_trees(const Tensor& words, const Lengths& sentences) const;

 private:
  LinearOptions hidden_;
  nn::Linear dependent_;
  nn::Linear query_;
  nn::Linear key_;
  nn::Linear distance_;  // a score for each class of distance to the head
};

/// Names the relation of each word to its head.
class RelationScorer {
 public:
  RelationScorer(const Scope& scope, Index width, Index relations, float dropout);

  /// → `[words, relations]`. A head may be `no_label`.
  Tensor operator()(const Tensor& words, std::vector<Id> heads) const;

 private:
  float dropout_;
  nn::Linear governor_;
  nn::Linear dependent_;
  nn::Linear logits_;
};

}  // namespace heed::tasks::detail
