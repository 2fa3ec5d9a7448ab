#include <heed/core/kernels/attention.hpp>
#include <heed/core/kernels/highway.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/core/kernels/attention.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <cmath>
#include <heed/core/detail/pool.hpp>
#include <heed/core/kernels/small_product-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr Index block_queries = 48;

/// Scratch rows are padded to whole panels, and a little more so that they fall in different cache sets.
constexpr Index padded(Index width) {
  return round_up(width, std::max<Index>(panel_width, 16)) + (width >= 128 ? 16 : 0);
}

/// The keys [first, end).
struct Keys {
  Index first;
  Index end;

  Index count() const { return end - first; }

  static Keys seen_by(const Head& head, Index first_query, Index queries) {
    const Index position = head.offset + first_query;
    return {std::max<Index>(position - head.before, 0),
            std::min(position + queries + head.after, head.k.rows)};
  }
  Keys from_start_of_panel() const { return {first / panel_width * panel_width, end}; }
};

/// The sizes of one head's arrays in scratch memory, which is one buffer cut into aligned parts.
class Scratch {
 public:
  Scratch(const Head& head, Index copies)
      : keys(head.k.rows),
        depth(std::max(head.k.columns, head.v.columns)),
        block(std::min(block_queries, head.q.rows)),
        line(padded(head.q.rows + keys + lanes)),
        next_(detail::thread_scratch(copies * (across_keys() + along_keys() + along_block() + scores() +
                                               per_key() + per_query() + line))) {}

  Index across_keys() const { return Panels::size(depth, keys); }   // like Kᵀ
  Index along_keys() const { return Panels::size(keys, depth); }    // like V
  Index along_block() const { return Panels::size(block, depth); }  // like a block of Q
  Index scores() const { return block * padded(keys); }
  Index per_key() const { return keys * padded(depth); }
  Index per_query() const { return block * padded(depth); }
  float* take(Index size) { return (next_ += size) - size; }

  const Index keys;
  const Index depth;
  const Index block;
  const Index line;

 private:
  float* next_;
};

/// Turns rows of QKᵀ into scores. The relative bias and the mask (−∞) depend only on the distance from query
/// to key. So they are stored as one line over all distances, of which each query reads a contiguous part.
class Scorer {
 public:
  Scorer(const Head& head, Scratch& scratch)
      : scale(1 / std::sqrt(static_cast<float>(head.k.columns))),
        head_(head),
        line_(scratch.take(scratch.line)) {
    std::fill_n(line_, scratch.line, 0.0F);
    if (head.relative_bias == nullptr && head.after == any_distance) return;
    for (Index position = 0; position < scratch.line; ++position) {
      if (distance(position) < -head.before || distance(position) > head.after) {
        line_[position] = -infinity;
      } else if (head.relative_bias != nullptr) {
        line_[position] = head.relative_bias[bias_column(position)];
      }
    }
  }

  Index run_start(Index query) const { return head_.q.rows - 1 - query; }
  Index bias_column(Index position) const {
    return std::clamp(distance(position), -head_.reach, head_.reach) + head_.reach;
  }

  /// Scores one query's products, a vector at a time; −∞ in the lanes past the last key.
  struct Row {
    const float* run;
    Index keys;
    float scale;

    HWY_INLINE Vector operator()(const float* products, Index key) const {
      const Vector value = hn::MulAdd(Whole{key}.load(products), splat(scale), Whole{key}.load(run));
      return key + lanes <= keys ? value
                                 : hn::IfThenElse(hn::FirstN(floats, keys - key), value, splat(-infinity));
    }
  };
  Row row(Index query) const { return {line_ + run_start(query), head_.k.rows, scale}; }

  const float scale;

 private:
  Index distance(Index position) const { return position - run_start(0) - head_.offset; }

  const Head& head_;
  float* line_;
};

HWY_INLINE void copy_scaled(const float* from, float scale, float* to, Index count) {
  for_each_vector(count, [=](auto at) HWY_ATTR { at.store(at.load(from) * splat(scale), to); });
}

HWY_INLINE void add_scaled(const float* from, float scale, float* to, Index count) {
  for_each_vector(
      count, [=](auto at) HWY_ATTR { at.store(hn::MulAdd(at.load(from), splat(scale), at.load(to)), to); });
}

/// Adds the bias to a block of products. Those are scaled later, so the bias is scaled up to match.
void add_bias(const Head& head, Index first, Index queries, const Keys seen, const Output& products) {
  const float unscaled = std::sqrt(static_cast<float>(head.k.columns));
  for (Index i = 0; head.bias.data != nullptr && i < queries; ++i)
    add_scaled(head.bias.row(first + i) + seen.first, unscaled, products.row(i) + seen.first, seen.count());
}

/// Keeps NaN, unlike Max.
HWY_INLINE Vector rectified(Vector x) {
  return hn::IfThenZeroElse(x < splat(0), x);
}

/// Turns a row of products into scores, and returns the largest.
HWY_INLINE float score_row(const Scorer::Row score, const Keys seen, float* row) {
  Vector largest = splat(-infinity);
  for (Index key = seen.first; key < seen.end; key += lanes) {
    const Vector value = score(row, key);
    largest = hn::Max(largest, value);
    Whole{key}.store(value, row);
  }
  return max_of_lanes(largest);
}

/// Turns a row of scores into e^(score − shift), and returns their sum.
HWY_INLINE float exponentiate_row(float shift, const Keys seen, float* row) {
  Vector total = splat(0);
  for (Index key = seen.first; key < seen.end; key += lanes) {
    const Vector e = exp_below_88(Whole{key}.load(row) - splat(shift));
    total = total + e;
    Whole{key}.store(e, row);
  }
  return sum_of_lanes(total);
}

HWY_INLINE void rectify_row(const Keys seen, float* row) {
  for (Index key = seen.first; key < seen.end; key += lanes)
    Whole{key}.store(rectified(Whole{key}.load(row)), row);
}

void attend_all(const Head& head, const HeadResults& results) {
  Scratch scratch(head, 1);
  const Scorer scorer(head, scratch);
  const Panels keys = Panels::of(head.k.transposed(), scratch.take(scratch.across_keys()));
  const Panels values = Panels::of(head.v, scratch.take(scratch.along_keys()));
  const Output scores{scratch.take(scratch.scores()), padded(scratch.keys)};
  const Output sums{scratch.take(scratch.per_query()), padded(scratch.depth)};

  for (Index first = 0; first < head.q.rows; first += block_queries) {
    const Index queries = std::min(block_queries, head.q.rows - first);
    const Keys seen = Keys::seen_by(head, first, queries).from_start_of_panel();
    small_product(head.q.some_rows(first, queries), keys.some_columns(seen.first, seen.count()),
                  scores.from(0, seen.first));
    add_bias(head, first, queries, seen, scores);

    // One stage for all rows at a time, so that the CPU overlaps short rows. Dividing the sums is cheapest.
    float shifts[block_queries];
    float totals[block_queries];
    for (Index i = 0; i < queries; ++i) shifts[i] = score_row(scorer.row(first + i), seen, scores.row(i));
    for (Index i = 0; i < queries; ++i) {
      if (head.relu) rectify_row(seen, scores.row(i));
      const bool sees_nothing = head.bias.data != nullptr && shifts[i] == -infinity;
      if (sees_nothing) shifts[i] = 0;
      totals[i] = head.relu ? static_cast<float>(Keys::seen_by(head, first + i, 1).count())
                            : exponentiate_row(shifts[i], seen, scores.row(i));
      if (sees_nothing) totals[i] += 1;
    }

    small_product({scores.data + seen.first, queries, seen.count(), scores.stride},
                  values.some_rows(seen.first, seen.count()), sums);
    for (Index i = 0; i < queries; ++i) {
      const Index query = first + i;
      copy_scaled(sums.row(i), 1 / totals[i], results.context.row(query), head.v.columns);
      if (results.log_normalisers != nullptr)
        results.log_normalisers[query] = shifts[i] + std::log(totals[i]);
      if (results.weights.data == nullptr) continue;
      copy_scaled(scores.row(i) + seen.first, 1 / totals[i], results.weights.row(query) + seen.first,
                  seen.count());
    }
  }
}

HWY_INLINE float dot_rows(const float* a, const float* b, Index count) {
  Vector sum = splat(0);
  for_each_vector(count, [&](auto at) HWY_ATTR { sum = hn::MulAdd(at.load(a), at.load(b), sum); });
  return sum_of_lanes(sum);
}

/// A lone query that sees every key, as in generating text. Packing would cost more than the products.
void attend_alone(const Head& head, float* context) {
  const Keys all{0, head.k.rows};
  const float scale = 1 / std::sqrt(static_cast<float>(head.k.columns));
  float* scores = detail::thread_scratch(all.end + lanes);
  float largest = -infinity;
  for (Index key = 0; key < all.end; ++key) {
    scores[key] = scale * dot_rows(head.q.data, head.k.row(key), head.k.columns);
    largest = std::max(largest, scores[key]);
  }
  std::fill_n(scores + all.end, lanes, -infinity);
  const float inverse = 1 / exponentiate_row(largest, all, scores);
  std::fill_n(context, head.v.columns, 0.0F);
  for (Index key = 0; key < all.end; ++key)
    add_scaled(head.v.row(key), scores[key] * inverse, context, head.v.columns);
}

/// Packs only the keys that these queries see, which keeps the cost of a window linear.
void attend(const Head& head, Index first_query, Index end_query, const HeadResults& results) {
  const Keys seen = Keys::seen_by(head, first_query, end_query - first_query);
  Head part = head;
  part.q = head.q.some_rows(first_query, end_query - first_query);
  part.k = head.k.some_rows(seen.first, seen.count());
  part.v = head.v.some_rows(seen.first, seen.count());
  part.offset += first_query - seen.first;
  if (head.bias.data != nullptr) part.bias.data = head.bias.row(first_query) + seen.first;
  const bool is_plain = !head.relu && head.relative_bias == nullptr && head.bias.data == nullptr;
  if (head.q.rows == 1 && is_plain && results.log_normalisers == nullptr && results.weights.data == nullptr)
    return attend_alone(part, results.context.data);
  attend_all(part,
             {results.context.from(first_query, 0),
              results.log_normalisers == nullptr ? nullptr : results.log_normalisers + first_query,
              results.weights.data == nullptr ? Output{} : results.weights.from(first_query, seen.first)});
}

/// Turns a row of products `p` into weights, and the weights' gradient `ds` into the scores':
/// dS = P ⊙ (dP − Σ P·dP), where that sum, `expected`, equals dO·O.
HWY_INLINE void softmax_backward(const Scorer::Row score, const Keys seen, float log_normaliser,
                                 float expected, float* p, float* ds) {
  for (Index key = seen.first; key < seen.end; key += lanes) {
    const Whole at{key};
    const Vector weight = exp_below_88(score(p, key) - splat(log_normaliser));
    at.store(weight, p);
    at.store(weight * (at.load(ds) - splat(expected)), ds);
  }
}

HWY_INLINE void relu_backward(const Scorer::Row score, const Keys seen, Index divisor, float* p, float* ds) {
  const Vector inverse = splat(1 / static_cast<float>(divisor));
  for (Index key = seen.first; key < seen.end; key += lanes) {
    const Whole at{key};
    const Vector weight = rectified(score(p, key)) * inverse;
    at.store(weight, p);
    at.store(hn::IfThenElseZero(weight > splat(0), at.load(ds) * inverse), ds);
  }
}

// With S the scores, P the weights and O the context:
// dP = dO·Vᵀ,  dV = Pᵀ·dO,  dQ = dS·K / √d_k,  dK = dSᵀ·Q / √d_k.
void attend_backward(const Head& head, const Matrix& context, const float* log_normalisers,
                     const Matrix& d_context, const HeadGradients& gradients) {
  Scratch scratch(head, 2);
  const Scorer scorer(head, scratch);
  const Panels keys_across = Panels::of(head.k.transposed(), scratch.take(scratch.across_keys()));
  const Panels values_across = Panels::of(head.v.transposed(), scratch.take(scratch.across_keys()));
  const Panels keys = Panels::of(head.k, scratch.take(scratch.along_keys()));
  float* block_panels = scratch.take(scratch.along_block());
  const Output weights{scratch.take(scratch.scores()), padded(scratch.keys)};
  const Output d_scores{scratch.take(scratch.scores()), padded(scratch.keys)};
  const Output dq{scratch.take(scratch.per_query()), padded(scratch.depth)};
  float* d_line = scratch.take(scratch.line);
  if (gradients.relative_bias != nullptr) std::fill_n(d_line, scratch.line, 0.0F);

  // The first block of queries overwrites dK and dV, unless it leaves some keys out.
  const bool zeroed = head.q.rows == 0 || head.after != any_distance;
  Output dk{scratch.take(scratch.per_key()), dq.stride, zeroed};
  Output dv{scratch.take(scratch.per_key()), dq.stride, zeroed};
  if (zeroed) std::fill_n(dk.data, 2 * scratch.per_key(), 0.0F);

  for (Index first = 0; first < head.q.rows; first += block_queries) {
    const Index queries = std::min(block_queries, head.q.rows - first);
    const Keys seen = Keys::seen_by(head, first, queries).from_start_of_panel();
    const Matrix q = head.q.some_rows(first, queries);
    const Matrix d_out = d_context.some_rows(first, queries);
    small_product(q, keys_across.some_columns(seen.first, seen.count()), weights.from(0, seen.first));
    add_bias(head, first, queries, seen, weights);
    small_product(d_out, values_across.some_columns(seen.first, seen.count()), d_scores.from(0, seen.first));

    for (Index i = 0; i < queries; ++i) {
      const Index query = first + i;
      if (head.relu) {
        relu_backward(scorer.row(query), seen, Keys::seen_by(head, query, 1).count(), weights.row(i),
                      d_scores.row(i));
      } else {
        softmax_backward(scorer.row(query), seen, log_normalisers[query],
                         dot_rows(context.row(query), d_out.row(i), context.columns), weights.row(i),
                         d_scores.row(i));
      }
    }
    for (Index i = 0; gradients.bias.data != nullptr && i < queries; ++i)
      copy_scaled(d_scores.row(i) + seen.first, 1, gradients.bias.row(first + i) + seen.first, seen.count());
    for (Index i = 0; gradients.relative_bias != nullptr && i < queries; ++i) {
      float* run = d_line + scorer.run_start(first + i);
      for (Index key = seen.first; key < seen.end; key += lanes) {
        Whole{key}.store(Whole{key}.load(run) + Whole{key}.load(d_scores.row(i)), run);
      }
    }

    const Matrix p{weights.data + seen.first, queries, seen.count(), weights.stride};
    const Matrix ds{d_scores.data + seen.first, queries, seen.count(), d_scores.stride};
    small_product(p.transposed(), Panels::of(d_out, block_panels), dv.from(seen.first, 0));
    small_product(ds.transposed(), Panels::of(q, block_panels), dk.from(seen.first, 0));
    small_product(ds, keys.some_rows(seen.first, seen.count()), dq);
    dk.accumulate = dv.accumulate = true;
    for (Index i = 0; i < queries; ++i)
      copy_scaled(dq.row(i), scorer.scale, gradients.q.row(first + i), head.q.columns);
  }

  for (Index key = 0; key < head.k.rows; ++key) {
    if (gradients.k.accumulate) {
      add_scaled(dk.row(key), scorer.scale, gradients.k.row(key), head.k.columns);
      add_scaled(dv.row(key), 1, gradients.v.row(key), head.v.columns);
    } else {
      copy_scaled(dk.row(key), scorer.scale, gradients.k.row(key), head.k.columns);
      copy_scaled(dv.row(key), 1, gradients.v.row(key), head.v.columns);
    }
  }
  if (gradients.relative_bias == nullptr) return;
  std::fill_n(gradients.relative_bias, (2 * head.reach) + 1, 0.0F);
  for (Index position = 0; position < head.q.rows + head.k.rows - 1; ++position)
    gradients.relative_bias[scorer.bias_column(position)] += d_line[position];
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HWY_EXPORT(attend);
void attend(const Head& head, Index first_query, Index end_query, const HeadResults& results) {
  HWY_DYNAMIC_DISPATCH(attend)(head, first_query, end_query, results);
}

HWY_EXPORT(attend_backward);
void attend_backward(const Head& head, const Matrix& context, const float* log_normalisers,
                     const Matrix& d_context, const HeadGradients& gradients) {
  HWY_DYNAMIC_DISPATCH(attend_backward)(head, context, log_normalisers, d_context, gradients);
}

}  // namespace heed::kernels
#endif
