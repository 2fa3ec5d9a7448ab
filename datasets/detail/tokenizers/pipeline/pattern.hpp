#pragma once

#include <heed/core/detail/json_file.hpp>
#include <heed/datasets/detail/tokenizers/pipeline/aligned_text.hpp>
#include <memory>

struct pcre2_real_code_8;

namespace heed::datasets::detail {

/// A regular expression over valid UTF-8. Any number of threads may use one.
class Pattern {
 public:
  /// Throws, naming `source`, if it is malformed.
  Pattern(std::string_view expression, std::string source, bool is_literal = false);
  /// The "pattern" of a step of tokenizer.json.
  static Pattern of(const heed::detail::JsonFile& step);

  /// The matches in `text` that are not empty, in order.
  std::vector<ByteRange> matches(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
  std::string source_;
};

}  // namespace heed::datasets::detail
