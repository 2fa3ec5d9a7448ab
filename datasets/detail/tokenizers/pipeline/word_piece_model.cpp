#include <heed/datasets/detail/tokenizers/pipeline/models.hpp>

// WordPiece (Wu et al., 2016) takes the longest piece that fits, again and again. If ever none does, the
// whole word is unknown.
namespace heed::datasets::detail {

PieceModel make_word_piece_model(const TokenizerSpec& spec, const PieceIndex& index) {
  spec.rules.needed_text("model/unk_token");
  const Id unknown = unknown_piece(spec.rules, index);
  const auto tokenize = [&index, unknown, prefix = spec.rules.text("model/continuing_subword_prefix", "##"),
                         longest_word = spec.rules.integer("model/max_input_chars_per_word", 100)](
                            std::string_view word, std::vector<PieceSpan>& spans) {
    const std::size_t before = spans.size();
    const bool is_short = std::ssize(word) - std::ranges::count_if(word, continues_character) <= longest_word;
    std::size_t at = 0;
    for (std::string spelling; is_short && at < word.size();) {
      std::size_t size = std::min(word.size() - at, index.longest());
      const std::size_t opening = at == 0 ? 0 : prefix.size();
      const std::string_view rest = at == 0 ? word : spelling.assign(prefix).append(word.substr(at, size));
      Id id = no_label;
      for (; size > 0; --size) {
        if (at + size < word.size() && continues_character(word[at + size])) continue;
        id = index[rest.substr(0, opening + size)];
        if (id != no_label) break;
      }
      if (id == no_label) break;
      spans.push_back({id, {at, at + size}});
      at += size;
    }
    if (at == word.size()) return;
    spans.resize(before);
    spans.push_back({unknown, {0, word.size()}});
  };
  return {tokenize, unknown};
}

}  // namespace heed::datasets::detail
