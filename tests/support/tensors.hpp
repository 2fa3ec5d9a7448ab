#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <boost/test/tools/assertion_result.hpp>
#include <cmath>
#include <cstring>
#include <heed/core/tensor.hpp>

// Comparisons for BOOST_TEST that say where two tensors differ.
namespace heed::test {

using Verdict = boost::test_tools::assertion_result;

inline Verdict failure(const std::string& reason) {
  Verdict verdict(false);
  verdict.message() << reason;
  return verdict;
}

/// Every element is within `tolerance` times the largest expected magnitude (or 1). NaN is close to nothing.
inline Verdict close(const Tensor& actual, const Tensor& expected, float tolerance = 1e-5F) {
  if (!actual.defined()) return failure("there is no tensor");
  if (actual.shape() != expected.shape()) {
    return failure(fmt::format("the shape is {}, not {}", actual.shape().str(), expected.shape().str()));
  }
  float scale = 1;
  for (const float value : expected.values()) scale = std::max(scale, std::abs(value));
  const float* got = actual.data();
  const float* wanted = expected.data();
  for (Index i = 0, size = actual.size(); i < size; ++i) {
    if (std::abs(got[i] - wanted[i]) <= tolerance * scale) continue;
    return failure(fmt::format("element {} is {}, not {}", i, got[i], wanted[i]));
  }
  return true;
}

/// Bit for bit.
inline bool identical(const Tensor& a, const Tensor& b) {
  const auto bytes = a.values().size_bytes();
  return a.shape() == b.shape() && (bytes == 0 || std::memcmp(a.data(), b.data(), bytes) == 0);
}

inline bool all_finite(const Tensor& x) {
  return std::ranges::all_of(x.values(), [](float value) { return std::isfinite(value); });
}

inline bool all_zero(const Tensor& x) {
  return std::ranges::all_of(x.values(), [](float value) { return value == 0; });
}

}  // namespace heed::test
