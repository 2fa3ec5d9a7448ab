#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <heed/datasets/examples.hpp>
#include <heed/tasks/report.hpp>
#include <span>

namespace heed::tasks::detail {

/// The words [begin, end), with a few of their neighbours.
inline Mistake words_in_context(std::span<const std::string> words, std::size_t begin, std::size_t end,
                                std::size_t line) {
  constexpr std::size_t reach = 6;
  const auto part = [&](std::size_t first, std::size_t last) {
    return fmt::format("{}", fmt::join(words.subspan(first, last - first), " "));
  };
  return {.text = part(begin, end),
          .before = part(begin - std::min(begin, reach), begin),
          .after = part(end, std::min(words.size(), end + reach)),
          .line = line};
}

/// Keeps the 50 worst mistakes, the worst first.
class WorstMistakes {
 public:
  /// `describe` is called only if the mistake is among the worst so far.
  void add(double badness, const std::function<Mistake()>& describe) {
    constexpr Index most = 50;
    const auto index = std::ranges::upper_bound(badness_, badness, std::greater()) - badness_.begin();
    if (index == most) return;
    badness_.insert(badness_.begin() + index, badness);
    all.insert(all.begin() + index, describe());
    if (std::ssize(all) <= most) return;
    badness_.pop_back();
    all.pop_back();
  }

  std::vector<Mistake> all;

 private:
  std::vector<double> badness_;
};

inline Mistake mistake_in(const datasets::TextExample& example, std::string expected = {},
                          std::string predicted = {}, double probability = 0) {
  return {example.text,         "",          "",           std::move(expected),
          std::move(predicted), probability, example.pair, example.line};
}

/// What a model that has learned from the other folds makes of one fold of an audit.
struct FoldAudit {
  Report report;
  std::vector<const char*> metrics;  // the numbers of the report that the audit shows
  /// The answers that it disputes, each after a number that is the higher the more it doubts the answer.
  using Suspects = std::vector<std::pair<double, Mistake>>;
  Suspects suspects;
};

}  // namespace heed::tasks::detail
