#pragma once

#include <heed/core/archive.hpp>
#include <heed/datasets/text_tokenizer.hpp>
#include <map>
#include <memory>

namespace heed::datasets {
namespace detail {

struct SubwordModel;

/// How Subwords implements TextTokenizer, and the ids that the translator needs.
class SubwordsBase : public TextTokenizer {
 public:
  static constexpr Id unknown = 0;  // for characters that `learn` did not see
  static constexpr Id start = 1;
  static constexpr Id end = 2;

  std::vector<Id> encode(std::string_view text) const override;
  std::string decode(std::span<const Id> ids) const override;
  const std::string& operator[](Id id) const override;
  Id size() const override;

 protected:
  std::shared_ptr<const SubwordModel> model_;
};

}  // namespace detail

/// Splits text into frequent pieces of words, and joins them again: SentencePiece's byte-pair encoding.
/// It composes accents (NFC), and reads each run of white space as one space.
/// Immutable: copies share one model, and any number of threads may use it. In a build without SentencePiece,
/// `learn` and `from_checkpoint` throw.
class Subwords final : public detail::SubwordsBase {
 public:
  /// Learns `size` pieces; fewer if the texts do not hold that many, and more if their characters alone need
  /// more. The same texts give the same pieces. Of more than 20 MB it takes a sample that has every
  /// character. Throws if `size` is not positive or there is no text.
  static Subwords learn(std::span<const std::string_view> texts, Index size);

  /// For a checkpoint's vocabularies: "subwords", the pieces; and "sentencepiece", its model in hexadecimal.
  std::map<std::string, std::vector<std::string>> lists() const;
  /// From a checkpoint that was saved with `lists()`. Throws if they are missing or malformed.
  static Subwords from_checkpoint(const Archive& checkpoint);

 private:
  explicit Subwords(const std::string& serialized);
};

}  // namespace heed::datasets
