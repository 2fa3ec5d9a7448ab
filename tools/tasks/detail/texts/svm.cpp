#include <heed/core/threads.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/texts/svm.hpp>
#include <unordered_map>

// The squared hinge loss, minimised by coordinate descent on its dual (Hsieh et al., 2008). Each n-gram is
// scaled by how informative naive Bayes finds it (Wang and Manning, 2012).
namespace heed::tasks::detail {
namespace {

using Weight = LinearModel::Weight;

constexpr float svm_tolerance = 0.1F;  // in the derivatives of the dual
constexpr int most_svm_passes = 100;
constexpr float least_scale = 0.5F;             // of an n-gram that naive Bayes finds no use for
constexpr float least_move = 0.004F;            // a weight that moves less is not worth storing
constexpr Index most_linear_weights = 1 << 22;  // 50 MB in a file

/// The problem with its n-grams numbered from 0, as columns. The bias is column 0.
struct NumberedProblem : SvmProblem {
  std::vector<Id> ngrams{LinearModel::bias};  // of each column
  std::vector<Id> counts{0};                  // the texts that have each
  Index occurrences = 0;
  std::vector<std::vector<std::pair<Id, float>>> first_weights;  // for each label, by column

  NumberedProblem(SvmProblem problem, const std::vector<Weight>& first, const OnProgress& progress)
      : SvmProblem(std::move(problem)), first_weights(costs.size()) {
    std::unordered_map<Id, Id> columns{{LinearModel::bias, 0}};
    for (NgramSet& text : texts) {
      for (Id& id : text.ids) {
        const auto [entry, is_new] = columns.try_emplace(id, static_cast<Id>(ngrams.size()));
        if (is_new) ngrams.push_back(id);
        if (is_new) counts.push_back(0);
        id = entry->second;
        ++counts[id];
      }
      occurrences += std::ssize(text.ids);
      progress(0);
    }
    for (const auto& [ngram, label, value] : first) {
      if (const auto found = columns.find(ngram); found != columns.end())
        first_weights[label].emplace_back(found->second, value);
    }
  }
};

/// One label against the rest.
class BinarySvm {
 public:
  BinarySvm(const NumberedProblem& problem, Id label)
      : problem_(problem),
        label_(label),
        weights_(problem.ngrams.size()),
        duals_(problem.texts.size()),
        order_(indices<Index>(problem.texts.size())),
        active_(order_.size()),
        random_(label) {
    for (const auto& [column, value] : problem.first_weights[label]) weights_[column] = value;
    set_scales();
    for (std::size_t text = 0; text < duals_.size(); ++text) goals_.push_back(goal_of(text));
  }

  bool is_solved() const { return passes_left_ == 0; }

  /// Visits each active text once. Shrinking: one far beyond the margin is skipped until the others converge.
  void pass() {
    std::vector<Index> active(order_.begin(), order_.begin() + static_cast<Index>(active_));
    random_.shuffle(active);
    float highest = 0;
    float lowest = 0;
    std::size_t kept = 0;
    for (std::size_t skipped = active_; const Index text : active) {
      const float derivative = update(text);
      const bool is_held_at_0 = goals_[text].is_hinge && duals_[text] == 0 && derivative > 0;
      order_[is_held_at_0 && derivative > shrink_above_ ? --skipped : kept++] = text;
      if (!is_held_at_0) highest = std::max(highest, derivative);
      lowest = std::min(lowest, derivative);
    }
    const bool has_converged = highest - lowest <= svm_tolerance;
    passes_left_ = has_converged && active_ == order_.size() ? 0 : passes_left_ - 1;
    active_ = has_converged ? order_.size() : kept;
    shrink_above_ = std::max(highest, svm_tolerance);
  }

  /// The changes of the weights, cut to the `most` that matter most.
  std::vector<Weight> moves(std::size_t most) {
    for (const auto& [column, value] : problem_.first_weights[label_]) weights_[column] -= value;
    const auto size_of = [&](Id column) {
      return weights_[column] * weights_[column] / squared_scales_[column];
    };
    std::vector<Id> columns;
    for (Id column = 0; column < std::ssize(weights_); ++column) {
      if (size_of(column) >= least_move * least_move) columns.push_back(column);
    }
    if (columns.size() > most) {
      std::ranges::nth_element(columns, columns.begin() + static_cast<Index>(most), {},
                               [&](Id column) { return std::pair(-size_of(column), column); });
      columns.resize(most);
    }
    std::vector<Weight> result;
    result.reserve(columns.size());
    for (const Id column : columns) result.push_back({problem_.ngrams[column], label_, weights_[column]});
    return result;
  }

 private:
  /// `sign × score` should be `margin`; or with a hinge, at least that.
  struct Goal {
    float sign;
    float margin;
    bool is_hinge;
  };

  Goal goal_of(std::size_t text) const {
    if (!problem_.values.empty()) return {1, problem_.values[text], false};
    if (problem_.is_rehearsed(text) && problem_.unrehearsed.contains(label_)) return {1, -INFINITY, true};
    if (!problem_.keeps_score(text, label_))
      return {problem_.is_positive(text, label_) ? 1.0F : -1.0F, 1, true};
    const float score = sum_over(problem_.texts[text], weights_, 1);
    return score < -0.5F ? Goal{-1, std::min(-score, 1.0F), true} : Goal{1, score, false};
  }

  /// The sum of `values` over the bias and the text's n-grams, each times its feature value to this `power`.
  static float sum_over(const NgramSet& ngrams, const std::vector<float>& values, int power) {
    float total = values[0];
    ngrams.for_each_kind([&](std::span<const Id> columns, float value) {
      float sum = 0;
      for (const Id column : columns) sum += values[column];
      total += sum * (power == 1 ? value : value * value);
    });
    return total;
  }

  /// Scales each n-gram by how much likelier it is on one side than on the other, and by how rare it is.
  /// A text's vector still has a length of about 1.
  void set_scales() {
    std::vector<float> own(weights_.size());  // the label's texts that have each n-gram
    double own_occurrences = 0;
    for (std::size_t text = 0; text < duals_.size(); ++text) {
      if (!problem_.is_positive(text, label_)) continue;
      for (const Id column : problem_.texts[text].ids) ++own[column];
      own_occurrences += static_cast<double>(problem_.texts[text].ids.size());
    }
    const auto share =
        static_cast<float>((own_occurrences + 1) / static_cast<double>(problem_.occurrences + 2));
    float trust = 4 * share * (1 - share);  // the ratios are unreliable if one side is small
    // For the rare one of two classes, they do harm.
    if (problem_.costs.size() == 2 && !problem_.targets.empty() && trust < 0.4F)
      trust *= trust * trust / 0.16F;
    const auto texts = static_cast<float>(duals_.size());
    squared_scales_ = std::move(own);
    double total = 1;
    for (std::size_t column = 0; column < squared_scales_.size(); ++column) {
      const auto count = static_cast<float>(problem_.counts[column]);
      const float inside = squared_scales_[column];
      const float ratio = ((inside / share) + 2) / (((count - inside) / (1 - share)) + 2);
      const float scale = least_scale + (trust * std::abs(std::log(ratio)));
      const float rarity = 1 + std::log((1 + texts) / (1 + count));
      squared_scales_[column] = scale * scale * rarity;
      total += count * squared_scales_[column];
    }
    const auto mean = static_cast<float>(total / static_cast<double>(problem_.occurrences + 1));
    for (float& squared_scale : squared_scales_) squared_scale /= mean;
    squared_scales_[0] = 1;
  }

  /// Minimises over one text's dual variable, and returns the derivative before the step.
  float update(Index text) {
    const NgramSet& ngrams = problem_.texts[text];
    // Without a hinge the loss has no flat side, and so its dual no bound.
    const auto [sign, margin, is_hinge] = goals_[text];
    const float diagonal = 0.5F / problem_.costs[problem_.targets.empty() ? label_ : problem_.targets[text]];
    float& dual = duals_[text];
    const float derivative = (sign * sum_over(ngrams, weights_, 1)) - margin + (diagonal * dual);
    if (is_hinge && dual == 0 && derivative >= 0) return derivative;

    const float unbounded = -derivative / (sum_over(ngrams, squared_scales_, 2) + diagonal);
    const float change = is_hinge ? std::max(unbounded, -dual) : unbounded;
    dual += change;
    weights_[0] += sign * change;
    ngrams.for_each_kind([&, move = sign * change](std::span<const Id> columns, float value) {
      const float step = move * value;
      for (const Id column : columns) weights_[column] += step * squared_scales_[column];
    });
    return derivative;
  }

  const NumberedProblem& problem_;
  Id label_;
  std::vector<float> weights_;         // for each column
  std::vector<float> squared_scales_;  // for each column: the square of its scale
  std::vector<Goal> goals_;            // for each text
  std::vector<float> duals_;           // for each text
  std::vector<Index> order_;           // the active texts, then the skipped ones
  std::size_t active_;
  float shrink_above_ = 1;
  int passes_left_ = most_svm_passes;
  Random random_;
};

}  // namespace

void fit_svm(LinearModel& model, SvmProblem problem, const OnProgress& progress) {
  std::vector<Weight> weights = model.weights();
  const NumberedProblem numbered(std::move(problem), weights, progress);
  const Index labels = std::ssize(numbered.costs);
  const bool is_mirrored = labels == 2 && !numbered.targets.empty();  // each is the other's opposite
  const Index distinct = is_mirrored ? 1 : labels;
  const auto most = static_cast<std::size_t>(std::max<Index>(most_linear_weights / labels, 64));
  // Threads meet after so many passes, which take a fraction of a second, to report progress.
  const Index passes_per_round = 1 + ((Index{1} << 26) / (numbered.occurrences + 1));

  for (Index first = 0; first < distinct; first += threads()) {
    const Index count = std::min<Index>(threads(), distinct - first);
    std::vector<std::optional<BinarySvm>> svms(count);
    while (!std::ranges::all_of(svms, [](const auto& svm) { return svm && svm->is_solved(); })) {
      parallel_for(count, 1, [&](Index i, Index /*end*/) {
        if (!svms[i]) svms[i].emplace(numbered, static_cast<Id>(first + i));
        for (Index pass = 0; pass < passes_per_round && !svms[i]->is_solved(); ++pass) svms[i]->pass();
      });
      progress(0);
    }
    for (auto& svm : svms) {
      for (const Weight& move : svm->moves(most)) {
        weights.push_back(move);
        if (is_mirrored) weights.push_back({move.ngram, 1, -move.value});
      }
    }
    progress(count);
  }
  model.set_weights(std::move(weights));
}

}  // namespace heed::tasks::detail
