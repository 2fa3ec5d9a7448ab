#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/detail/tokenizers/private_text.hpp>
#include <heed/datasets/split.hpp>
#include <heed/tasks/detail/privacy/rare_words.hpp>
#include <heed/tasks/detail/strings.hpp>

namespace heed::tasks::detail {
namespace {

/// Calls `visit(word in lower case, the offset of its middle)`.
void for_each_run_of_letters(std::string_view text, const auto& visit) {
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    end = datasets::detail::unit_end(text, at);
    const CharacterKind kind = character_at(text, at).kind;
    if (kind == CharacterKind::unspaced && character_at(text, end).kind == kind)
      visit(std::string(text.substr(at, datasets::detail::unit_end(text, end) - at)), end);
    if (kind != CharacterKind::letter) continue;
    std::size_t middle = (at + end + 1) / 2;
    while (middle < end &&
           (continues_character(text[middle]) || character_at(text, middle).kind == CharacterKind::mark))
      ++middle;
    visit(to_lower_case(text.substr(at, end - at)), middle);
  }
}

}  // namespace

void RareWords::count(std::string_view text) {
  constexpr Id most_words = 1'000'000;  // one that comes later is too scarce to matter
  const std::uint64_t hash = datasets::detail::text_hash(text);
  for_each_run_of_letters(text, [&](const std::string& word, std::size_t /*middle*/) {
    ++total_;
    if (words_.size() == most_words && !words_.contains(word)) return;
    const Id id = words_.add(word);
    texts_.resize(words_.size());
    note_text(texts_[id], hash);
  });
}

bool RareWords::has(std::string_view word) const {
  const Id id = words_.id(to_lower_case(word));
  return id != no_label && texts_[id].back() == 0;
}

std::string RareWords::cut(std::string_view text, Index pieces) const {
  std::vector<bool> cuts(text.size() + 1);
  // By Zipf's law the last piece occurs about total / (10 · pieces) times.
  for_each_run_of_letters(text, [&](const std::string& word, std::size_t middle) {
    if (has(word) && 40 * pieces * words_.count(words_.id(word)) >= total_) cuts[middle] = true;
  });
  const std::optional<std::string> hidden = datasets::detail::masked(text);
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_private = hidden && ((*hidden)[at] != text[at] || text[at] == '0');
    if (cuts[at] || (is_private && !continues_character(text[at]))) result += ' ';
    result += text[at];
  }
  return result;
}

}  // namespace heed::tasks::detail
