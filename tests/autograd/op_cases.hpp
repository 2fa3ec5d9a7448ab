#pragma once

#include <vector>

#include "reference.hpp"

namespace heed::test {

/// An expression in up to four inputs.
template <class Value>
using Expression = Value (*)(const Value& a, const Value& b, const Value& c, const Value& d);

/// Inputs are drawn evenly from [low, high).
struct Range {
  float low = -2;
  float high = 2;
};

struct OpCase {
  const char* text;
  Expression<Tensor> actual;
  Expression<reference::Array> expected;
  std::vector<Shape> shapes;
  Range range{};
};

const std::vector<OpCase>& op_cases();

}  // namespace heed::test
