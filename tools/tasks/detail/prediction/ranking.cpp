#include <algorithm>
#include <cmath>
#include <heed/tasks/detail/prediction/ranking.hpp>

namespace heed::tasks::detail {

Ranking::Ranking(std::vector<Confidence> items) {
  std::ranges::sort(items, std::greater(), &Confidence::probability);
  for (Cut cut; const auto& [probability, correct] : items) {
    if (cut.items > 0 && probability == cut.threshold) cuts_.pop_back();
    cut = {probability, cut.items + 1, cut.correct + (correct ? 1 : 0)};
    cuts_.push_back(cut);
  }
}

Ranking::Cut Ranking::at(double threshold) const {
  const auto end = std::ranges::upper_bound(cuts_, threshold, std::greater(), &Cut::threshold);
  return end == cuts_.begin() ? Cut{threshold} : *std::prev(end);
}

Index Ranking::least_items_for(double accuracy) {
  return static_cast<Index>(std::ceil((1 - 1e-6) / (1 - accuracy)));
}

std::optional<Ranking::Cut> Ranking::widest_with(double accuracy) const {
  const auto found = std::find_if(cuts_.rbegin(), cuts_.rend(), [&](const Cut& cut) {
    return cut.accuracy() >= accuracy && cut.items >= least_items_for(accuracy);
  });
  return found == cuts_.rend() ? std::nullopt : std::optional(*found);
}

double Ranking::auroc() const {
  double area = 0;
  Cut last;
  for (const Cut& cut : cuts_) {
    const Index wrong = (cut.items - cut.correct) - (last.items - last.correct);
    area += static_cast<double>(wrong) * static_cast<double>(last.correct + cut.correct) / 2;
    last = cut;
  }
  return area / (static_cast<double>(last.correct) * static_cast<double>(last.items - last.correct));
}

double Ranking::average_precision() const {
  double sum = 0;
  Index found = 0;
  for (const Cut& cut : cuts_) {
    sum += static_cast<double>(cut.correct - found) * cut.accuracy();
    found = cut.correct;
  }
  return sum / static_cast<double>(found);
}

}  // namespace heed::tasks::detail
