#include <array>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <heed/core/kernels/gemm.hpp>
#include <heed/core/kernels/targets.hpp>
#include <heed/core/random.hpp>
#include <heed/core/threads.hpp>

BOOST_AUTO_TEST_SUITE(low_precision_gemm)

using namespace heed;
using namespace heed::kernels;

/// Every height of a tile, parts of panels and of words, and more than one slab.
std::vector<std::array<Index, 3>> low_precision_shapes() {
  std::vector<std::array<Index, 3>> shapes{{1, 1, 2}, {2, 70, 17}, {13, 33, 48}, {7, 32, 131}, {3, 17, 1040}};
  for (Index rows = 1; rows <= 12; ++rows) shapes.push_back({rows, 32, rows + 1});
  return shapes;
}

void for_each_kernel(Precision precision, const std::function<void(const LowPrecisionKernel&)>& check) {
  for (const std::string& target : vector_targets()) {
    use_vector_target(target);
    for (const LowPrecisionKernel& kernel : low_precision_kernels()) {
      if (kernel.precision != precision) continue;
      BOOST_TEST_INFO_SCOPE(target << ", " << kernel.name);
      check(kernel);
    }
  }
  use_vector_target("");
}

/// The inputs are whole numbers, 255 apart at the extremes, so rounding leaves them as they are.
void check_equals_integers(const LowPrecisionKernel& kernel, const std::vector<float>& inputs,
                           const Int8Matrix& weights) {
  const Index depth = weights.columns;
  const Index rows = std::ssize(inputs) / depth;
  std::vector<float> product(rows * weights.rows, NAN);
  kernels::gemm(Matrix::dense(inputs.data(), rows, depth), PackedMatrix(weights, kernel),
                {product.data(), weights.rows});
  Index wrong = 0;
  for (Index i = 0; i < std::ssize(product); ++i) {
    const float* input = inputs.data() + (i / weights.rows * depth);
    const std::int8_t* weight = weights.numbers.data() + (i % weights.rows * depth);
    Index exact = 0;
    for (Index k = 0; k < depth; ++k) exact += static_cast<Index>(input[k]) * weight[k];
    wrong += std::round(product[i] / weights.scales[i % weights.rows]) == static_cast<float>(exact) ? 0 : 1;
  }
  BOOST_TEST(wrong == 0, rows << 'x' << weights.rows << 'x' << depth << ": " << wrong << " are wrong");
}

BOOST_AUTO_TEST_CASE(int8_equals_integer_arithmetic) {
  for_each_kernel(Precision::int8, [](const LowPrecisionKernel& kernel) {
    Random random(1);
    for (const auto& [rows, columns, depth] : low_precision_shapes()) {
      Int8Matrix weights = Int8Matrix::of(random.normal({columns, depth}));
      for (float& scale : weights.scales) scale = std::exp2(static_cast<float>(random.below(5)));
      std::vector<float> inputs;
      for (Index row = 0; row < rows; ++row) {
        const Index zero = random.below(256);
        for (Index k = 0; k < depth; ++k) {
          inputs.push_back(static_cast<float>((k % 16 < 2 ? 255 * (k % 2) : random.below(256)) - zero));
        }
      }
      check_equals_integers(kernel, inputs, weights);
    }
  });
}

BOOST_AUTO_TEST_CASE(int8_sums_at_the_limit_do_not_overflow) {
  constexpr Index depth = 64;
  Int8Matrix weights{.rows = 4, .columns = depth, .numbers = {}, .scales = {1, 1, 1, 1}};
  for (const int sign : {1, -1}) {
    weights.numbers.insert(weights.numbers.end(), depth, static_cast<std::int8_t>(16 * sign));
    for (Index k = 0; k < depth; ++k)
      weights.numbers.push_back(static_cast<std::int8_t>(k % 16 < 4 ? 64 * sign : 0));
  }
  BOOST_TEST(weights.cannot_overflow());
  for_each_kernel(Precision::int8, [&](const LowPrecisionKernel& kernel) {
    check_equals_integers(kernel, std::vector<float>(depth, 255), weights);
  });
  ++weights.numbers[0];
  BOOST_TEST(!weights.cannot_overflow());
}

/// To 8 significant bits, with ties to even.
double as_bf16(float value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(fraction * 256), exponent - 8);
}

/// With each side stored by rows and by columns. `rounded` is what the kernel should make of a value.
void check_products(const LowPrecisionKernel& kernel, double (*rounded)(float),
                    const std::function<double(Index depth)>& tolerance) {
  Random random(2);
  for (const auto& [rows, columns, depth] : low_precision_shapes()) {
    Tensor left = random.uniform({rows * depth}, -1, 1);
    left.mutable_data()[0] = 1 + 0x1p-8F;  // ties
    left.mutable_data()[1] = 1 + 0x3p-8F;
    const Tensor right = random.uniform({depth * columns}, -1, 1);
    for (const unsigned variant : {0U, 1U, 2U, 3U}) {
      const Matrix a = (variant & 1U) != 0 ? Matrix::dense(left.data(), depth, rows).transposed()
                                           : Matrix::dense(left.data(), rows, depth);
      const Matrix b = (variant & 2U) != 0 ? Matrix::dense(right.data(), columns, depth).transposed()
                                           : Matrix::dense(right.data(), depth, columns);
      const bool accumulate = variant % 3 == 0;
      std::vector<float> c(rows * columns, accumulate ? 1 : NAN);
      kernels::gemm(a, b, {c.data(), columns, accumulate}, kernel);
      Index wrong = 0;
      for (Index i = 0; i < std::ssize(c); ++i) {
        double expected = accumulate ? 1 : 0;
        for (Index k = 0; k < depth; ++k)
          expected += rounded(a.row(i / columns)[k * a.column_stride]) *
                      rounded(b.row(k)[i % columns * b.column_stride]);
        wrong += std::abs(c[i] - expected) < tolerance(depth) ? 0 : 1;
      }
      BOOST_TEST(wrong == 0, rows << 'x' << columns << 'x' << depth << " variant " << variant);
    }
  }
}

BOOST_AUTO_TEST_CASE(bf16_equals_the_product_of_the_rounded_values) {
  for_each_kernel(Precision::bf16, [](const LowPrecisionKernel& kernel) {
    check_products(kernel, as_bf16, [](Index) { return 5e-5; });
  });
}

// Two rows have lengths that multiply to about depth / 3, and each is rounded to a part in 2¹⁵ of its length.
BOOST_AUTO_TEST_CASE(int16_is_within_its_rounding_of_the_exact_product) {
  for_each_kernel(Precision::int16, [](const LowPrecisionKernel& kernel) {
    check_products(
        kernel, [](float value) { return double{value}; },
        [](Index depth) { return 2e-5 * static_cast<double>(depth + 3); });
  });
}

BOOST_AUTO_TEST_CASE(int16_overflows_on_no_row_of_any_size) {
  constexpr Index depth = 512;
  for_each_kernel(Precision::int16, [](const LowPrecisionKernel& kernel) {
    for (const float size : {0.0F, 1e-12F, 1.0F, -1e15F}) {
      for (const Index filled : {Index{1}, depth}) {  // the largest value, and the largest sum
        std::vector<float> row(depth);
        std::fill_n(row.begin(), filled, size);
        float square = NAN;
        kernels::gemm(Matrix::dense(row.data(), 1, depth), {row.data(), depth, 1, 1, 2}, {&square, 1},
                      kernel);
        const float expected = static_cast<float>(filled) * size * size;
        BOOST_TEST(std::abs(square - expected) <= 1e-3F * expected);
      }
    }
  });
}

PackedMatrix packed_in(Precision precision, const Tensor& weights) {
  if (precision == Precision::int8) return {Int8Matrix::of(weights), *kernel_for(precision)};
  return PackedMatrix(Matrix::dense(weights.data(), weights.shape()[0], weights.shape()[1]).transposed(),
                      kernel_for(precision));
}

BOOST_AUTO_TEST_CASE(a_row_has_the_same_bits_in_any_company_and_on_any_team) {
  constexpr Index rows = 90;
  constexpr Index columns = 130;
  constexpr Index depth = 1100;
  Random random(3);
  Tensor inputs = random.normal({rows, depth});
  inputs.mutable_data()[(rows - 1) * depth] = NAN;
  for (const Precision precision : {Precision::float32, Precision::bf16, Precision::int16, Precision::int8}) {
    const PackedMatrix weights = packed_in(precision, random.normal({columns, depth}));
    const auto product = [&](Index count, int team) {
      set_threads(team);
      std::vector<float> c(count * columns);
      kernels::gemm(Matrix::dense(inputs.data(), count, depth), weights, {c.data(), columns});
      return c;
    };
    const std::vector<float> all = product(rows, 1);
    BOOST_TEST(std::isnan(all.back()));
    for (const auto& [count, team] : {std::pair(1, 2), {7, 3}, {25, 16}, {89, 2}}) {
      const std::vector<float> some = product(count, team);
      BOOST_TEST(std::equal(some.begin(), some.end(), all.begin()), count << " rows");
    }
  }
  set_threads(0);
}

BOOST_AUTO_TEST_SUITE_END()
