#pragma once

#include <fmt/ranges.h>

#include <heed/core/random.hpp>
#include <heed/datasets/split.hpp>
#include <map>
#include <set>

namespace heed::tasks::detail {

inline std::string answer_key(const datasets::TextExample& example) {
  return fmt::format("{}\n{}", fmt::join(std::set(example.labels.begin(), example.labels.end()), "\n"),
                     example.value);
}

inline std::string answer_key(const datasets::TaggedSentence& sentence) {
  return fmt::format("{}", fmt::join(sentence.tags, "\n"));
}

/// For each distinct text, the indices of the examples that have it, in the order of the file.
template <class Example>
std::vector<std::vector<std::size_t>> copies_in(std::span<const Example> examples) {
  std::map<std::uint64_t, std::size_t> group_of_text;
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const std::size_t index =
        group_of_text.try_emplace(datasets::detail::text_hash(examples[i]), groups.size()).first->second;
    groups.resize(group_of_text.size());
    groups[index].push_back(i);
  }
  return groups;
}

/// The fold of each example, stratified by answer. Copies of a text share one.
template <class Example>
std::vector<std::size_t> deal_into_folds(std::span<const Example> examples, std::size_t folds,
                                         std::uint64_t seed) {
  std::vector<std::vector<std::size_t>> groups = copies_in(examples);
  Random(seed).fork(fnv1a("folds")).shuffle(groups);
  std::multimap<std::string, const std::vector<std::size_t>*> by_answer;
  for (const auto& group : groups) by_answer.emplace(answer_key(examples[group[0]]), &group);
  std::vector<std::size_t> fold_of(examples.size());
  for (std::size_t index = 0; const auto& [answer, group] : by_answer) {
    for (const std::size_t i : *group) fold_of[i] = index % folds;
    ++index;
  }
  return fold_of;
}

}  // namespace heed::tasks::detail
