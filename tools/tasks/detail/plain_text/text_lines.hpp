#pragma once

#include <functional>
#include <heed/core/random.hpp>
#include <heed/datasets/lines.hpp>
#include <optional>
#include <vector>

namespace heed::tasks::detail {

/// The lines of several files, one file after another.
class TextLines {
 public:
  TextLines(std::vector<std::string> files, std::string encoding)
      : files_(std::move(files)), encoding_(std::move(encoding)) {}

  bool next(std::string& line);
  /// The files, for a message.
  std::string name() const;

 private:
  std::vector<std::string> files_;
  std::string encoding_;
  std::size_t opened_ = 0;
  std::optional<datasets::LineReader> reader_;
};

struct TextSurvey {
  Index bytes = 0;
  std::uint64_t fingerprint = fnv1a("");
};

/// Throws if a file is a pipe, or there is no text.
TextSurvey survey_of(const std::vector<std::string>& files, const std::string& encoding);

/// Gives the lines to learn a vocabulary of `size` pieces from: each in the form that `spelled` gives it, and
/// without the rare words and private data that must not become pieces.
std::function<bool(std::string&)> lines_for_vocabulary(const std::function<TextLines()>& read, Index size,
                                                       std::string (*spelled)(std::string_view));

}  // namespace heed::tasks::detail
