#pragma once

#include <heed/core/archive.hpp>
#include <heed/datasets/treebank.hpp>
#include <heed/tasks/model.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::tasks {

/// Turns text into CoNLL-U: sentences, words, and each column that its treebank had. Every sentence is a tree
/// with one root.
class Parser : public Model {
 public:
  /// Throws if the file is damaged or holds no parser.
  explicit Parser(const std::string& path);
  explicit Parser(const Archive& checkpoint);

  /// Returns the model that scored best on `dev`. If that is empty, a seeded part of `examples` is held out.
  /// Throws on unusable data or options, and as optim::train does.
  static Parser train(std::span<const datasets::ParsedSentence> examples,
                      std::span<const datasets::ParsedSentence> dev, const TrainOptions& options = {});

  /// A blank line ends a paragraph, whose first sentence gets "# newpar". If the text is `pretokenized`, each
  /// line is a sentence. Forms are in NFC, and control characters count as spaces.
  std::vector<datasets::ParsedSentence> parse(std::string_view text, Input input = Input::raw) const;
  /// The same results for many texts, faster.
  std::vector<std::vector<datasets::ParsedSentence>> parse_all(std::span<const std::string> texts,
                                                               Input input = Input::raw) const;
  /// For given words: replaces the columns from LEMMA to DEPREL, and keeps the rest.
  std::vector<datasets::ParsedSentence> parse_words(std::vector<datasets::ParsedSentence> sentences) const;

  /// From the words of the examples. Throws if they fill none of the model's columns.
  Report evaluate(std::span<const datasets::ParsedSentence> examples) const;
  /// From their text, in the paragraphs that "# newpar" and "# newdoc" mark.
  Report evaluate_raw(std::span<const datasets::ParsedSentence> examples) const;

 private:
  explicit Parser(std::shared_ptr<const detail::TaskModel> model) : Model(std::move(model)) {}
};

}  // namespace heed::tasks
