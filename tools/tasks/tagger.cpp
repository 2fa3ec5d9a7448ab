#include <heed/datasets/split.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/tagger.hpp>

namespace heed::tasks {

using datasets::PackedSentences;
using datasets::TaggedSentence;

Tagger::Tagger(const std::string& path) : Tagger(read_model(path)) {}

Tagger::Tagger(const Archive& checkpoint) : model_(detail::load_model<detail::TaggerModel>(checkpoint)) {}

Tagger Tagger::train(std::span<const TaggedSentence> examples, std::span<const TaggedSentence> dev,
                     const TrainOptions& options) {
  return train_packed(datasets::pack(examples), datasets::pack(dev), options);
}

Tagger Tagger::train_packed(const PackedSentences& examples, const PackedSentences& dev,
                            const TrainOptions& options) {
  if (!dev.empty()) return Tagger(detail::train_tagger(examples, dev, options));
  const auto split = datasets::hold_out(examples, {.seed = options.seed});
  return Tagger(detail::train_tagger(split.train, split.held_out, options));
}

Tagging Tagger::tag(std::string_view text, Input input) const {
  const std::string copy(text);
  return std::move(tag_all({&copy, 1}, input).front());
}

std::vector<Tagging> Tagger::tag_all(std::span<const std::string> texts, Input input) const {
  std::vector<detail::Encoding> sentences = model_->split(texts, input);
  std::vector<Tagging> result;
  result.reserve(texts.size());
  for (const auto& answers : model_->answer(sentences)) {
    result.push_back({std::move(sentences[result.size()].words), model_->head.names(answers)});
  }
  return result;
}

std::vector<std::vector<std::string>> Tagger::tag_tokens(
    std::span<const std::vector<std::string>> sentences) const {
  std::vector<detail::Encoding> encodings;
  encodings.reserve(sentences.size());
  for (const auto& words : sentences) encodings.push_back(model_->backbone->tokenizer().encode_words(words));
  std::vector<std::vector<std::string>> result;
  result.reserve(sentences.size());
  for (const auto& answers : model_->answer(encodings)) result.push_back(model_->head.names(answers));
  return result;
}

Evaluation Tagger::evaluate(std::span<const TaggedSentence> examples) const {
  return evaluate_packed(datasets::pack(examples));
}

Evaluation Tagger::evaluate_packed(const PackedSentences& examples) const {
  return model_->evaluate(examples);
}

Explanation Tagger::explain(std::string_view text, Input input) const {
  const std::string copy(text);
  const std::vector<detail::Encoding> sentences = model_->split({&copy, 1}, input);
  Explanation result = detail::attention_maps(*model_->backbone, sentences.front());
  result.task = detail::tagger_task;
  const auto answers = model_->answer(sentences);
  for (const auto& [tag, probability] : std::span(answers.front()).first(result.tokens.size())) {
    result.predictions.push_back({labels()[tag], probability});
  }
  return result;
}

const std::vector<std::string>& Tagger::labels() const {
  return model_->head.labels.entries();
}

const History& Tagger::history() const {
  return model_->history;
}

}  // namespace heed::tasks
