#pragma once

#include <array>
#include <heed/tasks/detail/backbone_model.hpp>
#include <heed/tasks/detail/heads/tag_head.hpp>
#include <heed/tasks/detail/parser/arc_head.hpp>
#include <heed/tasks/detail/parser/running_text.hpp>
#include <heed/tasks/detail/progress.hpp>
#include <heed/tasks/detail/training/recipe.hpp>

namespace heed::tasks::detail {

inline constexpr const char* parser_name = "parser";

using Sentences = std::span<const datasets::ParsedSentence>;

/// A column of CoNLL-U that is plain tagging. Its name is that of its vocabulary and its scope.
struct TagColumn {
  const char* name;
  std::string datasets::ParsedWord::* cell;
  float loss_weight;  // beside 1 for heads, and 1 for relations
};
inline constexpr std::array<TagColumn, 3> tag_columns{{{"upos", &datasets::ParsedWord::upos, 2},
                                                       {"xpos", &datasets::ParsedWord::xpos, 1},
                                                       {"features", &datasets::ParsedWord::features, 0.5F}}};

struct ParserConfig {
  bool has_heads = false;  // the treebank had trees
  bool words_hold_spaces = false;

  Fields fields() { return {{"has_heads", &has_heads}, {"words_hold_spaces", &words_hold_spaces}}; }
};

/// The targets of all heads for some words. `no_label` stands for what the treebank does not give.
struct WordTargets {
  std::vector<std::string_view> forms;
  std::array<std::vector<Id>, tag_columns.size()> tags;
  std::vector<Id> lemma_edits;
  std::vector<Id> heads;  // see ArcHead
  std::vector<Id> relations;
  std::vector<Index> lengths;  // of the sentences
};

/// A backbone under a head for each column that the treebank had, and one that finds tokens and sentences.
class ParserModel : public BackboneModel {
 public:
  ParserModel(const Archive& description, const ParametersOptions& options);

  /// A loss for each head but the segmenter, from `[words, width]`.
  std::vector<Tensor> losses(const Tensor& words, const WordTargets& targets, float smoothing) const;

  /// The sentences of each paragraph, with only their forms and spacing.
  std::vector<std::vector<datasets::ParsedSentence>> segment(std::span<const Paragraph> paragraphs) const;
  /// Replaces the columns from LEMMA to DEPREL.
  void annotate(std::span<datasets::ParsedSentence> sentences,
                const OnProgress& progress = no_progress) const;
  /// Takes the text as one sentence.
  Explanation explain(std::string_view text, Input input) const override;

  bool normalises() const { return rules_of(backbone->tokenizer().rules()).normalises; }
  bool is_unspaced() const { return rules_of(backbone->tokenizer().rules()).needs_segmenter; }

  TagHead segmenter;
  std::array<std::optional<TagHead>, tag_columns.size()> taggers;
  std::optional<TagHead> lemmatizer;  // its labels are edits
  std::optional<ArcHead> arcs;
  datasets::Vocabulary relations;  // the root's comes first

 private:
  Explanation explain_tree(const datasets::ParsedSentence& sentence) const;
  Encoding encode_words(const datasets::ParsedSentence& sentence) const;
  Tensor lemma_logits(const Tensor& words, std::span<const std::string_view> forms) const;
  void annotate_from(const Tensor& words, std::span<datasets::ParsedSentence> sentences) const;
  void annotate_in_parts(std::span<const float> vectors, datasets::ParsedSentence& sentence) const;
  const std::string& relation_of(const datasets::ParsedWord& word, const float* logits) const;

  nn::Embedding endings_;  // hashed, for the lemmatizer: a word's first piece need not know how the word ends
  std::optional<RelationScorer> relation_scorer_;
  EditLexicon lemma_lexicon_;
  Expansions expansions_;
  ParserConfig config_;
};

/// The scores of the CoNLL 2018 shared task (Zeman et al., 2018), from the given words or from their text.
Report evaluate(const ParserModel& model, Sentences examples, bool from_text,
                const OnProgress& progress = no_progress);
/// Throws if the sentences fill none of the model's columns.
void check_scorable(const ParserModel& model, Sentences examples);

extern const Recipe parser_recipe;

std::shared_ptr<const ParserModel> train_parser(Sentences examples, Sentences dev,
                                                const TrainOptions& options);

}  // namespace heed::tasks::detail
