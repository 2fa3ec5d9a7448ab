#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/tokenizers/bert_words.hpp>
#include <heed/datasets/word_piece.hpp>
#include <unordered_map>

namespace heed::datasets {
namespace {

/// Names the rules in bert_words.cpp. Other rules would need another name.
constexpr std::string_view word_piece_rules = "wordpiece-1";

}  // namespace

struct WordPiece::Table {
  using Lookup = std::unordered_map<std::string_view, Id>;

  std::vector<std::string> pieces;
  WordPieceOptions options;
  Lookup starts;
  Lookup continuations;  // without their "##"
  std::size_t longest = 0;
  Id pad = no_label;
  Id unknown = no_label;
  Id cls = no_label;
  Id sep = no_label;
  Id mask = no_label;

  static Id find(const Lookup& lookup, std::string_view piece) {
    const auto found = lookup.find(piece);
    return found == lookup.end() ? no_label : found->second;
  }

  /// Takes the longest piece that fits, again and again. If ever none does, the whole word is [UNK].
  void cut(const detail::BertWord& word, std::vector<Id>& ids) const {
    const std::size_t before = ids.size();
    std::string_view rest = word.normal;
    while (!rest.empty() && word.characters <= detail::longest_bert_word) {
      const Lookup& lookup = ids.size() == before ? starts : continuations;
      std::size_t size = std::min(rest.size(), longest);
      Id id = no_label;
      for (; size > 0; --size) {
        if (size < rest.size() && detail::is_utf8_continuation(rest[size])) continue;
        id = find(lookup, rest.substr(0, size));
        if (id != no_label) break;
      }
      if (id == no_label) break;
      ids.push_back(id);
      rest.remove_prefix(size);
    }
    if (rest.empty()) return;
    ids.resize(before);
    ids.push_back(unknown);
  }
};

WordPiece::WordPiece(std::vector<std::string> pieces, const WordPieceOptions& options) {
  auto table = std::make_shared<Table>();
  table->pieces = std::move(pieces);
  table->options = options;
  table->starts.reserve(table->pieces.size());
  for (Id id = 0; id < std::ssize(table->pieces); ++id) {  // of equal pieces, the last counts
    const std::string_view piece = table->pieces[id];
    if (piece.starts_with("##")) {
      table->continuations[piece.substr(2)] = id;
    } else {
      table->starts[piece] = id;
    }
    table->longest = std::max(table->longest, piece.size());
  }
  const auto needed = [&](std::string_view piece) {
    if (!table->starts.contains(piece)) throw Error("WordPiece: the vocabulary lacks {}", piece);
    return table->starts.at(piece);
  };
  table->pad = Table::find(table->starts, "[PAD]");
  table->unknown = needed("[UNK]");
  table->cls = needed("[CLS]");
  table->sep = needed("[SEP]");
  table->mask = needed("[MASK]");
  table_ = std::move(table);
}

WordPiece WordPiece::from_checkpoint(const Archive& checkpoint) {
  if (!checkpoint.contains("config/tokenizer") || checkpoint.text("config/tokenizer") != word_piece_rules) {
    throw Error("{}: it holds no WordPiece tokeniser that this release knows", checkpoint.source());
  }
  const WordPieceOptions options{.lower_case = checkpoint.integer("config/lower_case") != 0,
                                 .strip_accents = checkpoint.integer("config/strip_accents") != 0,
                                 .split_chinese = checkpoint.integer("config/split_chinese") != 0};
  const std::vector<std::string>& pieces = checkpoint.texts("vocabulary/pieces");
  try {
    return WordPiece(pieces, options);
  } catch (const Error& error) {
    throw Error("{}: {}", checkpoint.source(), error.what());
  }
}

std::vector<Id> WordPiece::encode(std::string_view text) const {
  std::vector<Id> ids;
  for (const detail::BertWord& word : detail::bert_words(text, options())) table_->cut(word, ids);
  return ids;
}

WordPieces WordPiece::encode_words(std::span<const std::string> words) const {
  std::vector<Id> ids;
  std::vector<Index> lengths;
  for (const std::string& word : words) {
    const Index before = std::ssize(ids);
    for (const detail::BertWord& part : detail::bert_words(word, options())) table_->cut(part, ids);
    if (std::ssize(ids) == before) ids.push_back(unknown_id());
    lengths.push_back(std::ssize(ids) - before);
  }
  return {std::move(ids), lengths};
}

std::vector<std::string> WordPiece::words(std::string_view text) const {
  std::vector<std::string> spellings;
  for (const detail::BertWord& word : detail::bert_words(text, options()))
    spellings.emplace_back(word.spelling);
  return spellings;
}

const std::string& WordPiece::operator[](Id id) const {
  if (id < 0 || id >= size()) throw Error("WordPiece: there is no id {} among {} pieces", id, size());
  return table_->pieces[id];
}

Id WordPiece::size() const {
  return static_cast<Id>(table_->pieces.size());
}

Id WordPiece::unknown_id() const {
  return table_->unknown;
}

Id WordPiece::cls_id() const {
  return table_->cls;
}

Id WordPiece::sep_id() const {
  return table_->sep;
}

Id WordPiece::mask_id() const {
  return table_->mask;
}

bool WordPiece::is_special(Id id) const {
  const Table& t = *table_;
  return id >= 0 && (id == t.pad || id == t.unknown || id == t.cls || id == t.sep || id == t.mask);
}

const WordPieceOptions& WordPiece::options() const {
  return table_->options;
}

Archive WordPiece::describe() const {
  Archive checkpoint;
  checkpoint.set("vocabulary/pieces", table_->pieces);
  checkpoint.set("config/tokenizer", std::string(word_piece_rules));
  checkpoint.set("config/lower_case", Index{options().lower_case});
  checkpoint.set("config/strip_accents", Index{options().strip_accents});
  checkpoint.set("config/split_chinese", Index{options().split_chinese});
  return checkpoint;
}

}  // namespace heed::datasets
