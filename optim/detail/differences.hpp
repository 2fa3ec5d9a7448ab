#pragma once

#include <heed/core/archive.hpp>
#include <string>
#include <vector>

namespace heed::optim::detail {

bool same_value(const Archive::Value& a, const Archive::Value& b);

/// For each path at which the two differ, a phrase like "config/width was 128 and is now 64".
std::vector<std::string> differences(const Archive& before, const Archive& now);
/// The first few on one line, and how many more there are.
std::string summary(const std::vector<std::string>& differences);

}  // namespace heed::optim::detail
