#include <algorithm>
#include <array>
#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/core/kernels/gemm.hpp>
#include <heed/core/precision.hpp>

namespace heed {

namespace {
constexpr std::array<std::string_view, 4> precision_names{"float32", "bf16", "int8", "int16"};
}

std::string_view detail::name_of(Precision precision) {
  return precision_names.at(static_cast<std::size_t>(precision));
}

Precision detail::precision_named(std::string_view name) {
  const auto* found = std::ranges::find(precision_names, name);
  if (found == precision_names.end()) throw Error("there is no precision '{}'", detail::shown(name));
  return static_cast<Precision>(found - precision_names.begin());
}

bool detail::is_fast(Precision precision) {
  return precision != Precision::float32 && kernels::kernel_for(precision).value().is_fast;
}

Precision fastest_precision() {
  if (detail::is_fast(Precision::bf16)) return Precision::bf16;  // it needs no scales
  return detail::is_fast(Precision::int16) ? Precision::int16 : Precision::float32;
}

}  // namespace heed
