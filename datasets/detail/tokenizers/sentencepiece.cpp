#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/tokenizers/sentencepiece.hpp>

#if HEED_WITH_SENTENCEPIECE
#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

#include <mutex>

namespace heed::datasets::detail {
namespace {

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

}  // namespace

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

PieceProcessor::PieceProcessor(const std::string& serialized)
    : processor_(std::make_shared<sentencepiece::SentencePieceProcessor>()) {
  require_success(processor_->LoadFromSerializedProto(serialized));
  if (processor_->unk_id() != 0 || processor_->bos_id() != 1 || processor_->eos_id() != 2) {
    throw Error("SentencePiece: the model does not begin with <unk>, <s> and </s>");
  }
  for (Id id = 0; id < processor_->GetPieceSize(); ++id) pieces_.push_back(processor_->IdToPiece(id));
}

std::vector<Id> PieceProcessor::encode(const std::string& text) const {
  std::vector<Id> ids;
  require_success(processor_->Encode(text, &ids));
  return ids;
}

std::string PieceProcessor::decode(const std::vector<Id>& ids) const {
  std::string text;
  require_success(processor_->Decode(ids, &text));
  return text;
}

}  // namespace heed::datasets::detail

#else

namespace heed::datasets::detail {
namespace {

Error without_sentencepiece() {
  return Error(
      "this build has no SentencePiece, which translation needs: install libsentencepiece-dev, and configure "
      "with -DHEED_SENTENCEPIECE=ON");
}

}  // namespace

std::string learn_pieces(const std::vector<std::string>& /*lines*/, Index /*size*/) {
  throw without_sentencepiece();
}

PieceProcessor::PieceProcessor(const std::string& /*serialized*/) {
  throw without_sentencepiece();
}

std::vector<Id> PieceProcessor::encode(const std::string& /*text*/) const {
  throw without_sentencepiece();
}

std::string PieceProcessor::decode(const std::vector<Id>& /*ids*/) const {
  throw without_sentencepiece();
}

}  // namespace heed::datasets::detail

#endif
