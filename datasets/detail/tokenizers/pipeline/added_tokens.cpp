#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>

namespace heed::datasets::detail {
namespace {

/// At the start of the text, it returns a space of size 0.
Character character_before(std::string_view text, std::size_t at) {
  while (at > 0 && continues_character(text[at - 1])) --at;
  return character_at(text, at == 0 ? text.size() : at - 1);
}

bool is_in_word(const Character& character) {
  const auto category = category_of(character.code);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_PC &&
         category != UTF8PROC_CATEGORY_NO;
}

}  // namespace

AddedToken AddedToken::of(const JsonFile& entry) {
  const bool is_special = entry.flag("special", false);
  return {.content = entry.needed_text("content"),
          .is_special = is_special,
          .is_normalized = entry.flag("normalized", !is_special),
          .is_whole_word = entry.flag("single_word", false),
          .takes_space_before = entry.flag("lstrip", false),
          .takes_space_after = entry.flag("rstrip", false)};
}

Json AddedToken::entry() const {
  return {{"id", id},
          {"content", content},
          {"special", is_special},
          {"normalized", is_normalized},
          {"single_word", is_whole_word},
          {"lstrip", takes_space_before},
          {"rstrip", takes_space_after}};
}

void AddedTokenFinder::add(const AddedToken& token) {
  if (token.content.empty()) return;
  tokens_[token.content] = token;
  std::vector<std::size_t>& sizes = sizes_[static_cast<unsigned char>(token.content[0])];
  const auto position = std::ranges::lower_bound(sizes, token.content.size(), std::greater());
  if (position == sizes.end() || *position != token.content.size())
    sizes.insert(position, token.content.size());
}

const AddedToken* AddedTokenFinder::token_at(std::string_view text, std::size_t at) const {
  for (const std::size_t size : sizes_[static_cast<unsigned char>(text[at])]) {
    if (const auto found = tokens_.find(text.substr(at, size)); found != tokens_.end()) return &found->second;
  }
  return nullptr;
}

void AddedTokenFinder::split(std::string_view text, const std::function<void(Id, ByteRange)>& visit) const {
  std::size_t done = 0;
  for (std::size_t at = 0; at < text.size();) {
    const AddedToken* token = token_at(text, at);
    ByteRange found{at, at + (token == nullptr ? 1 : token->content.size())};
    at = found.end;
    if (token == nullptr) continue;
    if (token->is_whole_word &&
        (is_in_word(character_before(text, found.begin)) || is_in_word(character_at(text, found.end))))
      continue;
    while (token->takes_space_before && found.begin > done &&
           is_white_space(character_before(text, found.begin).code)) {
      found.begin -= character_before(text, found.begin).size;
    }
    while (token->takes_space_after && is_white_space(character_at(text, found.end).code))
      found.end += character_at(text, found.end).size;
    if (done < found.begin) visit(no_label, {done, found.begin});
    visit(token->id, found);
    at = done = found.end;
  }
  if (done < text.size()) visit(no_label, {done, text.size()});
}

}  // namespace heed::datasets::detail
