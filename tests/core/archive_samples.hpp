#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <heed/core/archive.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace heed::test {

/// Values in which every bit varies, NaNs among them.
inline Tensor scrambled_tensor(const Shape& shape, std::uint32_t state = 1) {
  Tensor tensor = Tensor::empty(shape);
  std::generate_n(tensor.mutable_data(), tensor.size(),
                  [&] { return std::bit_cast<float>(state = (state * 1664525U) + 1013904223U); });
  return tensor;
}

/// Equal paths, kinds, shapes and bits.
inline bool same_contents(const Archive& left, const Archive& right) {
  return std::ranges::equal(left.entries(), right.entries(), [](const auto& one, const auto& other) {
    if (one.first != other.first || one.second.index() != other.second.index()) return false;
    const auto equals_other = [&]<class Kind>(const Kind& value) {
      const Kind& twin = std::get<Kind>(other.second);
      if constexpr (std::is_same_v<Kind, Tensor>) {
        return value.shape() == twin.shape() && std::memcmp(value.data(), twin.data(), 4 * value.size()) == 0;
      } else {
        return value == twin;
      }
    };
    return std::visit(equals_other, one.second);
  });
}

/// A small checkpoint with a value of each kind.
inline Archive sample_archive() {
  Archive archive;
  archive.set("task", "custom");
  archive.set("config/width", 3);
  archive.set("config/dropout", 0.25);
  archive.set("parameters/head/weight", scrambled_tensor({2, 3}));
  archive.set("parameters/head/bias", Tensor::zeros({2}));
  archive.set("parameters/temperature", Tensor::scalar(2));
  archive.set("vocabulary/words", std::vector<std::string>{"the", "zebra", "猫"});
  archive.set("history/step", std::vector<std::int64_t>{10, 20});
  archive.set("history/loss", std::vector<double>{1.5, 0.75});
  return archive;
}

}  // namespace heed::test
