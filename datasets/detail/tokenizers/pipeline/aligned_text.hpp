#pragma once

#include <utf8proc.h>

#include <heed/datasets/detail/tokenizers/characters.hpp>

namespace heed::datasets::detail {

inline utf8proc_category_t category_of(char32_t code) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(code));
}

/// Unicode's White_Space.
inline bool is_white_space(char32_t code) {
  if (code <= 0x85) return code == ' ' || (code >= '\t' && code <= '\r') || code == 0x85;
  return category_of(code) >= UTF8PROC_CATEGORY_ZS && category_of(code) <= UTF8PROC_CATEGORY_ZP;
}

/// Valid UTF-8 on its way through a tokeniser, which knows where in the user's text each byte came from.
class AlignedText {
 public:
  /// An empty one with room for about so many bytes.
  explicit AlignedText(std::size_t room = 0) {
    text_.reserve(room + 8);
    origins_.reserve(room + 8);
  }

  /// The user's text, which must be shorter than 4 GB.
  static AlignedText of(std::string_view given) {
    AlignedText result(given.size());
    for_each_character(given, {0, given.size()}, [&](char32_t code, ByteRange at) { result.add(code, at); });
    return result;
  }

  std::string_view text() const { return text_; }
  ByteRange all() const { return {0, text_.size()}; }
  /// Of a part that is not empty.
  ByteRange origin(ByteRange part) const { return {origins_[part.begin].begin, origins_[part.end - 1].end}; }

  void add(char32_t code, ByteRange origin) {
    code < 0x80 ? text_.push_back(static_cast<char>(code)) : append_utf8(text_, code);
    came_from(origin);
  }
  void add(std::string_view bytes, ByteRange origin) {
    text_ += bytes;
    came_from(origin);
  }
  void copy(const AlignedText& other, ByteRange part) {
    text_ += part.of(other.text_);
    origins_.insert(origins_.end(), other.origins_.data() + part.begin, other.origins_.data() + part.end);
  }

  AlignedText part(ByteRange range) const {
    AlignedText result(range.end - range.begin);
    result.copy(*this, range);
    return result;
  }

 private:
  struct Origin {
    std::uint32_t begin;
    std::uint32_t end;
  };

  void came_from(ByteRange origin) {
    while (origins_.size() < text_.size())
      origins_.push_back({static_cast<std::uint32_t>(origin.begin), static_cast<std::uint32_t>(origin.end)});
  }

  std::string text_;
  std::vector<Origin> origins_;
};

}  // namespace heed::datasets::detail
