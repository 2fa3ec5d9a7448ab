#pragma once

#include <heed/core/shape.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// What the models say, as plain data. Rates are fractions of 1.
namespace heed::tasks {

/// A label, a tag or a piece, and the probability that the model gives it.
struct Prediction {
  std::string label;
  double probability = 0;
};

/// A span of a text, such as a name.
struct Entity {
  std::string text;  // as it stands there
  Index begin = 0;   // in code points
  Index end = 0;
  std::string type;
  double probability = 0;  // that both its extent and its type are right
};

/// One tag for each token.
struct Tagging {
  std::vector<std::string> tokens;
  std::vector<std::string> tags;
  std::vector<double> probabilities{};
  std::vector<std::vector<Prediction>> top{};     // the likeliest tags of each token, if they were asked for
  std::optional<std::vector<Entity>> entities{};  // if the model's tags mark spans
};

/// A word, and how much it contributes to an answer.
struct WordWeight {
  std::string text;
  Index begin = 0;  // in code points
  Index end = 0;
  /// What the answer loses when this word is left out: the log-odds of a label, or a regressor's value.
  double weight = 0;
  std::string label{};   // empty for a regressor
  bool in_pair = false;  // it is a word of the second text
};

}  // namespace heed::tasks
