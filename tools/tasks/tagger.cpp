#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/tagger.hpp>

namespace heed::tasks {

using detail::TaggerModel;

using datasets::PackedSentences;
using datasets::TaggedSentence;

Tagger::Tagger(const std::string& path) : Tagger(read_model(path)) {}

Tagger::Tagger(const Archive& checkpoint) : Model(detail::load_model<TaggerModel>(checkpoint)) {}

Tagger Tagger::train(const PackedSentences& examples, const PackedSentences& dev,
                     const TrainOptions& options) {
  return Tagger(detail::train_tagger(examples, dev, options));
}

Tagging Tagger::tag(std::string_view text, Input input) const {
  const std::string copy(text);
  return std::move(tag_all({&copy, 1}, input).front());
}

std::vector<Tagging> Tagger::tag_all(std::span<const std::string> texts, Input input, int top) const {
  return as<TaggerModel>().tag(as<TaggerModel>().split(texts, input), texts, top);
}

std::vector<Tagging> Tagger::tag_sentences(std::span<const TaggedSentence> sentences, int top) const {
  std::vector<detail::Encoding> encodings;
  std::vector<std::string> texts;
  for (const TaggedSentence& sentence : sentences) {
    encodings.push_back(as<TaggerModel>().backbone->tokenizer().encode_words(sentence.tokens));
    texts.push_back(sentence.text.empty() ? detail::join(sentence.tokens, " ") : sentence.text);
  }
  return as<TaggerModel>().tag(std::move(encodings), texts, top);
}

std::vector<std::vector<std::string>> Tagger::tag_tokens(
    std::span<const std::vector<std::string>> sentences) const {
  const auto& model = as<TaggerModel>();
  std::vector<detail::Encoding> encodings;
  encodings.reserve(sentences.size());
  for (const auto& words : sentences) encodings.push_back(model.backbone->tokenizer().encode_words(words));
  std::vector<std::vector<std::string>> result(sentences.size());
  model.answer(encodings, [&](std::size_t i, const auto& decoded) { result[i] = model.head.names(decoded); });
  return result;
}

Evaluation Tagger::evaluate(const PackedSentences& examples) const {
  return Evaluation(as<TaggerModel>().evaluate(examples));
}

Evaluation Tagger::evaluate_raw(const PackedSentences& examples) const {
  return Evaluation(as<TaggerModel>().evaluate(examples, {.from_text = true}));
}

Explanation detail::TaggerModel::explain(std::string_view text, Input input) const {
  const std::string copy(text);
  const std::vector<Encoding> sentences = split({&copy, 1}, input);
  Explanation result = attention_maps(*backbone, sentences.front());
  result.per_token = true;
  answer(sentences, [&](std::size_t /*sentence*/, const DecodedTags& decoded) {
    for (std::size_t i = 0; i < result.tokens.size(); ++i)
      result.predictions.push_back({head.labels[decoded.tags[i]], decoded.probability(i)});
  });
  return result;
}

const std::vector<std::string>& Tagger::labels() const {
  return as<TaggerModel>().head.labels.entries();
}

}  // namespace heed::tasks
