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

/// Rows in scratch memory are padded to whole panels, and a little more to keep them out of each other's
/// cache sets.
constexpr Index padded(Index width) {
  return round_up(width, std::max<Index>(panel_width, 16)) + (width >= 128 ? 16 : 0);
}

/// The sizes of one head's arrays in scratch memory, which is one buffer cut into aligned parts.
class Scratch {
 public:
  Scratch(const Head& head, Index copies)
      : length(head.k.rows),
        depth(std::max(head.k.columns, head.v.columns)),
        block(std::min(block_queries, length)),
        buffer_(copies * (across_keys() + along_keys() + along_block() + scores() + per_key() + line())),
        next_(buffer_.data()) {}

  Index across_keys() const { return Panels::size(depth, length); }  // like Kᵀ
  Index along_keys() const { return Panels::size(length, depth); }   // like V
  Index along_block() const { return Panels::size(block, depth); }   // like a block of Q
  Index scores() const { return block * padded(length); }
  Index per_key() const { return length * padded(depth); }
  Index line() const { return padded(length) * 2; }
  float* take(Index size) { return (next_ += size) - size; }

  const Index length;
  const Index depth;
  const Index block;

 private:
  detail::Buffer buffer_;
  float* next_;
};

/// Turns rows of QKᵀ into scores.
class Scorer {
 public:
  Scorer(const Head& head, float* line)
      : scale(1 / std::sqrt(static_cast<float>(head.k.columns))),
        length_(head.k.rows),
        reach_(head.reach),
        bias_(line) {
    const Index size = 2 * padded(length_);
    if (head.relative_bias == nullptr) {
      std::fill_n(line, size, 0.0F);
    } else {
      for (Index place = 0; place < size; ++place) line[place] = head.relative_bias[bias_column(place)];
    }
  }

  /// The bias is laid out as a line over all distances, in which each query's keys are a run starting here.
  Index line_start(Index query) const { return length_ - 1 - query; }
  Index bias_column(Index place) const { return std::clamp(place - (length_ - 1), -reach_, reach_) + reach_; }

  /// −∞ in the lanes past the last key.
  HWY_INLINE Vector score(const float* products, Index query, Index key) const {
    const Whole at{key};
    const Vector value = hn::MulAdd(at.load(products), splat(scale), at.load(bias_ + line_start(query)));
    return key + lanes <= length_
               ? value
               : hn::IfThenElse(hn::FirstN(floats, length_ - key), value, splat(-infinity));
  }

  const float scale;

 private:
  Index length_;
  Index reach_;
  const float* bias_;
};

HWY_INLINE void copy_scaled(const float* from, float scale, float* to, Index count) {
  for_each_vector(count, [=](auto at) HWY_ATTR { at.store(at.load(from) * splat(scale), to); });
}

void attend(const Head& head, Index first_query, Index end_query, const HeadResults& results) {
  Scratch scratch(head, 1);
  const Index length = scratch.length;
  const Scorer scorer(head, scratch.take(scratch.line()));
  const Panels keys = Panels::of(head.k.transposed(), scratch.take(scratch.across_keys()));
  const Panels values = Panels::of(head.v, scratch.take(scratch.along_keys()));
  const Output scores{scratch.take(scratch.scores()), padded(length)};
  const Output sums{scratch.take(scratch.per_key()), padded(scratch.depth)};

  for (Index first = first_query; first < end_query; first += block_queries) {
    const Index queries = std::min(block_queries, end_query - first);
    small_product(head.q.some_rows(first, queries), keys, scores);

    // Softmax, a stage at a time so that short rows overlap. The division waits for the narrower weighted
    // sums.
    float shifts[block_queries];
    float totals[block_queries];
    for (Index i = 0; i < queries; ++i) {
      float* row = scores.row(i);
      Vector largest = splat(-infinity);
      for (Index key = 0; key < length; key += lanes) {
        const Vector score = scorer.score(row, first + i, key);
        largest = hn::Max(largest, score);
        Whole{key}.store(score, row);
      }
      shifts[i] = max_of_lanes(largest);
    }
    for (Index i = 0; i < queries; ++i) {
      float* row = scores.row(i);
      const Vector shift = splat(shifts[i]);
      Vector total = splat(0);
      for (Index key = 0; key < length; key += lanes) {
        const Vector e = exp_below_88(Whole{key}.load(row) - shift);
        total = total + e;
        Whole{key}.store(e, row);
      }
      totals[i] = sum_of_lanes(total);
    }

    small_product({scores.data, queries, length, scores.stride}, values, sums);
    for (Index i = 0; i < queries; ++i) {
      const Index query = first + i;
      copy_scaled(sums.row(i), 1 / totals[i], results.context.row(query), head.v.columns);
      if (results.log_normalisers != nullptr)
        results.log_normalisers[query] = shifts[i] + std::log(totals[i]);
      if (results.weights != nullptr)
        copy_scaled(scores.row(i), 1 / totals[i], results.weights + (query * length), length);
    }
  }
}

// With P the weights and O the context:  dV = Pᵀ·dO,  dS = P ⊙ (dO·Vᵀ − rowsum(dO ⊙ O)),
// dQ = dS·K / √d_k,  dK = dSᵀ·Q / √d_k.
void attend_backward(const Head& head, const Matrix& context, const float* log_normalisers,
                     const Matrix& d_context, const HeadGradients& gradients) {
  Scratch scratch(head, 3);
  const Index length = scratch.length;
  const Scorer scorer(head, scratch.take(scratch.line()));
  const Panels keys_across = Panels::of(head.k.transposed(), scratch.take(scratch.across_keys()));
  const Panels values_across = Panels::of(head.v.transposed(), scratch.take(scratch.across_keys()));
  const Panels keys = Panels::of(head.k, scratch.take(scratch.along_keys()));
  float* block_panels = scratch.take(scratch.along_block());
  const Output weights{scratch.take(scratch.scores()), padded(length)};
  const Output d_scores{scratch.take(scratch.scores()), padded(length)};
  const Output dq{scratch.take(scratch.per_key()), padded(scratch.depth)};
  Output dk{scratch.take(scratch.per_key()), dq.stride};
  Output dv{scratch.take(scratch.per_key()), dq.stride};
  float* d_line = scratch.take(scratch.line());
  if (gradients.relative_bias != nullptr) std::fill_n(d_line, scratch.line(), 0.0F);

  for (Index first = 0; first < length; first += block_queries) {
    const Index queries = std::min(block_queries, length - first);
    const Matrix q = head.q.some_rows(first, queries);
    const Matrix d_out = d_context.some_rows(first, queries);
    small_product(q, keys_across, weights);
    small_product(d_out, values_across, d_scores);

    for (Index i = 0; i < queries; ++i) {
      const Index query = first + i;
      float* p = weights.row(i);
      float* ds = d_scores.row(i);
      Vector products = splat(0);
      for_each_vector(context.columns, [&](auto at) HWY_ATTR {
        products = hn::MulAdd(at.load(context.row(query)), at.load(d_out.row(i)), products);
      });
      const Vector expected = hn::SumOfLanes(floats, products);
      const Vector normaliser = splat(log_normalisers[query]);
      for (Index key = 0; key < length; key += lanes) {
        const Whole at{key};
        const Vector weight = exp_below_88(scorer.score(p, query, key) - normaliser);
        at.store(weight, p);
        at.store(weight * (at.load(ds) - expected), ds);
      }
    }
    for (Index i = 0; gradients.relative_bias != nullptr && i < queries; ++i) {
      float* run = d_line + scorer.line_start(first + i);
      for (Index key = 0; key < length; key += lanes) {
        Whole{key}.store(Whole{key}.load(run) + Whole{key}.load(d_scores.row(i)), run);
      }
    }

    const Matrix p{weights.data, queries, length, weights.stride};
    const Matrix ds{d_scores.data, queries, length, d_scores.stride};
    small_product(p.transposed(), Panels::of(d_out, block_panels), dv);
    small_product(ds.transposed(), Panels::of(q, block_panels), dk);
    small_product(ds, keys, dq);
    dk.accumulate = dv.accumulate = true;
    for (Index i = 0; i < queries; ++i)
      copy_scaled(dq.row(i), scorer.scale, gradients.q.row(first + i), head.q.columns);
  }

  for (Index key = 0; key < length; ++key) {
    copy_scaled(dk.row(key), scorer.scale, gradients.k.row(key), head.k.columns);
    copy_scaled(dv.row(key), 1, gradients.v.row(key), head.v.columns);
  }
  if (gradients.relative_bias == nullptr) return;
  std::fill_n(gradients.relative_bias, (2 * head.reach) + 1, 0.0F);
  for (Index place = 0; place < (2 * length) - 1; ++place)
    gradients.relative_bias[scorer.bias_column(place)] += d_line[place];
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
