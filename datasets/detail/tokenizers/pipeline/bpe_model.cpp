#include <heed/datasets/detail/tokenizers/pipeline/models.hpp>
#include <queue>

// Byte-pair encoding (Sennrich et al., 2016) starts from characters, and keeps joining the two neighbours
// whose merge was learned first.
namespace heed::datasets::detail {
namespace {

class BytePairs {
 public:
  BytePairs(const TokenizerSpec& spec, const PieceIndex& index, Id unknown)
      : unknown_(unknown),
        index_(&index),
        prefix_(spec.rules.text("model/continuing_subword_prefix")),
        suffix_(spec.rules.text("model/end_of_word_suffix")),
        fuses_unknown_(spec.rules.flag("model/fuse_unk", false)),
        falls_back_on_bytes_(spec.rules.flag("model/byte_fallback", false)),
        keeps_whole_words_(spec.rules.flag("model/ignore_merges", false)) {
    if (spec.rules.real("model/dropout", 0) != 0)
      throw Error(R"({}: "model/dropout" is not supported)", spec.rules.name);
    merges_.reserve(spec.merges.size() / 2);
    const auto is_id = [&](std::int64_t id) { return id >= 0 && id < std::ssize(spec.pieces); };
    for (std::size_t i = 0; i < spec.merges.size(); i += 2) {
      const std::int64_t left = spec.merges[i];
      const std::int64_t right = i + 1 < spec.merges.size() ? spec.merges[i + 1] : -1;
      const bool is_pair = is_id(left) && is_id(right) && spec.pieces[right].size() >= prefix_.size();
      const Id joined =
          is_pair ? index[spec.pieces[left] + spec.pieces[right].substr(prefix_.size())] : no_label;
      if (joined == no_label) {
        throw Error(R"({}: entry {} of "model/merges" gives no piece of the vocabulary)", spec.rules.name,
                    i / 2);
      }
      merges_[key_of(left, right)] = {static_cast<Id>(i / 2), joined};
    }
  }

  void operator()(std::string_view word, std::vector<PieceSpan>& spans) const {
    if (keeps_whole_words_ && (*index_)[word] != no_label)
      return spans.push_back({(*index_)[word], {0, word.size()}});
    std::vector<PieceSpan> symbols = characters_of(word);
    merge(symbols);
    for (const PieceSpan& symbol : symbols) {
      if (symbol.id != no_label) spans.push_back(symbol);
    }
  }

 private:
  struct Merge {
    Id rank;
    Id joined;
  };

  static std::uint64_t key_of(std::uint64_t left, std::uint64_t right) { return (left << 32U) | right; }

  std::vector<PieceSpan> characters_of(std::string_view word) const {
    std::vector<PieceSpan> symbols;
    symbols.reserve(word.size());
    std::string spelling;
    for_each_character(word, {0, word.size()}, [&](char32_t /*code*/, ByteRange at) {
      spelling.assign(at.begin > 0 ? prefix_ : std::string_view()).append(at.of(word));
      if (at.end == word.size()) spelling += suffix_;
      if (const Id id = (*index_)[spelling]; id != no_label) return symbols.push_back({id, at});
      if ((falls_back_on_bytes_ && spell_by_bytes(word, at, *index_, symbols)) || unknown_ == no_label)
        return;
      if (!fuses_unknown_ || symbols.empty() || symbols.back().id != unknown_)
        symbols.push_back({unknown_, at});
      symbols.back().bytes.end = at.end;
    });
    return symbols;
  }

  /// A symbol that joins the one before it is left with `no_label`.
  void merge(std::vector<PieceSpan>& symbols) const {
    const int count = static_cast<int>(symbols.size());
    std::vector<std::pair<int, int>> neighbours(count);  // before and after
    for (int i = 0; i < count; ++i) neighbours[i] = {i - 1, i + 1};
    const auto merge_at = [&](int left) -> const Merge* {
      if (left < 0 || symbols[left].id == no_label || neighbours[left].second == count) return nullptr;
      const auto found = merges_.find(key_of(symbols[left].id, symbols[neighbours[left].second].id));
      return found == merges_.end() ? nullptr : &found->second;
    };
    std::priority_queue<std::pair<Id, int>, std::vector<std::pair<Id, int>>, std::greater<>>
        queue;  // rank, position
    const auto offer = [&](int left) {
      if (const Merge* found = merge_at(left)) queue.emplace(found->rank, left);
    };
    for (int i = 0; i < count; ++i) offer(i);
    while (!queue.empty()) {
      const auto [rank, left] = queue.top();
      queue.pop();
      const Merge* found = merge_at(left);
      if (found == nullptr || found->rank != rank) continue;  // one of the two has changed since
      const int right = neighbours[left].second;
      symbols[left] = {found->joined, {symbols[left].bytes.begin, symbols[right].bytes.end}};
      symbols[right].id = no_label;
      const int after = neighbours[left].second = neighbours[right].second;
      if (after < count) neighbours[after].first = left;
      offer(neighbours[left].first);
      offer(left);
    }
  }

  Id unknown_;
  const PieceIndex* index_;
  std::string prefix_;
  std::string suffix_;
  bool fuses_unknown_;
  bool falls_back_on_bytes_;
  bool keeps_whole_words_;
  std::unordered_map<std::uint64_t, Merge> merges_;
};

}  // namespace

PieceModel make_bpe_model(const TokenizerSpec& spec, const PieceIndex& index) {
  const Id unknown = unknown_piece(spec.rules, index);
  return {BytePairs(spec, index, unknown), unknown};
}

}  // namespace heed::datasets::detail
