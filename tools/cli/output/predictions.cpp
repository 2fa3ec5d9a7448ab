#include "predictions.hpp"

#include <fmt/ranges.h>

#include <cmath>

namespace heed::cli {
namespace {

Json prediction_as_json(const char* key, const tasks::Prediction& prediction) {
  return {{key, prediction.label}, {"probability", in_digits(prediction.probability, 7)}};
}

Json predictions_as_json(const char* key, const std::vector<tasks::Prediction>& predictions) {
  Json objects = Json::array();
  for (const auto& prediction : predictions) objects.push_back(prediction_as_json(key, prediction));
  return objects;
}

}  // namespace

Json answer_as_json(const std::vector<tasks::Prediction>& predictions, bool with_top) {
  Json answer{{"label", nullptr}, {"probability", nullptr}};
  if (!predictions.empty()) answer = prediction_as_json("label", predictions.front());
  if (with_top) answer["top"] = predictions_as_json("label", predictions);
  return answer;
}

Json answer_as_json(const tasks::Labelling& labelling, const std::vector<std::string>& all_labels) {
  Json labels = Json::array();
  for (const tasks::Prediction& chosen : labelling.labels) labels.push_back(chosen.label);
  Json::object_t of_all;  // appended to, as it finds a key by a linear search
  for (std::size_t k = 0; k < labelling.probabilities.size(); ++k)
    of_all.emplace_back(all_labels[k], in_digits(labelling.probabilities[k], 7));
  return {{"labels", std::move(labels)}, {"probabilities", std::move(of_all)}};
}

Json answer_as_json(std::optional<double> value, int digits) {
  return {{"value", value ? Json(in_digits(*value, digits + 1)) : Json()}};
}

Json answer_as_json(const tasks::Tagging& tagging, std::size_t indent) {
  Json probabilities = Json::array();
  for (const double probability : tagging.probabilities)
    probabilities.push_back(std::round(probability * 1e6) / 1e6);
  Json answer{
      {"tokens", tagging.tokens}, {"tags", tagging.tags}, {"probabilities", std::move(probabilities)}};
  for (const auto& of_token : tagging.top) answer["top"].push_back(predictions_as_json("tag", of_token));
  if (!tagging.entities) return answer;
  Json& entities = answer["entities"] = Json::array();
  for (const auto& [text, begin, end, type, probability] : *tagging.entities) {
    entities.push_back({{"start", begin + indent},
                        {"end", end + indent},
                        {"text", text},
                        {"type", type},
                        {"probability", in_digits(probability, 7)}});
  }
  return answer;
}

Json answer_as_json(const std::vector<datasets::ParsedSentence>& sentences) {
  Json all = Json::array();
  for (const auto& sentence : sentences) all.push_back(sentence_as_json(sentence));
  return {{"sentences", std::move(all)}};
}

Json answer_as_json(const tasks::Translation& translation) {
  return {{"text", translation.text}};
}

Json answer_as_json(const tasks::Filling& filling) {
  Json masks = Json::array();
  for (const auto& guesses : filling.masks) masks.push_back(predictions_as_json("piece", guesses));
  return {{"text", filling.text}, {"masks", masks}};
}

std::string embedding_of(const Tensor& vectors, Index row) {
  const Index width = vectors.shape()[1];
  return fmt::format("[{}]", fmt::join(vectors.values().subspan(row * width, width), ","));
}

std::string embedding_lines(const Tensor& vectors, std::span<const std::string> texts) {
  std::string lines;
  for (Index i = 0; i < std::ssize(texts); ++i)
    lines += fmt::format("{{\"embedding\":{}}}\n", texts[i].empty() ? "null" : embedding_of(vectors, i));
  return lines;
}

Json sentence_as_json(const datasets::ParsedSentence& sentence) {
  Json words = Json::array();
  for (const datasets::ParsedWord& word : sentence.words) {
    Json columns{{"id", words.size() + 1}, {"form", word.form}};
    const auto add = [&](const char* name, const std::string& cell) {
      if (cell != "_") columns[name] = cell;
    };
    add("lemma", word.lemma);
    add("upos", word.upos);
    add("xpos", word.xpos);
    add("features", word.features);
    if (word.head >= 0) columns["head"] = word.head;
    add("relation", word.relation);
    add("misc", word.misc);
    words.push_back(std::move(columns));
  }
  Json tokens = Json::array();
  for (const auto& token : sentence.multiword_tokens)
    tokens.push_back({{"first", token.begin + 1}, {"last", token.end}, {"form", token.form}});
  return {{"text", sentence.text()}, {"words", std::move(words)}, {"multiword_tokens", std::move(tokens)}};
}

// Values like 1,000,000.25 that differ little need more digits than the network's own seven.
int digits_of_values(const Archive& checkpoint) {
  if (!checkpoint.contains("config/value_mean")) return 6;
  const double steps =
      std::abs(checkpoint.real("config/value_mean")) / checkpoint.real("config/value_deviation");
  return 6 + static_cast<int>(std::log10(steps > 1 ? std::min(steps, 1e11) : 1));
}

}  // namespace heed::cli
