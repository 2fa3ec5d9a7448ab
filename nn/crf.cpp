#include <cmath>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/nn/crf.hpp>
#include <limits>
#include <numeric>

namespace heed::nn {
namespace {

/// Returns the number of tags.
Index check_chain(const Tensor& scores, const Tensor& transitions, const Lengths& lengths) {
  heed::detail::naming_layer(transitions, [&] { heed::detail::require_sequences("crf", scores, lengths); });
  const Index tags = scores.shape()[1];
  if (tags == 0 || !transitions.defined() || transitions.shape() != Shape{tags + 1, tags + 1}) {
    throw Error("crf: scores {} do not fit transitions {}{}", scores.shape().str(), transitions.shape().str(),
                heed::detail::in_layer(transitions));
  }
  return tags;
}

/// Sums over all sequences of tags by the forward-backward algorithm. It multiplies odds rather than adding
/// logarithms, which saves an exponential for each pair of tags, and rescales them at every token.
class Chain {
 public:
  explicit Chain(const Tensor& transitions) : tags_(transitions.shape()[0] - 1), odds_(transitions.size()) {
    std::ranges::transform(transitions.values(), odds_.begin(), [](double score) { return std::exp(score); });
  }

  /// For one sequence, which is not empty, and whose `known` tags, if any, are fixed. Returns the log of the
  /// sum. Adds `sign` times the probability of each tag to `of_tags`, and of each transition to
  /// `of_transitions`, if given.
  double sum(const float* scores, Index length, const Id* known, float sign, float* of_tags,
             float* of_transitions) const {
    std::vector<double> emitted(length * tags_);
    std::vector<double> forward(length * tags_);
    double log_total = 0;
    for (Index t = 0; t < length; ++t) {
      log_total += emit(scores + (t * tags_), known != nullptr ? known[t] : no_label, &emitted[t * tags_]);
      double* row = &forward[t * tags_];
      for (Index from = t == 0 ? tags_ : 0; from < (t == 0 ? tags_ + 1 : tags_); ++from) {
        const double before = t == 0 ? 1 : row[from - tags_];
        for (Index to = 0; to < tags_; ++to) row[to] += before * odds(from, to);
      }
      const double scale = std::inner_product(row, row + tags_, &emitted[t * tags_], 0.0);
      for (Index to = 0; to < tags_; ++to) row[to] *= emitted[(t * tags_) + to] /= scale;
      if (scale == 0) return -std::numeric_limits<double>::infinity();
      log_total += std::log(scale);
    }

    std::vector<double> backward(tags_);
    for (Index tag = 0; tag < tags_; ++tag) backward[tag] = odds(tag, tags_);
    const double ending =
        std::inner_product(backward.begin(), backward.end(), &forward[(length - 1) * tags_], 0.0);
    std::vector<double> ahead(tags_);
    const auto count = [&](Index from, Index to, double share) {
      if (of_transitions != nullptr)
        of_transitions[(from * (tags_ + 1)) + to] += static_cast<float>(sign * share / ending);
    };
    for (Index t = length - 1; t >= 0; --t) {
      for (Index tag = 0; tag < tags_; ++tag) {
        const double share = forward[(t * tags_) + tag] * backward[tag];
        of_tags[(t * tags_) + tag] += static_cast<float>(sign * share / ending);
        if (t == length - 1) count(tag, tags_, share);
        if (t == 0) count(tags_, tag, share);
        ahead[tag] = emitted[(t * tags_) + tag] * backward[tag];
      }
      for (Index from = 0; t > 0 && from < tags_; ++from) {
        backward[from] = std::inner_product(ahead.begin(), ahead.end(), &odds_[from * (tags_ + 1)], 0.0);
        for (Index to = 0; of_transitions != nullptr && to < tags_; ++to)
          count(from, to, forward[((t - 1) * tags_) + from] * odds(from, to) * ahead[to]);
      }
    }
    return log_total + std::log(ending);
  }

 private:
  double odds(Index from, Index to) const { return odds_[(from * (tags_ + 1)) + to]; }

  /// A token's odds, relative to the score that is returned.
  double emit(const float* scores, Id known, double* emitted) const {
    if (known != no_label) {
      emitted[known] = 1;
      return scores[known];
    }
    const double highest = *std::max_element(scores, scores + tags_);
    for (Index tag = 0; tag < tags_; ++tag) emitted[tag] = std::exp(scores[tag] - highest);
    return highest;
  }

  Index tags_;
  std::vector<double> odds_;
};

void require_possible(double log_total, Index sequence) {
  if (std::isinf(log_total) && log_total < 0)
    throw Error(
        "crf: the tags of sequence {} are forbidden by a score or transition of -inf, or one 700 below the "
        "rest",
        sequence);
}

/// Viterbi's algorithm, for a sequence that is not empty. Returns the score.
double best_path(const float* scores, Index length, const Tensor& transitions, Id* path) {
  const Index tags = transitions.shape()[0] - 1;
  const auto step = [&, all = transitions.data()](Index from, Index to) {
    return all[(from * (tags + 1)) + to];
  };
  std::vector<Id> came_from(length * tags);
  std::vector<double> best(tags);
  std::vector<double> next(tags);
  for (Index tag = 0; tag < tags; ++tag) best[tag] = double{step(tags, tag)} + scores[tag];
  for (Index t = 1; t < length; ++t) {
    for (Index to = 0; to < tags; ++to) {
      Id& from = came_from[(t * tags) + to];
      for (Id other = 1; other < tags; ++other) {
        if (best[other] + step(other, to) > best[from] + step(from, to)) from = other;
      }
      next[to] = best[from] + step(from, to) + scores[(t * tags) + to];
    }
    best.swap(next);
  }
  for (Index tag = 0; tag < tags; ++tag) best[tag] += step(tag, tags);
  path[length - 1] = static_cast<Id>(std::ranges::max_element(best) - best.begin());
  for (Index t = length - 1; t > 0; --t) path[t - 1] = came_from[(t * tags) + path[t]];
  return best[path[length - 1]];
}

}  // namespace

Crf::Crf(const Scope& scope, Index tags) {
  if (tags < 1) throw Error("crf: it cannot have {} tags", tags);
  transitions = scope.parameter("transitions", {tags + 1, tags + 1}, init::constant(0));
}

// The gradient of each count is what the model expects of it, less what it expects given the labels.
Tensor Crf::loss(const Tensor& scores, const Ids& tags, const Lengths& lengths) const {
  const Index width = check_chain(scores, transitions, lengths);
  if (tags.size() != lengths.total())
    throw Error("crf: scores {} do not fit {} tags", scores.shape().str(), tags.size());
  heed::detail::require_labels("crf", tags, scores.shape());
  constexpr Index grain = 4;
  const Chain chain(transitions);
  Tensor d_scores = Tensor::zeros(scores.shape());
  Tensor d_transitions = Tensor::zeros({kernels::ceil_divide(lengths.size(), grain), width + 1, width + 1});
  float* of_tags = d_scores.mutable_data();
  float* of_pieces = d_transitions.mutable_data();
  std::vector<double> losses(lengths.size());
  parallel_for(lengths.size(), grain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      if (lengths[i] == 0) continue;
      const auto log_sum = [&](const Id* known, float sign) {
        const Index first = lengths.start(i) * width;
        return chain.sum(scores.data() + first, lengths[i], known, sign, of_tags + first,
                         of_pieces + (begin / grain * transitions.size()));
      };
      const double of_labels = log_sum(tags.begin() + lengths.start(i), -1);
      require_possible(of_labels, i);
      const double of_all = log_sum(nullptr, 1);
      require_possible(of_all, i);
      losses[i] = of_all - of_labels;
    }
  });
  const auto weight = static_cast<double>(tags.size() - std::ranges::count(tags, no_label));
  const double share = weight > 0 ? 1 / weight : 0;
  const Tensor mean =
      Tensor::scalar(static_cast<float>(std::accumulate(losses.begin(), losses.end(), 0.0) * share));
  return record("crf", with_loss_weight(mean, weight), {scores, transitions}, [=](Backward& pass) {
    const auto scale = static_cast<float>(pass.gradient().item() * share);
    pass.add(0, d_scores * scale);
    pass.add(1, sum(d_transitions, 0) * scale);
  });
}

Ids Crf::decode(const Tensor& scores, const Lengths& lengths) const {
  const Index width = check_chain(scores, transitions, lengths);
  std::vector<Id> tags(lengths.total());
  parallel_for(lengths.size(), 4, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Index first = lengths.start(i);
      if (lengths[i] > 0)
        require_possible(best_path(scores.data() + (first * width), lengths[i], transitions, &tags[first]),
                         i);
    }
  });
  return tags;
}

Tensor Crf::marginals(const Tensor& scores, const Lengths& lengths) const {
  const Index width = check_chain(scores, transitions, lengths);
  const Chain chain(transitions);
  Tensor result = Tensor::zeros(scores.shape());
  float* out = result.mutable_data();
  parallel_for(lengths.size(), 4, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Index first = lengths.start(i) * width;
      if (lengths[i] > 0)
        require_possible(chain.sum(scores.data() + first, lengths[i], nullptr, 1, out + first, nullptr), i);
    }
  });
  return record("marginals", result, {scores, transitions}, [](Backward& /*pass*/) {
    throw Error("crf: the marginals have no gradient; use `loss`, or detach() them");
  });
}

}  // namespace heed::nn
