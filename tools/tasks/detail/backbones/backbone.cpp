#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/detail/tokenizers/private_text.hpp>
#include <heed/tasks/detail/backbones/pretrained/bert_checkpoint.hpp>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/backbones/scratch/scratch.hpp>

namespace heed::tasks::detail {

Index Backbone::pair_window() const {
  if (!pair_window_) throw Error("this model learned from single texts, and cannot read a pair");
  return *pair_window_;
}

bool has_backbone(const Archive& checkpoint) {
  return holds_bert(checkpoint) || restored<ScratchConfig>(checkpoint).learned_words > 0;
}

std::vector<std::string> known_words(const Archive& checkpoint, std::size_t most) {
  std::vector<std::string> words;
  if (holds_bert(checkpoint)) {
    const datasets::PretrainedTokenizer pieces = BertConfig::read(checkpoint).pieces;
    for (Id id = 0; id < pieces.size() && words.size() < most; ++id) {
      const std::string text = pieces.text_of(id);
      const auto first = datasets::detail::character_at(text, 1);
      const bool is_word = first.kind == datasets::detail::CharacterKind::unspaced ||
                           (first.kind == datasets::detail::CharacterKind::letter &&
                            (first.size == 1 || text.size() > 1U + first.size));
      if (text.starts_with(' ') && is_word) words.push_back(text.substr(1));
    }
    return words;
  }
  words = list_in(checkpoint, "words");
  std::erase_if(words, [](const std::string& word) {
    return word.find('<') != std::string::npos || datasets::detail::is_private(word);
  });
  words.resize(std::min(words.size(), most));
  return words;
}

std::unique_ptr<const Backbone> make_backbone(const Archive& description, Parameters& parameters,
                                              Level level) {
  return (holds_bert(description) ? make_pretrained_backbone : make_scratch_backbone)(description, parameters,
                                                                                      level);
}

}  // namespace heed::tasks::detail
