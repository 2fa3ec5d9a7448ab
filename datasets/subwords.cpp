#include <algorithm>
#include <charconv>
#include <heed/core/error.hpp>
#include <heed/core/random.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/detail/tokenizers/sentencepiece.hpp>
#include <heed/datasets/subwords.hpp>
#include <unordered_set>

namespace heed::datasets {
namespace {

/// SentencePiece skips long lines, and aborts on very long words.
constexpr std::size_t most_bytes_per_line = 1'000;
/// More text changes the pieces little, and costs SentencePiece many times its size in memory.
constexpr double bytes_to_learn_from = 20e6;
constexpr std::size_t model_bytes_per_row = 64;

/// Gives each new character a line of its own, so that it becomes a piece even if its text is not in the
/// sample, or is one that SentencePiece skips, like "<s>".
void add_new_characters(const std::string& text, std::unordered_set<char32_t>& alphabet,
                        std::vector<std::string>& lines) {
  detail::for_each_character(text, {0, text.size()}, [&](char32_t code, detail::ByteRange at) {
    if (alphabet.insert(code).second) lines.emplace_back(at.of(text));
  });
}

/// Adds `text` to `lines`, cut after a space or else between characters.
void add_training_text(const std::string& text, std::vector<std::string>& lines) {
  for (std::size_t at = 0, begin = 0; at < text.size();) {
    const detail::Character character = detail::character_at(text, at);
    at += character.size;
    const std::size_t most = character.code == ' ' ? most_bytes_per_line / 2 : most_bytes_per_line;
    if (at < text.size() && at - begin < most) continue;
    lines.push_back(text.substr(begin, at - begin));
    begin = at;
  }
}

std::vector<std::string> to_hex_rows(std::string_view bytes) {
  std::vector<std::string> rows;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i % model_bytes_per_row == 0) rows.emplace_back();
    rows.back() += fmt::format("{:02x}", static_cast<unsigned char>(bytes[i]));
  }
  return rows;
}

std::string from_hex_rows(const std::vector<std::string>& rows) {
  std::string bytes;
  for (const std::string& row : rows) {
    for (std::size_t i = 0; i < row.size(); i += 2) {
      const auto byte = files::hexadecimal(std::string_view(row).substr(i, 2));
      if (i + 2 > row.size() || !byte) throw Error("vocabulary/sentencepiece is not hexadecimal");
      bytes += static_cast<char>(*byte);
    }
  }
  return bytes;
}

}  // namespace

Subwords::Subwords(const std::string& serialized) {
  model_ = std::make_shared<const detail::SubwordModel>(detail::load_subword_model(serialized));
}

Subwords Subwords::learn(std::span<const std::string_view> texts, Index size) {
  if (size < 1) throw Error("subwords: the size must be positive, not {}", size);
  std::vector<std::string> lines;
  std::unordered_set<char32_t> alphabet{' '};
  double bytes = 0;
  for (const std::string_view text : texts) bytes += static_cast<double>(text.size());
  Random sample(1);
  for (const std::string_view raw : texts) {
    const std::string text = files::tidy(raw);
    add_new_characters(text, alphabet, lines);
    if (sample.uniform() * bytes < bytes_to_learn_from) add_training_text(text, lines);
  }
  if (lines.empty()) throw Error("subwords: there is no text to learn from");
  const Index least = std::ssize(alphabet) + end + 1;
  return Subwords(detail::learn_pieces(lines, std::max(size, least)));
}

std::map<std::string, std::vector<std::string>> Subwords::lists() const {
  return {{"subwords", model_->pieces}, {"sentencepiece", to_hex_rows(model_->serialized)}};
}

Subwords Subwords::from_checkpoint(const Archive& checkpoint) {
  Subwords subwords(from_hex_rows(checkpoint.texts("vocabulary/sentencepiece")));
  if (subwords.model_->pieces != checkpoint.texts("vocabulary/subwords")) {
    throw Error("{}: vocabulary/subwords does not fit vocabulary/sentencepiece", checkpoint.source());
  }
  return subwords;
}

std::vector<Id> detail::SubwordsBase::encode(std::string_view text) const {
  return model_->encode(files::tidy(text));
}

std::string detail::SubwordsBase::decode(std::span<const Id> ids) const {
  return files::tidy(model_->decode({ids.begin(), ids.end()}));
}

Id detail::SubwordsBase::size() const {
  return static_cast<Id>(model_->pieces.size());
}

const std::string& detail::SubwordsBase::operator[](Id id) const {
  if (id < 0 || id >= size()) throw Error("subwords: there is no piece {} among {}", id, size());
  return model_->pieces[id];
}

}  // namespace heed::datasets
