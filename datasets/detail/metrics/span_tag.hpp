#pragma once

#include <cctype>
#include <string_view>

namespace heed::datasets {

/// A tag's part in a span, in any common spelling: B-PER, B_PER, b-per, PER-B or a bare B.
struct SpanTag {
  char role = 'O';        // B, I or O
  bool closes = false;    // S, U and W are a B that ends its span, and E and L such an I. M is an I
  bool is_stray = false;  // no span tag and not O, though it counts as O
  std::string_view type;

  explicit SpanTag(std::string_view tag) {
    const auto is_joint = [&](std::size_t at) {
      return tag.size() > 1 && (tag[at] == '-' || tag[at] == '_');
    };
    if (tag.size() == 1 && take(tag.front())) return;
    if (is_joint(1) && take(tag.front() >= 'a' ? static_cast<char>(tag.front() - 'a' + 'A') : tag.front())) {
      type = tag.substr(2);
    } else if (is_joint(tag.size() - 2) && take(tag.back())) {
      type = tag.substr(0, tag.size() - 2);
    } else {
      is_stray = tag != "O" && tag != "o";
    }
  }

  /// Also reads a type alone, like LOCATION, as an I of that type. It stays a stray.
  static SpanTag or_bare_type(std::string_view tag) {
    SpanTag read(tag);
    const auto first = static_cast<unsigned char>(tag.empty() ? 0 : tag.front());
    if (read.is_stray && tag.size() > 1 && (first >= 0x80 || std::isalpha(first) != 0)) {
      read.role = 'I';
      read.type = tag;
    }
    return read;
  }

  bool continues(const SpanTag& previous) const {
    return role == 'I' && previous.role != 'O' && !previous.closes && previous.type == type;
  }

 private:
  bool take(char letter) {
    const auto is_in = [&](std::string_view letters) {
      return letters.find(letter) != std::string_view::npos;
    };
    role = is_in("BSUW") ? 'B' : is_in("IMEL") ? 'I' : 'O';
    closes = is_in("SUWEL");
    return role != 'O';
  }
};

}  // namespace heed::datasets
