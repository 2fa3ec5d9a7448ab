#include <heed/tasks/detail/tagger/model.hpp>

namespace heed::tasks::detail {

std::vector<WordOffsets> offsets_of(std::span<const std::string> words, std::string_view text) {
  std::vector<WordOffsets> offsets;
  WordOffsets last;
  const auto take = [&](std::size_t bytes) {
    const std::string_view part = text.substr(last.end_byte, bytes);
    return last = {last.end_byte, last.end_byte + part.size(), last.end, last.end + code_points_in(part)};
  };
  for (std::size_t reach = 64; !words.empty();) {  // it grows only while words go missing
    for (auto next = character_at(text, last.end_byte);
         next.size > 0 && next.kind == CharacterKind::space &&
         !words[0].starts_with(text.substr(last.end_byte, next.size));
         next = character_at(text, last.end_byte))
      take(next.size);
    const std::string_view ahead = text.substr(last.end_byte, reach + words[0].size());
    std::size_t at = ahead.find(words[0]);
    std::size_t respelled = 0;
    for (std::size_t i = 1; at > 0 && i <= std::min<std::size_t>(words.size(), 5); ++i) {
      const std::size_t next = i < words.size() ? ahead.find(words[i], 1) : ahead.size();
      if (next < at) std::tie(at, respelled) = std::tie(next, i);
    }
    reach = at == std::string_view::npos ? std::min<std::size_t>(2 * reach, 4096) : 64;
    if (at == std::string_view::npos) {
      offsets.push_back(take(0));
    } else if (respelled > 0) {
      offsets.insert(offsets.end(), respelled, take(ahead.substr(0, at).find_last_not_of(' ') + 1));
    } else {
      take(at);
      offsets.push_back(take(words[0].size()));
    }
    words = words.subspan(std::max<std::size_t>(respelled, 1));
  }
  return offsets;
}

std::vector<Index> paragraph_starts(std::span<const std::string> words, std::string_view text) {
  if (text.find_first_of("\r\n") == std::string_view::npos) return {};
  const std::vector<WordOffsets> offsets = offsets_of(words, text);
  std::vector<Index> starts;
  for (Index i = 1; i < std::ssize(offsets); ++i) {
    const std::string_view gap = text.substr(0, offsets[i].first_byte)
                                     .substr(std::min(offsets[i - 1].end_byte, offsets[i].first_byte));
    if (std::ranges::count(gap, '\n') > 1 || std::ranges::count(gap, '\r') > 1) starts.push_back(i);
  }
  return starts;
}

std::vector<datasets::TagSpan> cut_at(std::span<const Index> starts, std::vector<datasets::TagSpan> spans) {
  std::vector<datasets::TagSpan> parts;
  for (datasets::TagSpan& span : spans) {
    for (auto start = std::ranges::upper_bound(starts, span.begin);
         start != starts.end() && *start < span.end; ++start)
      parts.push_back({std::exchange(span.begin, *start), *start, span.type});
    parts.push_back(std::move(span));
  }
  return parts;
}

}  // namespace heed::tasks::detail
