#include <charconv>
#include <heed/core/detail/fields.hpp>
#include <heed/datasets/detail/tokenizers/pipeline/pipeline.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>

namespace heed::datasets {
namespace {

using detail::ByteRange;
using detail::Pipeline;
using detail::PostProcessor;

/// The ways in which a checkpoint stores a tokeniser. A change to the rules needs a new name.
constexpr std::string_view word_piece_form = "wordpiece-1";
constexpr std::string_view normalising_word_piece_form = "wordpiece-2";
constexpr std::string_view tokenizer_json_form = "tokenizer-json-1";

MarkedPieces fill_template(const std::vector<PostProcessor::Slot>& slots, std::span<const Id> first,
                           std::span<const Id> second) {
  MarkedPieces result;
  for (const auto& [id, segment] : slots) {
    const auto part = id == PostProcessor::first_text    ? first
                      : id == PostProcessor::second_text ? second
                                                         : std::span(&id, 1);
    result.ids.insert(result.ids.end(), part.begin(), part.end());
    result.segments.resize(result.ids.size(), segment);
  }
  return result;
}

/// SentencePiece leaves punctuation on its words, so its texts are split as BERT would.
const Pipeline& word_splitter(const Pipeline& own) {
  static const Pipeline bert(detail::TokenizerSpec::of_bert(
      {detail::bert_special_tokens.begin(), detail::bert_special_tokens.end()}, {false, false, true}));
  return own.is_byte_level() || own.spec().rules.text("model/type") == "WordPiece" ? own : bert;
}

/// Where the words of a text begin, in bytes.
std::vector<std::size_t> word_starts(const Pipeline& own, std::string_view text) {
  std::vector<std::size_t> starts;
  word_splitter(own).for_each_word(text, [&](const detail::AlignedText& from, ByteRange word, Id /*added*/) {
    const ByteRange range = detail::without_outer_space(text, from.origin(word), detail::is_white_space);
    if (range.begin < range.end) starts.push_back(range.begin);
  });
  return starts;
}

}  // namespace

PretrainedTokenizer::PretrainedTokenizer(std::shared_ptr<const Pipeline> pipeline) {
  pipeline_ = std::move(pipeline);
}

PretrainedTokenizer::PretrainedTokenizer(std::vector<std::string> pieces,
                                         const detail::WordPieceOptions& options)
    : PretrainedTokenizer(
          std::make_shared<const Pipeline>(detail::TokenizerSpec::of_bert(std::move(pieces), options))) {}

PretrainedTokenizer PretrainedTokenizer::read(const std::string& folder) {
  return PretrainedTokenizer(std::make_shared<const Pipeline>(detail::read_tokenizer_folder(folder)));
}

Archive detail::PretrainedTokenizerBase::describe() const {
  const detail::TokenizerSpec& spec = pipeline_->spec();
  Archive checkpoint;
  checkpoint.set("vocabulary/pieces", spec.pieces);
  if (const auto options = pipeline_->bert_options()) {
    checkpoint.set("config/tokenizer",
                   std::string(options->normalise ? normalising_word_piece_form : word_piece_form));
    checkpoint.set("config/lower_case", Index{options->lower_case});
    checkpoint.set("config/strip_accents", Index{options->strip_accents});
    checkpoint.set("config/split_chinese", Index{options->split_chinese});
    return checkpoint;
  }
  checkpoint.set("config/tokenizer", std::string(tokenizer_json_form));
  checkpoint.set("tokenizer/rules", heed::detail::json_text(spec.rules.root));
  if (!spec.scores.empty()) checkpoint.set("tokenizer/scores", spec.scores);
  if (!spec.merges.empty()) checkpoint.set("tokenizer/merges", spec.merges);
  return checkpoint;
}

PretrainedTokenizer PretrainedTokenizer::from_checkpoint(const Archive& checkpoint) {
  const std::string form = checkpoint.contains("config/tokenizer") ? checkpoint.text("config/tokenizer") : "";
  if (form != word_piece_form && form != normalising_word_piece_form && form != tokenizer_json_form) {
    throw Error("{}: it holds no WordPiece or other tokeniser of pieces that this release knows",
                checkpoint.source());
  }
  const std::vector<std::string>& pieces = checkpoint.texts("vocabulary/pieces");
  if (form != tokenizer_json_form) {
    const detail::WordPieceOptions options{.lower_case = checkpoint.integer("config/lower_case") != 0,
                                           .strip_accents = checkpoint.integer("config/strip_accents") != 0,
                                           .split_chinese = checkpoint.integer("config/split_chinese") != 0,
                                           .normalise = form == normalising_word_piece_form};
    return heed::detail::naming_source(checkpoint, [&] { return PretrainedTokenizer(pieces, options); });
  }
  detail::TokenizerSpec spec{
      detail::JsonFile::parse(checkpoint.source() + ": /tokenizer/rules", checkpoint.text("tokenizer/rules")),
      pieces};
  if (checkpoint.contains("tokenizer/scores")) spec.scores = checkpoint.reals("tokenizer/scores");
  if (checkpoint.contains("tokenizer/merges")) spec.merges = checkpoint.integers("tokenizer/merges");
  return PretrainedTokenizer(std::make_shared<const Pipeline>(std::move(spec)));
}

std::vector<Id> detail::PretrainedTokenizerBase::encode(std::string_view text) const {
  const std::vector<detail::PieceSpan> spans = pipeline_->tokenize(text);
  std::vector<Id> ids(spans.size());
  std::ranges::transform(spans, ids.begin(), &detail::PieceSpan::id);
  return ids;
}

std::string detail::PretrainedTokenizerBase::decode(std::span<const Id> ids) const {
  std::string text;
  for (const Id id : ids) {
    if (id == unknown_id() || !is_special(id)) text += text_of(id);
  }
  // Only a byte-level tokeniser tells a text that starts with a space from one that does not.
  return text.substr(text.starts_with(' ') && !pipeline_->is_byte_level() ? 1 : 0);
}

std::vector<Piece> PretrainedTokenizer::encode_with_offsets(std::string_view text) const {
  std::vector<detail::PieceSpan> spans = pipeline_->tokenize(text);
  pipeline_->trim_offsets(text, spans);
  std::vector<Index> characters_before(text.size() + 1);
  detail::for_each_character(text, {0, text.size()}, [&](char32_t /*code*/, ByteRange at) {
    characters_before[at.end] = characters_before[at.begin] + 1;
  });
  std::vector<Piece> pieces;
  pieces.reserve(spans.size());
  for (const auto& [id, bytes] : spans)
    pieces.push_back({id, characters_before[bytes.begin], characters_before[bytes.end]});
  return pieces;
}

detail::WordPieces detail::PretrainedTokenizerBase::encode_words(std::span<const std::string> words) const {
  std::vector<Id> ids;
  std::vector<Index> lengths;
  for (const std::string& word : words) {
    std::vector<Id> own = encode(pipeline_->is_byte_level() && !word.starts_with(' ') ? ' ' + word : word);
    if (own.empty()) own.push_back(std::max(unknown_id(), 0));
    ids.insert(ids.end(), own.begin(), own.end());
    lengths.push_back(std::ssize(own));
  }
  return {std::move(ids), lengths};
}

detail::TextInWords detail::PretrainedTokenizerBase::encode_and_group(std::string_view text) const {
  const std::vector<std::size_t> starts = word_starts(*pipeline_, text);
  TextInWords result;
  std::vector<ByteRange> ranges;
  bool was_unspaced = false;
  for (const auto& [id, bytes] : pipeline_->tokenize(text)) {
    result.ids.push_back(id);
    const ByteRange own = without_outer_space(text, bytes, is_white_space);
    if (own.begin == own.end || text_of(id) == " ") continue;
    const CharacterKind kind = character_at(text, own.begin).kind;
    const bool is_unspaced = kind == CharacterKind::unspaced || (kind == CharacterKind::mark && was_unspaced);
    const bool at_script = kind != CharacterKind::mark && (is_unspaced || was_unspaced);
    was_unspaced = is_unspaced;
    // Several pieces may spell one character.
    const auto next_start = std::ranges::lower_bound(starts, ranges.empty() ? 0 : ranges.back().end);
    const bool at_word = next_start != starts.end() && *next_start <= own.begin;
    if (ranges.empty() || (own.begin >= ranges.back().end && (at_word || at_script))) {
      ranges.push_back(own);
      result.first_pieces.push_back(std::ssize(result.ids) - 1);
    }
    ranges.back().end = std::max(ranges.back().end, own.end);
  }
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    // A word keeps what the normaliser has dropped from its end, such as an accent.
    ByteRange range = ranges[i];
    const std::size_t limit = i + 1 < ranges.size() ? ranges[i + 1].begin : text.size();
    while (range.end < limit && !is_white_space(character_at(text, range.end).code))
      range.end += character_at(text, range.end).size;
    result.words.emplace_back(range.of(text));
  }
  return result;
}

MarkedPieces PretrainedTokenizer::with_marks(std::span<const Id> text) const {
  return fill_template(pipeline_->post_processor().single, text, {});
}

MarkedPieces PretrainedTokenizer::with_marks(std::span<const Id> first, std::span<const Id> second) const {
  return fill_template(pipeline_->post_processor().pair, first, second);
}

const std::string& detail::PretrainedTokenizerBase::operator[](Id id) const {
  return pipeline_->piece(id);
}

std::string detail::PretrainedTokenizerBase::text_of(Id id) const {
  const std::string& piece = pipeline_->piece(id);
  const detail::JsonFile& rules = pipeline_->spec().rules;
  if (rules.text("model/type") == "WordPiece") {
    const std::string prefix = rules.text("model/continuing_subword_prefix", "##");
    return piece.starts_with(prefix) ? piece.substr(prefix.size()) : ' ' + piece;
  }
  if (unsigned char byte = 0; piece.size() == 6 && piece.starts_with("<0x") &&
                              rules.flag("model/byte_fallback", false) &&
                              std::from_chars(&piece[3], &piece[5], byte, 16).ptr == &piece[5])
    return {static_cast<char>(byte)};
  static const auto bytes = [] {
    std::map<char32_t, char> by_character;
    for (int byte = 0; byte < 256; ++byte)
      by_character[detail::character_of_byte(byte)] = static_cast<char>(byte);
    return by_character;
  }();
  std::string text;
  detail::for_each_character(piece, {0, piece.size()}, [&](char32_t code, ByteRange at) {
    if (pipeline_->is_byte_level() && bytes.contains(code)) return text.push_back(bytes.at(code));
    text += code == U'▁' ? " " : at.of(piece);
  });
  return text;
}

Id detail::PretrainedTokenizerBase::size() const {
  return pipeline_->size();
}

Id detail::PretrainedTokenizerBase::unknown_id() const {
  return pipeline_->unknown_id();
}

Id detail::PretrainedTokenizerBase::mask_id() const {
  return pipeline_->mask_id();
}

bool detail::PretrainedTokenizerBase::is_special(Id id) const {
  return pipeline_->is_special(id);
}

}  // namespace heed::datasets
