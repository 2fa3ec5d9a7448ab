#pragma once

#include <heed/core/ids.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets {

/// What every tokeniser with a vocabulary does: text to ids, and back. Any number of threads may use one.
class TextTokenizer {
 public:
  virtual ~TextTokenizer() = default;

  /// Without special tokens around them. Any bytes are accepted.
  virtual std::vector<Id> encode(std::string_view text) const = 0;

  /// Leaves out special tokens. Throws if an id is out of range.
  virtual std::string decode(std::span<const Id> ids) const = 0;

  /// A token as the vocabulary spells it, like "##ing", "Ġcat" or "▁cat". Throws if there is no such id.
  virtual const std::string& operator[](Id id) const = 0;
  virtual Id size() const = 0;
};

}  // namespace heed::datasets
