#include <charconv>
#include <cmath>
#include <heed/datasets/detail/tokenizers/pipeline/models.hpp>

// A unigram model (Kudo, 2018) takes the pieces whose scores have the highest sum.
namespace heed::datasets::detail {
namespace {

constexpr std::size_t longest_unigram_piece = 1024;  // bytes: every character starts a search this far

/// Hugging Face reads a number as its digits divided by a power of ten, which may change its last bit. That
/// bit decides between "n nn" and "nn n".
double as_hugging_face_reads(double score) {
  if (!(std::abs(score) >= 0.1 && std::abs(score) < 1e6)) return score;
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.begin(), text.end(), std::abs(score), std::chars_format::fixed).ptr;
  std::uint64_t digits = 0;
  double power = 0;  // until the point
  for (const char c : std::string_view(text.data(), end)) {
    power = c == '.' ? 1 : 10 * power;
    if (c != '.') digits = (10 * digits) + static_cast<std::uint64_t>(c - '0');
  }
  return std::copysign(static_cast<double>(digits) / std::max(power, 1.0), score);
}

struct Unigrams {
  std::vector<double> scores;
  const PieceIndex& index;
  Id unknown;
  double unknown_score;
  bool falls_back_on_bytes;

  /// The last piece of the best way to spell a word up to some byte.
  struct Step {
    double total = 0;
    std::size_t begin = 0;
    Id id = no_label;
  };

  std::vector<Step> best_steps(std::string_view word) const {
    std::vector<Step> best(word.size() + 1);
    for_each_character(word, {0, word.size()}, [&](char32_t /*code*/, ByteRange first) {
      const std::size_t last = std::min(word.size(), first.begin + std::max<std::size_t>(index.longest(), 4));
      for (std::size_t end = first.end; end <= last; ++end) {
        if (end < word.size() && continues_character(word[end])) continue;
        const Id id = index[ByteRange{first.begin, end}.of(word)];
        if (id == no_label && end > first.end) continue;
        const double total = best[first.begin].total + (id == no_label ? unknown_score : scores[id]);
        if (best[end].id == no_label || total > best[end].total)
          best[end] = {total, first.begin, id == no_label ? unknown : id};
      }
    });
    return best;
  }

  void operator()(std::string_view word, std::vector<PieceSpan>& spans) const {
    const std::vector<Step> best = best_steps(word);
    std::vector<PieceSpan> backwards;
    for (std::size_t end = word.size(); end > 0; end = best[end].begin) {
      const bool continues_unknown =
          best[end].id == unknown && !backwards.empty() && backwards.back().id == unknown;
      if (!continues_unknown) backwards.push_back({best[end].id, {0, end}});
      backwards.back().bytes.begin = best[end].begin;
    }
    std::ranges::reverse(backwards);
    for (const PieceSpan& span : backwards) {
      if (span.id != unknown || !falls_back_on_bytes || !spell_by_bytes(word, span.bytes, index, spans))
        spans.push_back(span);
    }
  }
};

}  // namespace

PieceModel make_unigram_model(const TokenizerSpec& spec, const PieceIndex& index) {
  const JsonFile& rules = spec.rules;
  const std::int64_t unknown = rules.integer("model/unk_id", -1);
  if (unknown < 0 || unknown >= std::ssize(spec.pieces))
    throw Error(R"({}: "model/unk_id" is not the id of a piece)", rules.name);
  if (spec.scores.size() != spec.pieces.size()) throw Error("{}: not every piece has a score", rules.name);
  if (index.longest() > longest_unigram_piece) {
    throw Error(R"({}: "model/vocab" has a piece of over {} bytes)", rules.name, longest_unigram_piece);
  }
  Unigrams model{spec.scores, index, static_cast<Id>(unknown), std::ranges::min(spec.scores) - 10,
                 rules.flag("model/byte_fallback", false)};
  std::ranges::transform(model.scores, model.scores.begin(), as_hugging_face_reads);
  return {std::move(model), static_cast<Id>(unknown)};
}

}  // namespace heed::datasets::detail
