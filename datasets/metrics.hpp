#pragma once

#include <heed/core/ids.hpp>
#include <map>
#include <span>
#include <string>
#include <utility>

// Rates are fractions of 1, and 0 where there is nothing to divide by.
namespace heed::datasets {
namespace detail {
inline double rate_of(Index part, Index whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}
}  // namespace detail

/// How many things were to be found, how many were proposed, and how many of those were right.
struct Matches {
  Index expected = 0;
  Index predicted = 0;
  Index correct = 0;

  double precision() const { return detail::rate_of(correct, predicted); }
  double recall() const { return detail::rate_of(correct, expected); }
  double f1() const { return detail::rate_of(2 * correct, expected + predicted); }
  Matches& operator+=(const Matches& other);
  bool operator==(const Matches&) const = default;
};

/// Counts pairs of true and predicted labels. It stores only the pairs that occur.
class Confusion {
 public:
  /// Ignores an item whose truth is `no_label`. Throws on any other negative id.
  void add(Id truth, Id predicted);
  /// Throws if the sizes differ.
  void add(const Ids& truth, const Ids& predicted);

  Index count() const { return total_.expected; }
  double accuracy() const { return total_.recall(); }
  /// The mean F1 of the labels that were true or predicted at least once.
  double macro_f1() const;
  /// The accuracy of always answering the label that is most often true.
  double majority_baseline() const;
  Matches of(Id label) const;
  /// (truth, predicted) → count, without the zeros.
  const std::map<std::pair<Id, Id>, Index>& cells() const { return cells_; }

 private:
  std::map<std::pair<Id, Id>, Index> cells_;
  std::map<Id, Matches> labels_;
  Matches total_;
};

/// Compares two tokenisations of one text: a word is right if it covers the same characters, white space
/// aside. Where the two spell the text differently ("del" and "de el"), only equal words match.
Matches match_words(std::span<const std::string> truth, std::span<const std::string> predicted);

namespace detail {

/// The probability that a model gave its answer, and whether the answer was right.
struct Confidence {
  double probability = 0;
  bool correct = false;
};

/// The gap between confidence and accuracy within bins of equal width, averaged over the answers.
/// Throws if a probability is not in [0, 1] or there is no bin.
double expected_calibration_error(std::span<const Confidence> answers, int bins = 10);

}  // namespace detail
}  // namespace heed::datasets
