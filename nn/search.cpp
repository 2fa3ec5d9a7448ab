#include <algorithm>
#include <cmath>
#include <heed/autograd/ops.hpp>
#include <heed/core/error.hpp>
#include <heed/core/threads.hpp>
#include <heed/nn/search.hpp>
#include <limits>
#include <optional>

namespace heed::nn {
namespace {

/// A hypothesis that is still growing.
struct Prefix {
  std::vector<Id> tokens;
  double log_probability = 0;
  Id parent = 0;  // its row in the last step
};

struct Candidate {
  double log_probability;
  Id prefix;
  Id token;
};

/// The search for one output.
class Beam {
 public:
  Beam(Id output, Index limit, const SearchOptions& options) : options_(options), limit_(limit) {
    if (limit > 0) live_.push_back({.parent = output});
  }

  /// Adds the live hypotheses to the arguments of the next step.
  void ask(std::vector<Id>& parents, std::vector<Id>& tokens) {
    first_row_ = static_cast<Id>(parents.size());
    for (const Prefix& prefix : live_) {
      parents.push_back(prefix.parent);
      tokens.push_back(prefix.tokens.empty() ? options_.start : prefix.tokens.back());
    }
  }

  /// Takes that step's answer.
  void advance(const Tensor& log_probabilities) {
    std::vector<Prefix> next;
    for (const Candidate& candidate : best_candidates(log_probabilities)) {
      Prefix longer{live_[candidate.prefix].tokens, candidate.log_probability, first_row_ + candidate.prefix};
      longer.tokens.push_back(candidate.token);
      if (candidate.token == options_.end || std::ssize(longer.tokens) == limit_) {
        finish(std::move(longer));
      } else {
        next.push_back(std::move(longer));
      }
    }
    live_ = std::move(next);
  }

  Hypothesis result() const { return best_.value_or(Hypothesis()); }

 private:
  /// As many as the beam has room for, best first; of equals, the earlier.
  std::vector<Candidate> best_candidates(const Tensor& log_probabilities) const {
    const Index vocabulary = log_probabilities.shape()[1];
    const auto room = static_cast<std::size_t>(options_.beam - finished_);
    std::vector<Candidate> best;
    double to_beat = -std::numeric_limits<double>::infinity();
    for (Id prefix = 0; prefix < std::ssize(live_); ++prefix) {
      const float* row = log_probabilities.data() + ((first_row_ + prefix) * vocabulary);
      const double so_far = live_[prefix].log_probability;
      for (Id token = 0; token < vocabulary; ++token) {
        const double total = so_far + row[token];
        if (total <= to_beat) continue;
        if (std::isnan(total)) throw Error("beam_search: the logits are NaN, or forbid every token");
        best.insert(std::ranges::upper_bound(best, total, std::greater(), &Candidate::log_probability),
                    {total, prefix, token});
        if (best.size() > room) best.pop_back();
        if (best.size() == room) to_beat = best.back().log_probability;
      }
    }
    return best;
  }

  void finish(Prefix prefix) {
    ++finished_;
    const auto length = static_cast<double>(prefix.tokens.size());
    const double score = prefix.log_probability / std::pow(length, options_.length_penalty);
    const bool ended = prefix.tokens.back() == options_.end;
    if (best_ && std::pair(ended, score) <= std::pair(best_->ended, best_->score)) return;
    if (ended) prefix.tokens.pop_back();
    best_ = {.tokens = std::move(prefix.tokens), .score = score, .ended = ended};
  }

  SearchOptions options_;
  Index limit_;
  std::vector<Prefix> live_;
  Id first_row_ = 0;  // of `live_` in the step
  int finished_ = 0;
  std::optional<Hypothesis> best_;
};

}  // namespace

std::vector<Hypothesis> beam_search(const SearchStep& step, const Lengths& limits,
                                    const SearchOptions& options) {
  if (options.beam < 1) throw Error("beam_search: the beam must be at least 1, not {}", options.beam);
  if (!std::isfinite(options.length_penalty) || options.length_penalty < 0) {
    throw Error("beam_search: the length penalty must be 0 or more, not {}", options.length_penalty);
  }
  std::vector<Beam> beams;
  beams.reserve(limits.size());
  for (Id i = 0; i < limits.size(); ++i) beams.emplace_back(i, limits[i], options);

  while (true) {
    std::vector<Id> parents;
    std::vector<Id> tokens;
    for (Beam& beam : beams) beam.ask(parents, tokens);
    const Index rows = std::ssize(parents);
    if (rows == 0) break;

    const Tensor logits = step(std::move(parents), std::move(tokens));
    if (logits.rank() != 2 || logits.shape()[0] != rows || options.end < 0 ||
        options.end >= logits.shape()[1]) {
      throw Error("beam_search: logits {} do not fit {} hypotheses and the end token {}",
                  logits.shape().str(), rows, options.end);
    }
    const Tensor log_probabilities = log_softmax(logits);
    parallel_for(limits.size(), 4, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) beams[i].advance(log_probabilities);
    });
  }

  std::vector<Hypothesis> results;
  results.reserve(beams.size());
  for (const Beam& beam : beams) results.push_back(beam.result());
  return results;
}

}  // namespace heed::nn
