#include <algorithm>
#include <array>
#include <heed/datasets/detail/io/encoding.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <map>
#include <optional>
#include <utility>

namespace heed::datasets::files {
namespace {

using namespace std::string_view_literals;

/// 0 outside the text.
unsigned byte_at(std::string_view text, std::size_t at) {
  return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
}

bool is_latin_letter(unsigned byte) {
  return (byte | 0x20U) >= 'a' && (byte | 0x20U) <= 'z';
}

/// Characters of several bytes that are valid UTF-8, and bytes that are not.
struct Utf8Census {
  std::size_t valid = 0;
  std::size_t invalid = 0;
  bool has_sound_line = false;  // with such characters and no such bytes

  explicit Utf8Census(std::string_view sample) {
    for (std::size_t at = 0; at < sample.size(); ++at) {
      const std::size_t valid_before = valid;
      const std::size_t invalid_before = invalid;
      while (at < sample.size() && sample[at] != '\n' && sample[at] != '\r') {
        const std::size_t length = character_bytes(sample.substr(at));
        valid += length > 1 ? 1 : 0;
        invalid += length == 0 ? 1 : 0;
        at += std::max<std::size_t>(length, 1);
      }
      has_sound_line = has_sound_line || (valid > valid_before && invalid == invalid_before);
    }
  }
};

/// Other encodings seldom form UTF-8 by chance, so a majority means UTF-8 with some damage.
bool is_mostly_utf8(std::string_view sample) {
  const Utf8Census census(sample);
  return census.valid >= census.invalid;
}

/// How often each two-byte character occurs.
using BytePairs = std::map<unsigned, std::size_t>;

/// East Asian text comes as pairs of high bytes. Western accents come singly, or inside words of Latin
/// letters.
std::optional<BytePairs> east_asian_pairs(std::string_view sample) {
  BytePairs pairs;
  std::size_t eastern = 0;
  std::size_t western = 0;
  std::size_t invalid = 0;
  bool after_letter = false;
  for (std::size_t at = 0; at < sample.size(); ++at) {
    const unsigned first = byte_at(sample, at);
    const unsigned second = byte_at(sample, at + 1);
    const bool in_word = std::exchange(after_letter, is_latin_letter(first));
    if (first <= 0x80) continue;  // 0x80 is the euro sign, on both Western and Chinese Windows
    const auto is_digit = [](unsigned byte) { return byte >= '0' && byte <= '9'; };
    if (is_digit(second) && byte_at(sample, at + 2) > 0x80 && is_digit(byte_at(sample, at + 3))) {
      ++eastern;  // GB18030 has four-byte characters too
      at += 3;
    } else if (first == 0xFF || second < 0x40 || second == 0x7F || second == 0xFF) {
      ++invalid;
    } else {
      ++(second >= 0x80 && !in_word && !is_latin_letter(byte_at(sample, at + 2)) ? eastern : western);
      ++pairs[(first << 8U) | second];
      ++at;
    }
  }
  if (2 * eastern > western && 50 * invalid <= eastern) return pairs;
  return std::nullopt;
}

/// Nearly any pair is valid GB18030, but the other encodings have their common characters where it has rare
/// ones.
std::string_view east_asian_encoding(const BytePairs& pairs) {
  struct Usage {
    std::size_t kinds = 0;
    double share = 0;
  };
  const auto usage = [&](auto includes) {
    Usage found;
    double all = 0;
    for (const auto& [pair, count] : pairs) {
      all += static_cast<double>(count);
      if (!includes(pair)) continue;
      ++found.kinds;
      found.share += static_cast<double>(count);
    }
    if (all > 0) found.share /= all;
    return found;
  };
  const Usage common_in_japanese = usage([](unsigned pair) { return pair < 0xA000; });
  if (common_in_japanese.kinds >= 6 && common_in_japanese.share > 0.85) return "CP932";
  // GB18030 leaves two blocks to private use, which hold Big5's punctuation and many of its commonest
  // characters.
  const Usage private_use = usage([](unsigned pair) {
    return (pair & 0xFFU) < 0xA1 ? pair >= 0xA100 && pair < 0xA800 : pair >= 0xAA00 && pair < 0xB000;
  });
  if (private_use.kinds >= 3 && private_use.share > 0.15) return "Big5";
  // Hangul lies among the first of GB18030's common characters. Two fifths of Chinese lie beyond it, and of
  // Korean only the odd Chinese character.
  const Usage hangul = usage([](unsigned pair) { return pair >= 0xB0A1 && pair <= 0xC8FE; });
  const Usage beyond_hangul = usage([](unsigned pair) { return pair > 0xC8FE; });
  return hangul.kinds >= 30 && 8 * beyond_hangul.kinds < hangul.kinds ? "CP949" : "GB18030";
}

/// Whole words of high bytes mean Cyrillic, Greek or the like, of which there are too many to guess.
bool looks_western(std::string_view sample) {
  std::size_t high = 0;
  std::size_t deep_in_a_run = 0;
  std::size_t run = 0;
  for (std::size_t at = 0; at < sample.size(); ++at) {
    run = byte_at(sample, at) >= 0xA1 ? run + 1 : 0;
    high += run > 0 ? 1 : 0;
    deep_in_a_run += run > 2 ? 1 : 0;
  }
  return deep_in_a_run < 8 || 3 * deep_in_a_run < high;
}

}  // namespace

std::string_view marked_encoding(std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) return utf8_name;
  if (start.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (start.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (start.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (start.starts_with("\x84\x31\x95\x33")) return "GB18030";
  return {};
}

std::string_view unmarked_utf16(std::string_view start) {
  for (const std::size_t high : {1U, 0U}) {  // where in a unit the high byte is
    std::size_t ascii = 0;
    std::size_t line_ends = 0;
    for (std::size_t at = 0; at + 1 < start.size(); at += 2) {
      const char low = start[at + 1 - high];
      if (start[at + high] != '\0' || low == '\0') continue;
      ++ascii;
      line_ends += low == '\n' || low == '\r' ? 1 : 0;
    }
    // Chinese has few zero bytes, but its line ends have them.
    const bool by_line_ends = line_ends > 0 && 1000 * line_ends > start.size() && !is_mostly_utf8(start);
    if ((ascii > 1 && 3 * ascii > start.size()) || by_line_ends) {
      return high == 0 ? "UTF-16BE" : "UTF-16LE";
    }
  }
  return {};
}

std::string_view binary_kind(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> marks{{
      {"PK\x03\x04", "a zip archive or an Excel workbook; unpack it, or save it as CSV"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook; save it as CSV"},
      {"PAR1\x15", "a Parquet file; save it as CSV or JSON Lines"},
      {"BZh91AY", "compressed with bzip2; unpack it"},
      {"\xFD\x37zXZ", "compressed with xz; unpack it"},
      {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it"},
      {"\x1F\x8B", "gzipped twice; unpack it"},
      {"\x89HDF", "an HDF5 file, such as a model, and not text"},
  }};
  for (const auto& [mark, kind] : marks) {
    if (start.starts_with(mark)) return kind;
  }
  if (start.size() >= 512 && start[99] == '\0' && start.substr(257, 5) == "ustar") {
    return "a tar archive; unpack it";
  }
  const auto controls = std::ranges::count_if(start, [](char c) { return c > 0 && c < '\t'; });
  const bool binary = controls >= 8 && 50 * controls > std::ssize(start) && !is_mostly_utf8(start);
  return binary && unmarked_utf16(start).empty() ? "not a text file" : "";
}

std::string_view likeliest_encoding(std::string_view sample) {
  const Utf8Census census(sample);
  const bool mostly_utf8 = census.valid >= census.invalid;
  // A line or two of Chinese can reach a bare majority by chance.
  if (mostly_utf8 && (census.has_sound_line || census.valid >= 8 * census.invalid)) return utf8_name;
  if (const auto pairs = east_asian_pairs(sample)) return east_asian_encoding(*pairs);
  if (mostly_utf8) return utf8_name;
  return looks_western(sample) ? "Windows-1252" : "";
}

}  // namespace heed::datasets::files
