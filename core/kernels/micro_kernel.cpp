#include <blis.h>

#include <algorithm>
#include <cstdlib>
#include <heed/core/error.hpp>
#include <heed/core/kernels/micro_kernel.hpp>
#include <optional>
#include <utility>

namespace heed::kernels {
namespace {

// The micro-kernels' signatures, which are the same in every BLIS from 0.9 but for `const`.
using Kernel = void (*)(dim_t m, dim_t n, dim_t k, const float* alpha, const float* a, const float* b,
                        const float* beta, float* c, inc_t row_stride, inc_t column_stride, const auxinfo_t*,
                        const cntx_t*);
using InPlaceKernel = void (*)(conj_t, conj_t, dim_t m, dim_t n, dim_t k, const float* alpha, const float* a,
                               inc_t, inc_t, const float* b, inc_t, inc_t, const float* beta, float* c, inc_t,
                               inc_t, const auxinfo_t*, const cntx_t*);

struct Blis {
  const cntx_t* context;
  Kernel kernel;
  InPlaceKernel in_place_kernel;
  bool transposed;  // the kernel writes columns fastest, so it is given Cᵀ = Bᵀ·Aᵀ
  MicroTile tile;
};

/// The kernels for an x86 CPU's widest vectors. BLIS goes by model name, so it gives AVX2 to AMD's AVX-512
/// CPUs and to many virtual Xeons, and 0.9 gives plain C to an AMD after Zen 4.
std::optional<arch_t> widest_kernels() {
#ifdef BLIS_CONFIG_SKX
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    return BLIS_ARCH_SKX;
  }
#endif
#ifdef BLIS_CONFIG_HASWELL
  // All of BLIS's AVX2 configurations from Haswell and Zen on share this micro-kernel.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return BLIS_ARCH_HASWELL;
#endif
  return std::nullopt;
}

/// The kernel, and whether it prefers rows. BLIS 1.0 renamed these calls, and no macro tells the versions.
template <class Context>
std::pair<void_fp, bool> gemm_kernel_in(Context* context) {
  if constexpr (requires { bli_cntx_get_ukr_dt(BLIS_FLOAT, BLIS_GEMM_UKR, context); }) {
    return {bli_cntx_get_ukr_dt(BLIS_FLOAT, BLIS_GEMM_UKR, context),
            bli_cntx_ukr_prefers_rows_dt(BLIS_FLOAT, BLIS_GEMM_UKR, context)};
  } else {
    return {bli_cntx_get_l3_nat_ukr_dt(BLIS_FLOAT, BLIS_GEMM_UKR, context),
            bli_cntx_l3_nat_ukr_prefers_rows_dt(BLIS_FLOAT, BLIS_GEMM_UKR, context)};
  }
}

Blis start_blis() {
  // In 0.9 the variable takes a number: a name would be read as 0, which is an AVX-512 CPU.
  const char* const choice = "BLIS_ARCH_TYPE";
  const auto kernels = std::getenv(choice) == nullptr ? widest_kernels() : std::nullopt;
  if (kernels) setenv(choice, std::to_string(*kernels).c_str(), /*overwrite=*/0);
  bli_init();
  auto* context = bli_gks_query_cntx();
  if (kernels) unsetenv(choice);  // BLIS has read it, and another build would take the number for another CPU
  const auto [kernel, by_rows] = gemm_kernel_in(context);
  const auto rows = by_rows ? BLIS_MR : BLIS_NR;
  const auto columns = by_rows ? BLIS_NR : BLIS_MR;
  for (const auto side : {rows, columns}) {
    if (bli_cntx_get_blksz_max_dt(BLIS_FLOAT, side, context) !=
        bli_cntx_get_blksz_def_dt(BLIS_FLOAT, side, context)) {
      throw Error("BLIS's {} kernels read padded panels, which Heed does not pack",
                  bli_arch_string(bli_arch_query_id()));
    }
  }
  // Other configurations have plain C there, or a kernel with another tile.
  const bool in_place = bli_arch_query_id() == BLIS_ARCH_HASWELL;
  return {.context = context,
          .kernel = reinterpret_cast<Kernel>(kernel),
          .in_place_kernel =
              reinterpret_cast<InPlaceKernel>(bli_cntx_get_l3_sup_ker_dt(BLIS_FLOAT, BLIS_RRR, context)),
          .transposed = !by_rows,
          .tile = {.rows = bli_cntx_get_blksz_def_dt(BLIS_FLOAT, rows, context),
                   .columns = bli_cntx_get_blksz_def_dt(BLIS_FLOAT, columns, context),
                   .in_place = in_place}};
}

const Blis& blis() {
  static const Blis started = start_blis();
  return started;
}

}  // namespace

const MicroTile& micro_tile() {
  return blis().tile;
}

void multiply_panels(const float* a, Index a_stride, Index rows, const float* b, Index columns, Index depth,
                     const Output& c) {
  const Blis& library = blis();
  const float alpha = 1;
  const float beta = c.accumulate ? 1 : 0;
  auxinfo_t hints{};
  bli_auxinfo_set_next_a(const_cast<float*>(a), &hints);
  bli_auxinfo_set_next_b(const_cast<float*>(b), &hints);
  for (Index row = 0; row < rows; row += library.tile.rows, a += a_stride) {
    const Index count = std::min(library.tile.rows, rows - row);
    if (library.transposed) {
      library.kernel(columns, count, depth, &alpha, b, a, &beta, c.row(row), 1, c.stride, &hints,
                     library.context);
    } else {
      library.kernel(count, columns, depth, &alpha, a, b, &beta, c.row(row), c.stride, 1, &hints,
                     library.context);
    }
  }
}

void multiply_in_place(const Matrix& a, const float* b, const Output& c) {
  const Blis& library = blis();
  const Index width = library.tile.columns;
  const float alpha = 1;
  const float beta = c.accumulate ? 1 : 0;
  auxinfo_t hints{};
  bli_auxinfo_set_ps_a(library.tile.rows * a.row_stride, &hints);  // from one tile's rows to the next's
  library.in_place_kernel(BLIS_NO_CONJUGATE, BLIS_NO_CONJUGATE, a.rows, width, a.columns, &alpha, a.data,
                          a.row_stride, 1, b, width, 1, &beta, c.data, c.stride, 1, &hints, library.context);
}

std::string blis_version() {
  return bli_info_get_version_str();
}

std::string blis_kernels() {
  blis();
  return bli_arch_string(bli_arch_query_id());
}

}  // namespace heed::kernels
