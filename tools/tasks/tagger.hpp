#pragma once

#include <heed/core/archive.hpp>
#include <heed/datasets/packed_sentences.hpp>
#include <heed/tasks/model.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::tasks {

/// Gives each word a tag.
class Tagger : public Model {
 public:
  /// From a MODEL.h5, or a Hugging Face folder with a trained head. Throws if it is damaged or no tagger.
  explicit Tagger(const std::string& path);
  explicit Tagger(const Archive& checkpoint);

  /// Returns the model that scored best on `dev`. If that is empty, a seeded part of `examples` is held out.
  /// Throws on unusable data or options, and as optim::train does.

  static Tagger train(const datasets::PackedSentences& examples, const datasets::PackedSentences& dev,
                      const TrainOptions& options = {});

  /// Splits a text of any length into words and tags them. Span tags are well-formed, unless the model came
  /// from a folder: it then gives each word its likeliest tag, as `transformers` does.
  Tagging tag(std::string_view text, Input input = Input::raw) const;
  /// The same results for many texts, faster; and the `top` likeliest tags of each word.
  std::vector<Tagging> tag_all(std::span<const std::string> texts, Input input = Input::raw,
                               int top = 0) const;
  /// The same for given `tokens`. Offsets count in a sentence's `text`, or else in its tokens between spaces.
  std::vector<Tagging> tag_sentences(std::span<const datasets::TaggedSentence> sentences, int top = 0) const;
  /// The tags of sentences that are already split into words.
  std::vector<std::vector<std::string>> tag_tokens(std::span<const std::vector<std::string>> sentences) const;

  /// From the given words, unless a sentence `is_raw`. Throws if no word has a tag.

  Evaluation evaluate(const datasets::PackedSentences& examples) const;
  /// From their text, as `tag` would split it. A sentence without `text` is its words between spaces.
  Evaluation evaluate_raw(const datasets::PackedSentences& examples) const;

  /// All that the model can answer.
  const std::vector<std::string>& labels() const;

 private:
  explicit Tagger(std::shared_ptr<const detail::TaskModel> model) : Model(std::move(model)) {}
};

}  // namespace heed::tasks
