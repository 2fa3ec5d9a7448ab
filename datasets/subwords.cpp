#include <heed/core/error.hpp>
#include <heed/core/random.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/subwords.hpp>
#include <mutex>
#include <unordered_set>

#if HEED_WITH_SENTENCEPIECE
#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>
#endif

namespace heed::datasets {

struct detail::SubwordModel {
  std::string serialized;
  std::vector<std::string> pieces;  // by id
  std::function<std::vector<Id>(const std::string&)> encode;
  std::function<std::string(const std::vector<Id>&)> decode;
};

namespace {

#if HEED_WITH_SENTENCEPIECE

void require_success(const sentencepiece::util::Status& status) {
  if (!status.ok()) throw Error("SentencePiece: {}", status.message());
}

class LinesInMemory : public sentencepiece::SentenceIterator {
 public:
  explicit LinesInMemory(const std::vector<std::string>& lines) : lines_(lines) {}

  bool done() const override { return next_ == lines_.size(); }
  void Next() override { ++next_; }
  const std::string& value() const override { return lines_[next_]; }
  sentencepiece::util::Status status() const override { return {}; }

 private:
  const std::vector<std::string>& lines_;
  std::size_t next_ = 0;
};

/// A serialised byte-pair model of up to `size` pieces, which covers every character and normalises nothing.
std::string learn_pieces(const std::vector<std::string>& lines, Index size) {
  static std::mutex mutex;  // the trainer sets a global log level
  const std::scoped_lock lock(mutex);
  const std::unordered_map<std::string, std::string> settings{
      {"model_type", "bpe"},
      {"vocab_size", std::to_string(std::min<Index>(size, 1'000'000))},
      {"hard_vocab_limit", "false"},
      {"character_coverage", "1"},
      {"normalization_rule_name", "identity"},  // its default, NFKC, would change a translation's punctuation
      {"num_threads", "1"},
      {"minloglevel", "2"}};
  LinesInMemory input(lines);
  std::string serialized;
  require_success(sentencepiece::SentencePieceTrainer::Train(settings, &input, &serialized));
  return serialized;
}

detail::SubwordModel load_subword_model(const std::string& serialized) {
  const auto processor = std::make_shared<sentencepiece::SentencePieceProcessor>();
  require_success(processor->LoadFromSerializedProto(serialized));
  if (processor->unk_id() != 0 || processor->bos_id() != 1 || processor->eos_id() != 2) {
    throw Error("SentencePiece: the model does not begin with <unk>, <s> and </s>");
  }
  detail::SubwordModel model{.serialized = serialized};
  for (Id id = 0; id < processor->GetPieceSize(); ++id) model.pieces.push_back(processor->IdToPiece(id));
  model.encode = [processor](const std::string& text) {
    std::vector<Id> ids;
    require_success(processor->Encode(text, &ids));
    return ids;
  };
  model.decode = [processor](const std::vector<Id>& ids) {
    std::string text;
    require_success(processor->Decode(ids, &text));
    return text;
  };
  return model;
}

#else

Error without_sentencepiece() {
  return Error(
      "this build has no SentencePiece, which translation needs: install libsentencepiece-dev, and configure "
      "with -DHEED_SENTENCEPIECE=ON");
}

std::string learn_pieces(const std::vector<std::string>& /*lines*/, Index /*size*/) {
  throw without_sentencepiece();
}

detail::SubwordModel load_subword_model(const std::string& /*serialized*/) {
  throw without_sentencepiece();
}

#endif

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
  model_ = std::make_shared<const detail::SubwordModel>(load_subword_model(serialized));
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
  return Subwords(learn_pieces(lines, std::max(size, least)));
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
