#include <fmt/ranges.h>

#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/tagger.hpp>

namespace heed::tasks {

using datasets::PackedSentences;
using datasets::TaggedSentence;

Tagger::Tagger(const std::string& path) : Tagger(read_model(path)) {}

Tagger::Tagger(const Archive& checkpoint) : model_(detail::load_model<detail::TaggerModel>(checkpoint)) {}

Tagger Tagger::train(const PackedSentences& examples, const PackedSentences& dev,
                     const TrainOptions& options) {
  return Tagger(detail::train_tagger(examples, dev, options));
}

Tagging Tagger::tag(std::string_view text, Input input) const {
  const std::string copy(text);
  return std::move(tag_all({&copy, 1}, input).front());
}

std::vector<Tagging> Tagger::tag_all(std::span<const std::string> texts, Input input, int top) const {
  return model_->tag(model_->split(texts, input), texts, top);
}

std::vector<Tagging> Tagger::tag_sentences(std::span<const TaggedSentence> sentences, int top) const {
  std::vector<detail::Encoding> encodings;
  std::vector<std::string> texts;
  for (const TaggedSentence& sentence : sentences) {
    encodings.push_back(model_->backbone->tokenizer().encode_words(sentence.tokens));
    texts.push_back(sentence.text.empty() ? fmt::format("{}", fmt::join(sentence.tokens, " "))
                                          : sentence.text);
  }
  return model_->tag(std::move(encodings), texts, top);
}

std::vector<std::vector<std::string>> Tagger::tag_tokens(
    std::span<const std::vector<std::string>> sentences) const {
  std::vector<detail::Encoding> encodings;
  encodings.reserve(sentences.size());
  for (const auto& words : sentences) encodings.push_back(model_->backbone->tokenizer().encode_words(words));
  std::vector<std::vector<std::string>> result(sentences.size());
  model_->answer(encodings,
                 [&](std::size_t i, const auto& decoded) { result[i] = model_->head.names(decoded); });
  return result;
}

Evaluation Tagger::evaluate(const PackedSentences& examples) const {
  return model_->evaluate(examples);
}

Evaluation Tagger::evaluate_raw(const PackedSentences& examples) const {
  return model_->evaluate(examples, {.from_text = true});
}

Explanation Tagger::explain(std::string_view text, Input input) const {
  const std::string copy(text);
  const std::vector<detail::Encoding> sentences = model_->split({&copy, 1}, input);
  Explanation result = detail::attention_maps(*model_->backbone, sentences.front());
  result.task = detail::tagger_task;
  model_->answer(sentences, [&](std::size_t /*sentence*/, const detail::DecodedTags& decoded) {
    for (std::size_t i = 0; i < result.tokens.size(); ++i)
      result.predictions.push_back({labels()[decoded.tags[i]], decoded.probability(i)});
  });
  return result;
}

const std::vector<std::string>& Tagger::labels() const {
  return model_->head.labels.entries();
}

const std::optional<Evaluation>& Tagger::dev_scores() const {
  return model_->dev_scores;
}

const History& Tagger::history() const {
  return model_->history;
}

}  // namespace heed::tasks
