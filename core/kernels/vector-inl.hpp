// What every kernel is written with. Highway includes this once per vector target, hence the toggling guard.
#if defined(HEED_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_VECTOR_INL
#undef HEED_VECTOR_INL
#else
#define HEED_VECTOR_INL
#endif

#include <hwy/highway.h>

#include <heed/core/shape.hpp>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats floats;
/// As many 32-bit integers.
inline constexpr hn::RebindToSigned<Floats> words;
using Words = hn::Vec<hn::RebindToSigned<Floats>>;
inline constexpr Index lanes = hn::MaxLanes(floats);
inline constexpr float infinity = std::numeric_limits<float>::infinity();

HWY_INLINE Vector splat(float value) {
  return hn::Set(floats, value);
}
HWY_INLINE float sum_of_lanes(Vector v) {
  return hn::GetLane(hn::SumOfLanes(floats, v));
}
HWY_INLINE float max_of_lanes(Vector v) {
  return hn::GetLane(hn::MaxOfLanes(floats, v));
}

/// A whole vector at an offset in an array.
struct Whole {
  Index offset;

  HWY_INLINE Vector load(const float* array, float /*padding*/ = 0) const {
    return hn::LoadU(floats, array + offset);
  }
  HWY_INLINE void store(Vector v, float* array) const { hn::StoreU(v, floats, array + offset); }
};

/// The last few values of an array. They go through a copy, as a masked load may fault on the lanes left out.
struct Tail {
  Index offset;
  Index count;

  HWY_NOINLINE Vector load(const float* array, float padding = 0) const {
    HWY_ALIGN float copy[lanes];
    for (Index i = 0; i < lanes; ++i) copy[i] = i < count ? array[offset + i] : padding;
    return hn::Load(floats, copy);
  }
  HWY_NOINLINE void store(Vector v, float* array) const {
    HWY_ALIGN float copy[lanes];
    hn::Store(v, floats, copy);
    for (Index i = 0; i < count; ++i) array[offset + i] = copy[i];
  }
};

/// Calls `body(at)` for each vector of an array of `count` values; `at` loads and stores.
template <class Body>
HWY_INLINE HWY_FLATTEN void for_each_vector(Index count, const Body& body) {
  Index offset = 0;
  for (; offset + lanes <= count; offset += lanes) body(Whole{offset});
  if (offset < count) body(Tail{offset, count - offset});
}

/// The polynomial with these coefficients, lowest power first.
template <class... Higher>
HWY_INLINE Vector polynomial([[maybe_unused]] Vector x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat(constant);
  } else {
    return hn::MulAdd(polynomial(x, higher...), x, splat(constant));
  }
}

/// e^x for x up to 88, to about 2 ulp. Unlike Highway's Exp it keeps NaN, so that a diverged run shows.
HWY_INLINE Vector exp_below_88(Vector x) {
  // e^x = 2^n · e^r with r = x − n·ln 2. Adding `rounder` leaves n plus the exponent bias in the low bits.
  const Vector rounder = splat(0x1.8p23F + 127);
  const Vector shifted = hn::MulAdd(x, splat(1.44269504F), rounder);
  const Vector n = shifted - rounder;
  const Vector r = hn::MulAdd(n, splat(2.12194440e-4F), hn::MulAdd(n, splat(-0.693359375F), x));
  const Vector power =
      hn::BitCast(floats, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Floats>(), shifted)));
  const Vector series = polynomial(r, 1.0F, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720);
  return hn::IfThenZeroElse(x < splat(-87.3F), series * power);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
