#pragma once

#include <fmt/core.h>
#if FMT_VERSION >= 110000  // fmt::format has moved to this header, which takes longer to compile
#include <fmt/format.h>
#endif

#include <stdexcept>
#include <string>
#include <utility>

namespace heed {

/// What Heed throws for bad input and misuse. The message is one line: where (an op, or file:line), then why.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error(message) {}

  template <class First, class... Rest>
  Error(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : std::runtime_error(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

}  // namespace heed
