#include <heed/core/kernels/highway.hpp>
#include <heed/core/kernels/low_precision.hpp>
#include <heed/core/kernels/targets.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/core/kernels/low_precision_product.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include <algorithm>
#include <heed/core/kernels/vector-inl.hpp>

// One micro-kernel, and for each CPU the one instruction at its heart: `add` adds the products of the values
// in two words to a sum, in every lane. Highway 1.0 knows none of these instructions, hence the assembly.
HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// Sums are kept as bare registers: GCC leaves a member of a struct in memory if assembly writes to it.
#if HWY_TARGET == HWY_EMU128
using RawWords = Words;
HWY_INLINE RawWords raw(Words x) {
  return x;
}
#else
using RawWords = decltype(Words().raw);
HWY_INLINE RawWords raw(Words x) {
  return x.raw;
}
#endif

/// Unsigned input bytes times signed weights, on any CPU.
struct EmulatedInt8Dot {
  static constexpr Precision precision = Precision::int8;
  static constexpr int input_offset = 0;  // what `add` takes from each input byte
  static constexpr bool widens = false;

  static HWY_INLINE RawWords add(Words a, Words b, RawWords sum) {
    Words total{sum};
    for (int shift = 0; shift < 32; shift += 8) {
      const Words input = hn::And(hn::ShiftRightSame(a, shift), hn::Set(words, 0xFF));
      total = total + (input * hn::ShiftRight<24>(hn::ShiftLeftSame(b, 24 - shift)));
    }
    return raw(total);
  }
};

/// Two multiply-adds in place of x86's `vdpbf16ps`, in its order. A bf16 is the upper half of a float.
struct EmulatedBf16Dot {
  static constexpr Precision precision = Precision::bf16;
  static constexpr bool widens = false;

  static HWY_INLINE RawWords add(Words a, Words b, RawWords sum) {
    const auto upper = [](Words x)
                           HWY_ATTR { return hn::BitCast(floats, hn::AndNot(hn::Set(words, 0xFFFF), x)); };
    const auto lower = [](Words x) HWY_ATTR { return hn::BitCast(floats, hn::ShiftLeft<16>(x)); };
    const Vector halfway = hn::MulAdd(upper(a), upper(b), hn::BitCast(floats, Words{sum}));
    return raw(hn::BitCast(words, hn::MulAdd(lower(a), lower(b), halfway)));
  }
};

struct EmulatedInt16Dot {
  static constexpr Precision precision = Precision::int16;
  static constexpr bool widens = false;

  static HWY_INLINE RawWords add(Words a, Words b, RawWords sum) {
    const auto lower = [](Words x) HWY_ATTR { return hn::ShiftRight<16>(hn::ShiftLeft<16>(x)); };
    return raw(Words{sum} + (lower(a) * lower(b)) + (hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b)));
  }
};

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
/// One assembly block for a row of the tile: the compiler would multiply first, and run out of registers.
struct Int16Dot : EmulatedInt16Dot {
  static HWY_INLINE void add_row(RawWords a, const Words* b, RawWords& left, RawWords& right) {
    RawWords pairs;
    asm volatile("vpmaddwd %4, %2, %3\n\tvpmaddwd %5, %2, %2\n\tvpaddd %3, %0, %0\n\tvpaddd %2, %1, %1"
                 : "+&v"(left), "+&v"(right), "+&v"(a), "=&v"(pairs)
                 : "v"(b[0].raw), "v"(b[1].raw));
  }
};

struct Int16VnniDot : EmulatedInt16Dot {
  static HWY_INLINE RawWords add(Words a, Words b, RawWords sum) {
#if HWY_TARGET == HWY_AVX3
    asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a.raw), "v"(b.raw));
#else
    asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(a.raw), "x"(b.raw));
#endif
    return sum;
  }
};

/// Its sums are two of 16 bits in each word, which `widen` joins; see Int8Matrix.
struct WideningDot : EmulatedInt8Dot {
  static constexpr bool widens = true;

  static HWY_INLINE RawWords first(Words a, Words b) {
    RawWords sum;
    asm volatile("vpmaddubsw %2, %1, %0" : "=v"(sum) : "v"(a.raw), "v"(b.raw));
    return sum;
  }

  static HWY_INLINE void add_row(RawWords a, const Words* b, RawWords& left, RawWords& right) {
    RawWords pairs;
    asm volatile("vpmaddubsw %4, %2, %3\n\tvpmaddubsw %5, %2, %2\n\tvpaddw %3, %0, %0\n\tvpaddw %2, %1, %1"
                 : "+&v"(left), "+&v"(right), "+&v"(a), "=&v"(pairs)
                 : "v"(b[0].raw), "v"(b[1].raw));
  }

  static HWY_INLINE void widen(RawWords sum, RawWords& total) {
    asm volatile("vpmaddwd %2, %0, %0\n\tvpaddd %1, %0, %0\n\tvmovaps %0, %1"
                 : "+&v"(sum), "+m"(total)
                 : "v"(hn::Set(words, 0x0001'0001).raw));
  }
};

struct VnniDot : EmulatedInt8Dot {
  static HWY_INLINE RawWords add(Words a, Words b, RawWords sum) {
#if HWY_TARGET == HWY_AVX3
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a.raw), "v"(b.raw));
#else
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(a.raw), "x"(b.raw));
#endif
    return sum;
  }
};

struct Bf16Dot : EmulatedBf16Dot {
  static HWY_INLINE RawWords add(Words a, Words b, RawWords sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
};
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
#ifdef __ARM_FEATURE_DOTPROD
#define HEED_ALLOW_SDOT ""
#else
#define HEED_ALLOW_SDOT ".arch armv8.2-a+dotprod\n\t"
#endif

/// Both operands of `sdot` are signed.
struct ArmDot : EmulatedInt8Dot {
  static constexpr int input_offset = 128;

  static HWY_INLINE RawWords add(Words a, Words b, RawWords sum) {
    const Words centred = hn::Xor(a, hn::Set(words, static_cast<std::int32_t>(0x8080'8080)));
    asm(HEED_ALLOW_SDOT "sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(centred.raw), "w"(b.raw));
    return sum;
  }
};
#endif

constexpr int word_tile_rows = lanes == 16 ? 12 : 6;  // as many as leave registers for the operands
constexpr Index word_tile_columns = 2 * lanes;

HWY_INLINE Words load_words(const float* from) {
  return hn::BitCast(words, hn::LoadU(floats, from));
}

HWY_INLINE Words splat_word(const float* word) {
  return hn::BitCast(words, splat(*word));
}

/// Calls `body(i, j)` for each vector of a tile, unrolled so that the sums can stay in registers.
template <int Rows, class Body>
HWY_INLINE void for_each_sum(const Body& body) {
#pragma GCC unroll 12
  for (int i = 0; i < Rows; ++i) {
    body(i, 0);
    body(i, 1);
  }
}

template <class Dot>
HWY_INLINE void add_to_row(int step, Words a, const Words* b, RawWords& left, RawWords& right) {
  if constexpr (Dot::widens) {
    if (step > 0) return Dot::add_row(raw(a), b, left, right);
    left = Dot::first(a, b[0]);
    right = Dot::first(a, b[1]);
  } else if constexpr (requires { &Dot::add_row; }) {
    Dot::add_row(raw(a), b, left, right);
  } else {
    left = Dot::add(a, b[0], left);
    right = Dot::add(a, b[1], right);
  }
}

template <class Dot, bool IsPacked, int Rows>
HWY_NOINLINE HWY_FLATTEN void multiply_tile(const Matrix& a, const float* panel, const Output& c) {
  constexpr bool is_int8 = Dot::precision == Precision::int8;
  constexpr int steps = Dot::widens ? Int8Matrix::columns_per_widening / 4 : 1;
  RawWords sums[Rows][2];
  [[maybe_unused]] RawWords totals[Rows][2];  // what has been widened
  for_each_sum<Rows>([&](int i, int j)
                         HWY_ATTR { (Dot::widens ? totals : sums)[i][j] = raw(hn::Zero(words)); });

  const float* left = a.data;
  constexpr Index row_stride = IsPacked ? 1 : word_row_stride;
  constexpr Index word_stride = IsPacked ? word_tile_rows : 1;
  const Index next_panel = a.columns * word_tile_columns;
  const float* const end = panel + ((a.columns - trailing_words(Dot::precision)) * word_tile_columns);
  while (panel < end) {
#pragma GCC unroll 4
    for (int step = 0; step < steps; ++step, panel += word_tile_columns, left += word_stride) {
      hwy::Prefetch(panel + next_panel);  // it may have to come from memory
      const Words right[2] = {load_words(panel), load_words(panel + lanes)};
#pragma GCC unroll 12
      for (int i = 0; i < Rows; ++i)
        add_to_row<Dot>(step, splat_word(left + (i * row_stride)), right, sums[i][0], sums[i][1]);
    }
    if constexpr (Dot::widens)
      for_each_sum<Rows>([&](int i, int j) HWY_ATTR { Dot::widen(sums[i][j], totals[i][j]); });
  }

  const Output out = c;
  for_each_sum<Rows>([&](int i, int j) HWY_ATTR {
    const Whole at{j * lanes};
    const Words sum{(Dot::widens ? totals : sums)[i][j]};
    Vector result = hn::BitCast(floats, sum);
    if constexpr (is_int8) {  // Σ (input − zero) · weight, times both scales
      const float* own = left + (i * row_stride);
      const Words zero = splat_word(own + 1) - hn::Set(words, Dot::input_offset);
      const Words exact = sum - (zero * load_words(end + word_tile_columns + at.offset));
      result = hn::ConvertTo(floats, exact) * (splat(*own) * at.load(end));
    } else if constexpr (Dot::precision == Precision::int16) {
      result = hn::ConvertTo(floats, sum) * (splat(left[i * row_stride]) * at.load(end));
    }
    at.store(out.accumulate ? result + at.load(out.row(i)) : result, out.row(i));
  });
}

/// Tiles of `Rows` rows, and then shorter ones for the rest.
template <class Dot, bool IsPacked, int Rows = word_tile_rows>
void multiply_rows(const Matrix& a, const float* panel, const Output& c) {
  Index row = 0;
  for (; row + Rows <= a.rows; row += Rows)
    multiply_tile<Dot, IsPacked, Rows>(a.some_rows(row, Rows), panel, c.from(row, 0));
  if constexpr (Rows > 1) {
    if (row < a.rows)
      multiply_rows<Dot, IsPacked, std::min(Rows - 1, 6)>(a.some_rows(row, a.rows - row), panel,
                                                          c.from(row, 0));
  }
}

template <class Dot>
void multiply_whole_panel(const Matrix& a, const float* panel, const Output& c) {
  if constexpr (Dot::precision != Precision::int8) {
    if (a.row_stride == 1) return multiply_rows<Dot, true>(a, panel, c);
  }
  multiply_rows<Dot, false>(a, panel, c);
}

template <class Dot>
void multiply_low_precision(const Matrix& a, const float* panel, Index columns, const Output& c) {
  if (columns == word_tile_columns) return multiply_whole_panel<Dot>(a, panel, c);
  for (Index row = 0; row < a.rows; row += word_tile_rows) {
    const Matrix part = a.some_rows(row, std::min<Index>(word_tile_rows, a.rows - row));
    float whole[word_tile_rows][word_tile_columns];
    multiply_whole_panel<Dot>(part, panel, {whole[0], word_tile_columns});
    for (Index i = 0; i < part.rows; ++i) {
      float* to = c.row(row + i);
      for (Index j = 0; j < columns; ++j) to[j] = c.accumulate ? whole[i][j] + to[j] : whole[i][j];
    }
  }
}

template <class Dot>
void offer(std::vector<LowPrecisionKernel>& kernels, const char* name, bool can_run, bool is_fast = true) {
  if (can_run)
    kernels.push_back(
        {name, Dot::precision, is_fast, word_tile_rows, word_tile_columns, multiply_low_precision<Dot>});
}

// Intel runs `vdpbf16ps` at half the rate of float32. Before Zen 3, and on Intel, `vpmaddwd` and its sum take
// about as long as the two multiply-adds that they replace.
std::vector<LowPrecisionKernel> find_kernels() {
  std::vector<LowPrecisionKernel> kernels;
  [[maybe_unused]] const DotInstructions& cpu = dot_instructions();
#if HWY_TARGET == HWY_AVX3
  offer<VnniDot>(kernels, "AVX-512 VNNI", cpu.avx512_vnni);
  offer<Int16VnniDot>(kernels, "AVX-512 VNNI", cpu.avx512_vnni);
  offer<Bf16Dot>(kernels, "AVX-512 BF16", cpu.avx512_bf16, cpu.is_zen3_or_later);
  offer<WideningDot>(kernels, "AVX-512", true);
  offer<Int16Dot>(kernels, "AVX-512", true, false);
#elif HWY_TARGET == HWY_AVX2
  offer<VnniDot>(kernels, "AVX-VNNI", cpu.avx_vnni);
  offer<Int16VnniDot>(kernels, "AVX-VNNI", cpu.avx_vnni);
  offer<WideningDot>(kernels, "AVX2", true);
  offer<Int16Dot>(kernels, "AVX2", true, cpu.is_zen3_or_later);
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  offer<ArmDot>(kernels, "Arm dot product", cpu.arm_dot);
#endif
#if HWY_TARGET != HWY_AVX3 && HWY_TARGET != HWY_AVX2
  offer<EmulatedInt8Dot>(kernels, "emulated", true, false);
  offer<EmulatedInt16Dot>(kernels, "emulated", true, false);
#endif
  offer<EmulatedBf16Dot>(kernels, "emulated", true, false);
  return kernels;
}

std::span<const LowPrecisionKernel> low_precision_kernels() {
  static const auto& kernels =
      *new std::vector(find_kernels());  // never destroyed: a static may use it at exit
  return kernels;
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HWY_EXPORT(low_precision_kernels);
std::span<const LowPrecisionKernel> low_precision_kernels() {
  return HWY_DYNAMIC_DISPATCH(low_precision_kernels)();
}

}  // namespace heed::kernels
#endif
