#include <utf8proc.h>

#include <atomic>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/detail/tokenizers/normalisation.hpp>

namespace heed::datasets::detail {
namespace {

bool is_joiner(char32_t code) {
  return code == 0x200C || code == 0x200D;
}

/// The end of a character and of what may compose with it: marks, Hangul's vowels and finals, and half-width
/// voicing marks. It is bounded, since utf8proc sorts marks in quadratic time.
std::size_t cluster_end(std::string_view text, std::size_t at) {
  const std::size_t limit = at + 128;
  at += character_at(text, at).size;
  for (Character next = character_at(text, at); at < limit; next = character_at(text, at += next.size)) {
    const bool composes =
        (next.code >= 0x1161 && next.code <= 0x11FF) || next.code == 0xFF9E || next.code == 0xFF9F;
    if ((next.kind != CharacterKind::mark && !composes) || is_joiner(next.code)) break;
  }
  return at;
}

std::string normal_cluster(std::string_view cluster) {
  const Character first = character_at(cluster, 0);
  for (const auto& [ascii, twins] : ascii_twins) {
    if (first.code >= 0x80 && first.code != 0xFFFD &&
        twins.find(cluster.substr(0, first.size)) != std::string_view::npos)
      return std::string(ascii);
  }
  if (first.is_no_break_space()) return "\u00A0";  // it holds a number together
  if (first.code == U'™') return "™";              // as letters, it would join the word before it
  constexpr int nfkc = UTF8PROC_COMPOSE | UTF8PROC_STABLE | UTF8PROC_COMPAT | UTF8PROC_IGNORE;
  const auto normal = unicode_mapped(cluster, nfkc);
  // A free-standing accent would become a space and a mark.
  const bool stays =
      !normal || (first.kind != CharacterKind::space && normal->find(' ') != std::string::npos);
  return stays ? std::string(cluster) : *normal;
}

/// Whether a single character is normal already. Cached, since a text has few different characters.
bool stays(std::string_view character, char32_t code) {
  static std::array<std::atomic<bool>, 0x10000> known{};
  if (code >= known.size()) return false;
  if (known[code].load(std::memory_order_relaxed)) return true;
  const bool is_normal = code != 0xFFFD && normal_cluster(character) == character;
  if (is_normal) known[code].store(true, std::memory_order_relaxed);
  return is_normal;
}

/// Copies nothing until the first change.
class Rewriter {
 public:
  explicit Rewriter(std::string_view source) : source_(source) {}

  void replace(std::size_t begin, std::size_t end, std::string_view with) {
    if (source_.substr(begin, end - begin) == with) return;
    copy_up_to(begin);
    result_.text += with;
    result_.origins.resize(result_.text.size(), {begin, end});
    done_ = end;
  }

  std::optional<NormalText> finish() {
    if (done_ == 0) return std::nullopt;
    copy_up_to(source_.size());
    return std::move(result_);
  }

 private:
  void copy_up_to(std::size_t end) {
    result_.text += source_.substr(done_, end - done_);
    for (; done_ < end; ++done_) result_.origins.emplace_back(done_, done_ + 1);
  }

  std::string_view source_;
  std::size_t done_ = 0;
  NormalText result_;
};

}  // namespace

std::optional<NormalText> normalised(std::string_view text, Markup markup) {
  const auto is_plain = [](char byte) {
    return static_cast<unsigned char>(byte) < 0x80 && byte != '<' && byte != '&' && byte != '`';
  };
  if (std::ranges::all_of(text, is_plain)) return std::nullopt;
  Rewriter result(text);
  char32_t previous = ' ';
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const Character first = character_at(text, at);
    const std::string_view cluster = text.substr(at, (end = cluster_end(text, at)) - at);
    const auto found = markup == Markup::stripped ? markup_at(text.substr(at)) : std::nullopt;
    if (found) {
      result.replace(at, end = at + found->size, found->text.empty() ? "" : normal_cluster(found->text));
    } else if (is_joiner(first.code)) {
      const bool has_meaning = (previous >= 0x590 && previous < 0x1E00) ||
                               (previous >= 0x2190 && previous < 0x2C00) || previous >= 0x1F000;
      result.replace(at, end = at + first.size, has_meaning ? cluster.substr(0, first.size) : "");
    } else if (first.code == '`') {
      const bool is_apostrophe =
          at > 0 && character_at(text, at - 1).is_alphanumeric() && character_at(text, end).is_alphanumeric();
      result.replace(at, end, is_apostrophe ? "'" : cluster);
    } else if (cluster.size() > first.size || (first.code >= 0x80 && !stays(cluster, first.code))) {
      result.replace(at, end, normal_cluster(cluster));
    }
    previous = first.code;
  }
  return result.finish();
}

std::string normal_form(std::string_view text) {
  std::optional<NormalText> normal = normalised(text);
  return normal && !normal->text.empty() ? std::move(normal->text) : std::string(text);
}

}  // namespace heed::datasets::detail
