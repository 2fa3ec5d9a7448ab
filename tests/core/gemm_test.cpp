#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <heed/core/kernels/gemm.hpp>
#include <heed/core/kernels/targets.hpp>
#include <heed/core/random.hpp>
#include <heed/core/threads.hpp>

BOOST_AUTO_TEST_SUITE(gemm)

using heed::Index;
using heed::kernels::Matrix;

/// Random floats that touch an unmapped page at one end. Sanitizers cannot see into BLIS's assembly; this
/// can.
class Guarded {
 public:
  Guarded(Index count, bool at_end, heed::Random& random) {
    const Index page = sysconf(_SC_PAGESIZE);
    const Index inner = heed::kernels::round_up(count * 4, page);
    bytes_ = inner + (2 * page);
    mapping_ = static_cast<char*>(mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (inner > 0) BOOST_REQUIRE(mprotect(mapping_ + page, inner, PROT_READ | PROT_WRITE) == 0);
    data = reinterpret_cast<float*>(mapping_ + page + (at_end ? inner - (count * 4) : 0));
    for (Index i = 0; i < count; ++i) data[i] = random.uniform() - 0.5F;
  }
  ~Guarded() { munmap(mapping_, bytes_); }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;

  float* data;

 private:
  char* mapping_;
  Index bytes_;
};

Matrix laid_out(const float* data, Index rows, Index columns, bool transposed) {
  return transposed ? Matrix::dense(data, columns, rows).transposed() : Matrix::dense(data, rows, columns);
}

/// The bits of `variant` choose: A transposed, B transposed, accumulate, guard at the end.
double worst_error(Index m, Index n, Index k, unsigned variant) {
  heed::Random random(variant);
  const bool accumulate = (variant & 4U) != 0;
  const bool at_end = (variant & 8U) != 0;
  const Guarded a_values(m * k, at_end, random);
  const Guarded b_values(k * n, at_end, random);
  const Guarded c(m * n, at_end, random);
  const Matrix a = laid_out(a_values.data, m, k, (variant & 1U) != 0);
  const Matrix b = laid_out(b_values.data, k, n, (variant & 2U) != 0);
  const std::vector<float> before(c.data, c.data + (m * n));
  if (!accumulate) std::fill_n(c.data, m * n, NAN);  // must be overwritten, not scaled by zero

  heed::kernels::gemm(a, b, {c.data, n, accumulate});

  double worst = 0;
  for (Index i = 0; i < m * n; ++i) {
    double expected = accumulate ? before[i] : 0;
    const float* row = a.row(i / n);
    const float* column = b.data + (i % n * b.column_stride);
    for (Index p = 0; p < k; ++p)
      expected += static_cast<double>(row[p * a.column_stride]) * column[p * b.row_stride];
    worst = std::isnan(c.data[i]) ? INFINITY : std::max(worst, std::abs(c.data[i] - expected));
  }
  return worst;
}

BOOST_AUTO_TEST_CASE(equals_plain_loops_and_stays_within_guard_pages) {
  // The first five crash BLIS 0.9's own sgemm.
  std::vector<std::array<Index, 3>> shapes{{6, 2, 8},   {32, 2, 64}, {7, 18, 16}, {1, 17, 33},  {1, 64, 201},
                                           {1, 1, 1},   {12, 32, 4}, {0, 3, 5},   {3, 0, 5},    {3, 5, 0},
                                           {5, 1, 777}, {301, 5, 7}, {2, 300, 9}, {25, 33, 259}};
  // Whole panels of B, for which A may be read in place, with every height that a tile can have.
  for (Index m = 1; m <= 9; ++m) shapes.push_back({m, 16, m + 2});
  for (const auto& target : heed::kernels::vector_targets()) {
    heed::kernels::use_vector_target(target);
    for (const auto& [m, n, k] : shapes) {
      for (unsigned variant = 0; variant < 16; ++variant) {
        BOOST_TEST(worst_error(m, n, k, variant) < 2e-5,
                   target << ' ' << m << 'x' << n << 'x' << k << " variant " << variant);
      }
    }
  }
  heed::kernels::use_vector_target("");
}

BOOST_AUTO_TEST_CASE(a_row_has_the_same_bits_in_any_company_and_layout) {
  constexpr Index m = 53;
  constexpr Index n = 32;
  constexpr Index k = 301;
  heed::Random random(5);
  const heed::Tensor a = random.normal({m, k});
  const heed::Tensor b = random.normal({k, n});
  std::vector<float> by_columns(m * k);
  for (Index i = 0; i < m * k; ++i) by_columns[(i % k * m) + (i / k)] = a.data()[i];
  const auto product = [&](const Matrix& left) {
    std::vector<float> c(left.rows * n);
    heed::kernels::gemm(left, Matrix::dense(b.data(), k, n), {c.data(), n});
    return c;
  };
  const std::vector<float> all = product(laid_out(by_columns.data(), m, k, true));
  for (Index rows = 1; rows <= m; ++rows) {
    const std::vector<float> some = product(Matrix::dense(a.data(), rows, k));
    BOOST_TEST(std::equal(some.begin(), some.end(), all.begin()), rows << " rows");
  }
}

BOOST_AUTO_TEST_CASE(finishes_each_element_once_and_gives_the_same_bits_on_any_team) {
  heed::Random random(3);
  for (const auto& [m, n, k] :
       std::vector<std::array<Index, 3>>{{20, 700, 130}, {333, 70, 300}, {21, 1056, 130}, {50, 1024, 260}}) {
    const heed::Tensor a = random.normal({m, k});
    const heed::Tensor b = random.normal({k, n});
    std::vector<float> first;
    for (const int team : {1, 2, 3, 8, 64}) {
      heed::set_threads(team);
      std::vector<float> c(m * n);
      std::vector<float> finished(m * n);
      heed::kernels::gemm(Matrix::dense(a.data(), m, k),
                          heed::kernels::PackedMatrix(Matrix::dense(b.data(), k, n)), {c.data(), n},
                          [&, width = n](const heed::kernels::Tile& tile) {
                            for (Index i = 0; i < tile.rows * tile.columns; ++i) {
                              const Index at = ((tile.first_row + (i / tile.columns)) * width) +
                                               tile.first_column + (i % tile.columns);
                              finished[at] += c[at];
                            }
                          });
      if (first.empty()) first = c;
      BOOST_TEST((c == first), team << " threads");
      BOOST_TEST((finished == c), team << " threads");
    }
  }
  heed::set_threads(0);
}

BOOST_AUTO_TEST_SUITE_END()
