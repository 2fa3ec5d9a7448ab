#pragma once

#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>

namespace heed::datasets::detail {

/// BERT's special tokens, in the order in which a learned vocabulary starts with them.
inline constexpr std::array<std::string_view, 5> bert_special_tokens{"[PAD]", "[UNK]", "[CLS]", "[SEP]",
                                                                     "[MASK]"};

/// What a tokenizer.json holds, with its long lists apart from the rest.
struct TokenizerSpec {
  /// All but the vocabulary and the merges. Under "settings" lies what tokenizer_config.json adds: the class
  /// that `transformers` takes it for, and the roles of its special tokens.
  JsonFile rules;
  std::vector<std::string> pieces;     // of the model, by id; empty where an id has none
  std::vector<double> scores{};        // Unigram: of each piece
  std::vector<std::int64_t> merges{};  // BPE: the ids of two pieces for each, the first to apply first

  /// From all of a tokenizer.json. Throws if its model is damaged or of an unknown type.
  static TokenizerSpec of(JsonFile file);
  /// The reverse.
  Json whole() const;

  /// BERT's own tokeniser. Throws if [UNK], [CLS], [SEP] or [MASK] is missing.
  static TokenizerSpec of_bert(std::vector<std::string> pieces, const WordPieceOptions& options);
  /// The rules of BERT's tokeniser, which need only the ids of [CLS] and [SEP].
  static Json bert_rules(const WordPieceOptions& options, Id cls, Id sep);
};

/// As `transformers` would read the folder. Throws, naming the file, if it is missing or damaged, or needs a
/// tokeniser that no tokenizer.json describes.
TokenizerSpec read_tokenizer_folder(const std::string& folder);

}  // namespace heed::datasets::detail
