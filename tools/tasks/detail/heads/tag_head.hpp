#pragma once

#include <heed/datasets/spans.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <heed/nn/layers.hpp>
#include <heed/optim/across_ranks.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>

namespace heed::tasks::detail {

/// One tag for each word.
struct TagHead {
  datasets::Vocabulary labels;
  nn::Linear logits;  // `[rows, width] → [rows, labels]`
  /// Chooses the best tags that form well-made spans, rather than the best tag of each word.
  bool mends_spans = false;

  TagHead(const Scope& scope, Index width, std::vector<std::string> names)
      : labels(std::move(names)), logits(scope, width, labels.size()) {
    if (labels.size() == 0) throw Error("it has no labels");
  }

  Tensor loss(const Tensor& row_vectors, const Ids& targets, const CrossEntropyOptions& scoring) const {
    return optim::across_ranks(cross_entropy(logits(row_vectors), targets, scoring));
  }

  /// From one sentence's `[words, labels]`.
  std::vector<Answer> decode(std::span<const float> of_words) const {
    const std::size_t width = labels.entries().size();
    const auto path = mends_spans ? datasets::best_bio_path(of_words, labels.entries()) : std::vector<Id>();
    std::vector<Answer> answers;
    for (std::size_t word = 0; word < of_words.size() / width; ++word) {
      const auto row = of_words.subspan(word * width, width);
      const Id tag = mends_spans ? path[word] : static_cast<Id>(std::ranges::max_element(row) - row.begin());
      answers.push_back({tag, probabilities(row)[tag]});
    }
    return answers;
  }

  std::vector<std::string> names(const std::vector<Answer>& answers) const {
    std::vector<std::string> tags;
    tags.reserve(answers.size());
    for (const Answer& answer : answers) tags.push_back(labels[answer.label]);
    return tags;
  }
};

}  // namespace heed::tasks::detail
