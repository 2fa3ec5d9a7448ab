#include <cstring>
#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>

// The table is the size of a double-array trie, the trie, and the replacements, each ended by a NUL.
namespace heed::datasets::detail {
namespace {

/// Nothing if it is not base 64.
std::optional<std::string> from_base64(std::string_view digits) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::uint32_t bits = 0;
  unsigned count = 0;
  for (const char digit : digits.substr(0, digits.find('='))) {
    const std::size_t value = alphabet.find(digit);
    if (value == std::string_view::npos) return std::nullopt;
    bits = (bits << 6U) | value;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes.push_back(static_cast<char>(bits >> count));
  }
  return bytes;
}

class Replacements {
 public:
  explicit Replacements(const JsonFile& step) {
    const std::string table = from_base64(step.needed_text("precompiled_charsmap")).value_or("");
    std::uint32_t size = 0;
    if (table.size() >= sizeof size) std::memcpy(&size, table.data(), sizeof size);
    if (size < sizeof size || size > table.size() - sizeof size)
      throw Error("{}: its precompiled_charsmap is damaged", step.name);
    trie_.resize(size / sizeof size);
    std::memcpy(trie_.data(), table.data() + sizeof size, trie_.size() * sizeof size);
    texts_ = table.substr(sizeof size + size);
  }

  /// The replacement for the shortest matching prefix. As in Hugging Face, it replaces all of `key`.
  std::optional<std::string_view> find(std::string_view key) const {
    std::size_t node = children_of(unit(0));
    for (const unsigned char byte : key) {
      node ^= byte;
      const std::uint32_t here = unit(node);
      if (byte == 0 || (here & 0x800000FFU) != byte) break;
      node ^= children_of(here);
      if ((here & 0x100U) != 0)
        return texts_.c_str() + std::min<std::size_t>(unit(node) & 0x7FFFFFFFU, texts_.size());
    }
    return std::nullopt;
  }

 private:
  static std::size_t children_of(std::uint32_t unit) {
    return std::size_t{unit >> 10U} << ((unit & 0x200U) >> 6U);
  }
  std::uint32_t unit(std::size_t node) const { return node < trie_.size() ? trie_[node] : 0; }

  std::vector<std::uint32_t> trie_;
  std::string texts_;
};

}  // namespace

Normalizer make_precompiled_normalizer(const JsonFile& step) {
  return [table = Replacements(step)](const AlignedText& from) {
    AlignedText to(from.text().size());
    const auto replaces = [&](ByteRange part) {
      const auto found = table.find(part.of(from.text()));
      // By characters, so that a damaged table cannot make invalid UTF-8. Each gets an old one's offsets.
      ByteRange old{part.begin, part.begin};
      const auto add = [&](char32_t code, ByteRange /*at*/) {
        if (old.end < part.end) old = {old.end, old.end + character_at(from.text(), old.end).size};
        to.add(code, from.origin(old));
      };
      if (found) for_each_character(*found, {0, found->size()}, add);
      return found.has_value();
    };
    for (const ByteRange& cluster : graphemes(from.text())) {
      if (cluster.end - cluster.begin < 6 && replaces(cluster)) continue;
      for_each_character(from.text(), cluster, [&](char32_t /*code*/, ByteRange at) {
        if (!replaces(at)) to.copy(from, at);
      });
    }
    return to;
  };
}

}  // namespace heed::datasets::detail
