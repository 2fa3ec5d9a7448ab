#include <heed/datasets/detail/tokenizers/pipeline/pipeline.hpp>

namespace heed::datasets::detail {

Pipeline::Pipeline(TokenizerSpec spec) : spec_(std::move(spec)), index_(spec_.pieces) {
  const JsonFile& rules = spec_.rules;
  for_each_step(rules.part("normalizer"), "normalizers",
                [&](const JsonFile& step) { normalizers_.push_back(make_normalizer(step)); });
  for_each_step(rules.part("pre_tokenizer"), "pretokenizers", [&](const JsonFile& step) {
    pre_tokenizers_.push_back(make_pre_tokenizer(step));
    is_byte_level_ = is_byte_level_ || step.text("type") == "ByteLevel";
  });
  const std::string type = rules.text("model/type");
  model_ = (type == "BPE"       ? make_bpe_model
            : type == "Unigram" ? make_unigram_model
                                : make_word_piece_model)(spec_, index_);
  add_tokens();
  post_processor_ = PostProcessor::of(rules.part("post_processor"), size());
  if (!passes_segments()) {
    for (auto* slots : {&post_processor_.single, &post_processor_.pair}) {
      for (PostProcessor::Slot& slot : *slots) slot.segment = 0;
    }
  }
  mask_ = id(rules.text("settings/mask_token"));
  if (model_.unknown == no_label) model_.unknown = id(rules.text("settings/unk_token"));
}

// An entry's own "id" does not count, here as in `tokenizers`.
void Pipeline::add_tokens() {
  std::map<std::string, std::size_t> positions;
  for (const JsonFile& entry : spec_.rules.list("added_tokens")) {
    AddedToken token = AddedToken::of(entry);
    if (token.content.empty()) continue;
    const auto [position, is_new] = positions.emplace(token.content, added_.size());
    token.id = is_new ? index_[token.content] : added_[position->second].id;
    if (token.id == no_label) {
      token.id = size();
      new_pieces_.push_back(token.content);
    }
    (is_new ? added_.emplace_back() : added_[position->second]) = std::move(token);
  }
  for (AddedToken token : added_) {
    if (token.is_special) special_ids_.push_back(token.id);
    if (token.is_normalized) token.content = normalized(AlignedText::of(token.content)).text();
    (token.is_normalized ? as_normalized_ : as_given_).add(token);
  }
  std::ranges::sort(special_ids_);
}

AlignedText Pipeline::normalized(AlignedText text) const {
  for (const Normalizer& normalize : normalizers_) text = normalize(text);
  return text;
}

void Pipeline::for_each_word(std::string_view text, const VisitWord& visit) const {
  if (text.size() >= std::size_t{1} << 28U)
    throw Error("tokenizer: a text has {} bytes; the limit is 256 MB", text.size());
  const AlignedText given = AlignedText::of(text);
  as_given_.split(given.text(), [&](Id id, ByteRange part) {
    if (id != no_label) return visit(given, part, id);
    const AlignedText normal = normalized(given.part(part));
    as_normalized_.split(normal.text(), [&](Id added, ByteRange rest) {
      if (added != no_label) return visit(normal, rest, added);
      PreTokens tokens{normal.part(rest), {{0, rest.end - rest.begin}}};
      for (const PreTokenizer& split : pre_tokenizers_) split(tokens);
      for (const ByteRange& word : tokens.words) visit(tokens.text, word, no_label);
    });
  });
}

std::vector<PieceSpan> Pipeline::tokenize(std::string_view text) const {
  std::vector<PieceSpan> spans;
  spans.reserve(4 + (text.size() / 3));
  for_each_word(text, [&](const AlignedText& from, ByteRange word, Id added) {
    if (added != no_label) return spans.push_back({added, from.origin(word)});
    const std::size_t first = spans.size();
    model_.tokenize(word.of(from.text()), spans);
    for (PieceSpan& piece : std::span(spans).subspan(first))
      piece.bytes = from.origin({word.begin + piece.bytes.begin, word.begin + piece.bytes.end});
  });
  return spans;
}

void Pipeline::trim_offsets(std::string_view text, std::vector<PieceSpan>& spans) const {
  for (PieceSpan& piece : std::span(spans).first(post_processor_.trims_offsets ? spans.size() : 0)) {
    ByteRange& bytes = piece.bytes;
    while (bytes.begin < bytes.end && text[bytes.begin] == ' ') ++bytes.begin;
    while (bytes.begin < bytes.end && text[bytes.end - 1] == ' ') --bytes.end;
  }
}

const std::string& Pipeline::piece(Id id) const {
  if (id < 0 || id >= size()) throw Error("tokenizer: there is no id {} among {} pieces", id, size());
  return id < std::ssize(spec_.pieces) ? spec_.pieces[id] : new_pieces_[id - spec_.pieces.size()];
}

Id Pipeline::id(std::string_view piece) const {
  const auto added = std::ranges::find(added_, piece, &AddedToken::content);
  return added != added_.end() ? added->id : index_[piece];
}

std::optional<WordPieceOptions> Pipeline::bert_options() const {
  const JsonFile& rules = spec_.rules;
  const bool is_sequence = rules.text("normalizer/type", "") == "Sequence" &&
                           rules.at("normalizer/normalizers").is_array() &&
                           !rules.at("normalizer/normalizers").empty();
  const JsonFile own{rules.name,
                     is_sequence ? rules.at("normalizer/normalizers").back() : rules.at("normalizer")};
  const bool lowers = own.flag("lowercase", true);
  const WordPieceOptions options{lowers, own.flag("strip_accents", lowers),
                                 own.flag("handle_chinese_chars", true), is_sequence};
  const JsonFile bert{rules.name, TokenizerSpec::bert_rules(options, id("[CLS]"), id("[SEP]"))};
  const auto is_as_in_bert = [&](const char* path) { return rules.at(path) == bert.at(path); };
  const auto is_bert_special = [&](const AddedToken& token) {
    return std::ranges::count(bert_special_tokens, token.content) > 0 &&
           token.entry() == AddedToken{token.content, token.id, true}.entry();
  };
  const auto is_added = [&](std::string_view piece) {
    return is_special(index_[piece]) || (piece == "[PAD]" && id(piece) == no_label);
  };
  const bool is_bert =
      std::ranges::all_of(std::array{"normalizer/type", "normalizer/clean_text", "normalizer/normalizers",
                                     "pre_tokenizer", "model", "settings/mask_token"},
                          is_as_in_bert) &&
      std::ranges::all_of(added_, is_bert_special) && std::ranges::all_of(bert_special_tokens, is_added) &&
      post_processor_ == PostProcessor::of(bert.part("post_processor"), size());
  return is_bert ? std::optional(options) : std::nullopt;
}

}  // namespace heed::datasets::detail
