#include <heed/core/random.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/detail/tokenizers/chunks.hpp>

namespace heed::datasets::detail {
namespace {

// How many of `tokens` belong to `chunk`, or 0 if that cannot be told.
std::size_t tokens_in_chunk(std::string_view chunk, std::string_view next_chunk, ChunkCounter::Words tokens) {
  std::size_t count = 0;
  for (; !chunk.empty() && count < tokens.size() && chunk.starts_with(tokens[count]); ++count) {
    chunk.remove_prefix(tokens[count].size());
  }
  if (chunk.empty()) return count;
  // A contraction is spelled unlike its words ("del": "de", "el"). They end where the next chunk's begin.
  constexpr std::size_t most_words = 5;
  for (std::size_t end = std::max<std::size_t>(count + 1, 2);
       end <= std::min(count + most_words, tokens.size()); ++end) {
    if (end == tokens.size() ? next_chunk.empty() : next_chunk.starts_with(tokens[end])) return end;
  }
  return 0;
}

bool starts_word(std::string_view token) {
  return character_at(token, 0).is_alphanumeric();
}

bool probably_touch(std::string_view left, std::string_view right, ChunkCounter::Hyphens hyphens) {
  if (hyphens == ChunkCounter::Hyphens::touch) {
    if (left == "-" || left == "/") return starts_word(right);
    if (right == "-" || right == "/") return starts_word(left);
  }
  if (!starts_word(left)) return false;
  if (right == "." || right == ",") return true;
  if (const Character first = character_at(right, 0); first.is_apostrophe()) {
    return character_at(right, first.size).kind == CharacterKind::letter;
  }
  if (left.ends_with('\'') || left.ends_with("’")) return starts_word(right);
  return right == "n't" || right == "N'T" || (right == "not" && left == "can") ||
         (right == "na" && (left == "gon" || left == "wan"));
}

}  // namespace

void ChunkCounter::add(std::string_view text, Words tokens) {
  begin_text(tokens);
  const auto chunks = split_at_spaces(text);
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    const std::size_t count = tokens_in_chunk(chunks[i], i + 1 < chunks.size() ? chunks[i + 1] : "", tokens);
    if (count == 0) return;
    add_chunk(chunks[i], tokens.first(count));
    tokens = tokens.subspan(count);
  }
}

void ChunkCounter::add(Words tokens, Hyphens hyphens) {
  begin_text(tokens);
  std::string text;
  for (std::size_t begin = 0, end = 0; begin < tokens.size(); begin = end) {
    text = tokens[end++];
    while (end < tokens.size() && probably_touch(tokens[end - 1], tokens[end], hyphens)) {
      text += tokens[end++];
    }
    add_chunk(text, tokens.subspan(begin, end - begin));
  }
}

void ChunkCounter::begin_text(Words tokens) {
  std::uint64_t hash = fnv1a("");
  for (const auto token : tokens) hash = fnv1a(token, hash);
  is_copy_ = !hashes_.insert(hash).second;
}

void ChunkCounter::tally(std::string_view key) {
  const Id id = counts_.add(key);
  texts_.resize(counts_.size());
  last_text_.resize(counts_.size());
  if (!is_copy_ && std::exchange(last_text_[id], std::ssize(hashes_)) != std::ssize(hashes_)) ++texts_[id];
}

void ChunkCounter::add_chunk(std::string_view text, Words tokens) {
  if (tokens.size() == 1 && tokens[0] == text) {  // most chunks
    if (text.find(' ') == std::string_view::npos) tally(text);
    return;
  }
  key_ = text;
  for (const auto token : tokens) {
    if (token.find(' ') != std::string_view::npos) return;
    key_.append(" ").append(token);
  }
  tally(key_);
}

std::vector<Chunk> ChunkCounter::chunks() const {
  std::vector<Chunk> chunks;
  chunks.reserve(counts_.size());
  for (Id id = 0; id < counts_.size(); ++id) {
    auto parts = split_at_spaces(counts_[id]);
    if (parts.empty()) continue;
    const std::string_view text = parts[0];
    if (parts.size() > 1) parts.erase(parts.begin());
    chunks.push_back({text, std::move(parts), counts_.count(id), texts_[id]});
  }
  return chunks;
}

}  // namespace heed::datasets::detail
