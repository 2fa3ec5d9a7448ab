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

SubwordModel load_subword_model(const std::string& serialized) {
  const auto processor = std::make_shared<sentencepiece::SentencePieceProcessor>();
  require_success(processor->LoadFromSerializedProto(serialized));
  if (processor->unk_id() != 0 || processor->bos_id() != 1 || processor->eos_id() != 2) {
    throw Error("SentencePiece: the model does not begin with <unk>, <s> and </s>");
  }
  SubwordModel model{.serialized = serialized};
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

SubwordModel load_subword_model(const std::string& /*serialized*/) {
  throw without_sentencepiece();
}

}  // namespace heed::datasets::detail

#endif
