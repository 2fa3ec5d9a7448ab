#include <cmath>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/metrics.hpp>

namespace heed::datasets {
namespace {

// Words written end to end without white space, and the extent of each.
struct WordExtents {
  std::string text;
  std::vector<std::pair<std::size_t, std::size_t>> extents;

  explicit WordExtents(std::span<const std::string> words) {
    for (const auto& word : words) {
      const std::size_t begin = text.size();
      for (std::size_t at = 0; at < word.size();) {
        const detail::Character c = detail::character_at(word, at);
        if (c.kind != detail::CharacterKind::space) text.append(word, at, c.size);
        at += c.size;
      }
      extents.emplace_back(begin, text.size());
    }
  }
};

Index longest_common_words(std::span<const std::string> a, std::span<const std::string> b) {
  std::vector<Index> row(b.size() + 1);
  std::vector<Index> above = row;
  for (const auto& word : a) {
    row.swap(above);
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = word == b[j] ? above[j] + 1 : std::max(row[j], above[j + 1]);
    }
  }
  return row.back();
}

}  // namespace

Matches& Matches::operator+=(const Matches& other) {
  expected += other.expected;
  predicted += other.predicted;
  correct += other.correct;
  return *this;
}

void Confusion::add(Id truth, Id predicted) {
  if (truth == no_label) return;
  if (truth < 0 || predicted < 0) throw Error("confusion: {} is not a label", std::min(truth, predicted));
  const Index correct = truth == predicted ? 1 : 0;
  ++cells_[{truth, predicted}];
  labels_[truth] += {.expected = 1, .correct = correct};
  labels_[predicted] += {.predicted = 1};
  total_ += {1, 1, correct};
}

void Confusion::add(const Ids& truth, const Ids& predicted) {
  if (truth.size() != predicted.size()) {
    throw Error("confusion: {} labels but {} predictions", truth.size(), predicted.size());
  }
  for (Index i = 0; i < truth.size(); ++i) add(truth[i], predicted[i]);
}

double Confusion::macro_f1() const {
  double sum = 0;
  for (const auto& [label, matches] : labels_) sum += matches.f1();
  return labels_.empty() ? 0 : sum / static_cast<double>(labels_.size());
}

double Confusion::majority_baseline() const {
  Index most = 0;
  for (const auto& [label, matches] : labels_) most = std::max(most, matches.expected);
  return detail::rate_of(most, count());
}

Matches Confusion::of(Id label) const {
  const auto found = labels_.find(label);
  return found == labels_.end() ? Matches{} : found->second;
}

Matches match_words(std::span<const std::string> truth, std::span<const std::string> predicted) {
  Matches matches{.expected = std::ssize(truth), .predicted = std::ssize(predicted)};
  const WordExtents a(truth);
  const WordExtents b(predicted);
  if (a.text == b.text) {
    decltype(a.extents) common;
    std::ranges::set_intersection(a.extents, b.extents, std::back_inserter(common));
    matches.correct = std::ssize(common);
  } else {
    matches.correct = longest_common_words(truth, predicted);
  }
  return matches;
}

double detail::expected_calibration_error(std::span<const Confidence> answers, int bins) {
  if (bins < 1) throw Error("expected_calibration_error: there cannot be {} bins", bins);
  std::vector<double> gaps(bins);
  for (const auto& [probability, correct] : answers) {
    if (std::isnan(probability) || probability < 0 || probability > 1) {
      throw Error("expected_calibration_error: {} is not a probability", probability);
    }
    gaps[std::min(static_cast<int>(probability * bins), bins - 1)] += probability - (correct ? 1 : 0);
  }
  double sum = 0;
  for (const double gap : gaps) sum += std::abs(gap);
  return answers.empty() ? 0 : sum / static_cast<double>(answers.size());
}

}  // namespace heed::datasets
