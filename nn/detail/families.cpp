#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/detail/families.hpp>

namespace heed::nn::detail {

const Family& family_named(std::string_view name, std::string_view where) {
  std::string known;
  for (const Family& family : families) {
    if (family.name == name) return family;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", family.name);
  }
  throw Error(R"({}: the architecture is "{}", and only these are supported: {})", where,
              heed::detail::shown(name), known);
}

}  // namespace heed::nn::detail
