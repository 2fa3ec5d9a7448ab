#pragma once

#include <functional>
#include <string>
#include <vector>

namespace heed::c {

/// Gives a line of JSON for each text. `pairs` may be empty.
using Predictor = std::function<std::string(std::vector<std::string> texts, std::vector<std::string> pairs)>;

/// For a model of any task.
Predictor load_predictor(const std::string& path);

}  // namespace heed::c
