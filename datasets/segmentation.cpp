#include <heed/core/error.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/segmentation.hpp>

namespace heed::datasets {
namespace {

std::vector<std::string_view> unit_views(std::string_view text) {
  std::vector<std::string_view> units;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const detail::Character first = detail::character_at(text, at);
    const bool is_space = first.kind == detail::CharacterKind::space;
    end = is_space ? at + first.size : detail::unit_end(text, at);
    if (!is_space) units.push_back(text.substr(at, end - at));
  }
  return units;
}

}  // namespace

std::vector<std::string> segmentation_units(std::string_view text) {
  const auto units = unit_views(text);
  return {units.begin(), units.end()};
}

TaggedSentence segmentation_example(std::span<const std::string> words) {
  TaggedSentence example;
  for (const auto& word : words) {
    const auto units = unit_views(word);
    if (units.empty()) continue;
    example.tokens.insert(example.tokens.end(), units.begin(), units.end());
    example.tags.emplace_back(units.size() == 1 ? "S" : "B");
    example.tags.resize(example.tokens.size(), "M");
    if (units.size() > 1) example.tags.back() = "E";
  }
  return example;
}

std::vector<std::string> segment(std::string_view text, std::span<const std::string> tags) {
  const auto units = unit_views(text);
  if (units.size() != tags.size()) throw Error("segment: {} tags for {} units", tags.size(), units.size());
  std::vector<std::string> words;
  for (std::size_t i = 0; i < units.size(); ++i) {
    const bool touches = i > 0 && units[i - 1].data() + units[i - 1].size() == units[i].data();
    if (!touches || tags[i - 1] == "E" || tags[i - 1] == "S" || tags[i] == "B" || tags[i] == "S") {
      words.emplace_back();
    }
    words.back() += units[i];
  }
  return words;
}

}  // namespace heed::datasets
