#include <heed/datasets/detail/tokenizers/pipeline/pipeline.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>

// A WordPiece is the PretrainedTokenizer that has BERT's own rules and nothing more.
namespace heed::datasets {

WordPiece::WordPiece(std::vector<std::string> pieces, const WordPieceOptions& options)
    : pipeline_(std::make_shared<const detail::Pipeline>(
          detail::TokenizerSpec::of_bert(std::move(pieces), options))),
      options_(options) {}

WordPiece::WordPiece(const PretrainedTokenizer& tokenizer, const std::string& source)
    : pipeline_(tokenizer.pipeline_) {
  const auto options = pipeline_->bert_options();
  if (!options) {
    throw Error(
        "{}: its tokeniser is not BERT's WordPiece with the five usual marks; a PretrainedTokenizer reads it",
        source);
  }
  options_ = *options;
}

WordPiece WordPiece::from_checkpoint(const Archive& checkpoint) {
  return {PretrainedTokenizer::from_checkpoint(checkpoint), checkpoint.source()};
}

WordPiece WordPiece::read(const std::string& folder) {
  return {PretrainedTokenizer::read(folder), folder};
}

void WordPiece::write(const std::string& folder, Index max_length) const {
  PretrainedTokenizer(*this).write(folder, {.max_length = max_length});
}

std::vector<Id> WordPiece::encode(std::string_view text) const {
  return PretrainedTokenizer(*this).encode(text);
}

WordPieces WordPiece::encode_words(std::span<const std::string> words) const {
  return PretrainedTokenizer(*this).encode_words(words);
}

std::vector<std::string> WordPiece::words(std::string_view text) const {
  return PretrainedTokenizer(*this).words(text);
}

const std::string& WordPiece::operator[](Id id) const {
  return pipeline_->piece(id);
}

Id WordPiece::size() const {
  return pipeline_->size();
}

Id WordPiece::unknown_id() const {
  return pipeline_->unknown_id();
}

Id WordPiece::cls_id() const {
  return pipeline_->id("[CLS]");
}

Id WordPiece::sep_id() const {
  return pipeline_->id("[SEP]");
}

Id WordPiece::mask_id() const {
  return pipeline_->mask_id();
}

bool WordPiece::is_special(Id id) const {
  return pipeline_->is_special(id);
}

const WordPieceOptions& WordPiece::options() const {
  return options_;
}

Archive WordPiece::describe() const {
  return PretrainedTokenizer(*this).describe();
}

}  // namespace heed::datasets
