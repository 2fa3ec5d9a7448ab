#include <heed/datasets/detail/tokenizers/private_text.hpp>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/updates/rehearsal.hpp>
#include <unordered_set>

namespace heed::tasks::detail {
namespace {

/// Up to `most` whole words of a model's vocabulary, roughly the commonest first.
std::vector<std::string> known_words(const Archive& checkpoint, std::size_t most) {
  std::vector<std::string> words;
  if (holds_bert(checkpoint)) {
    const datasets::PretrainedTokenizer pieces = BertConfig::read(checkpoint).pieces;
    for (Id id = 0; id < pieces.size() && words.size() < most; ++id) {
      const std::string text = pieces.text_of(id);
      const auto first = character_at(text, 1);
      const bool is_word =
          first.kind == CharacterKind::unspaced ||
          (first.kind == CharacterKind::letter && (first.size == 1 || text.size() > 1U + first.size));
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

}  // namespace

Rehearsal::Rehearsal(const TrainingRun& run, Id groups, double least, const Probe& probe)
    : run_(&run), groups_(groups), least_(least) {
  if (run.texts_left_behind() == 0) return;
  chain_ = WordChain(*run.parent());
  Id known = 0;
  for (Id group = 0; group < groups; ++group) known += chain_.has(group) ? 1 : 0;
  if (known == groups) return;
  is_guessed_ = 2 * known < groups;

  // Half of a text is then the words that any text has, by Zipf's law, and half those of its group.
  const Words words = known_words(*run.parent(), 4'000);
  const std::vector<Id> group_of = probe(words);
  constexpr std::size_t most_shared = 300;
  for (Id group = 0; group < groups; ++group) {
    if (chain_.has(group) || words.empty()) continue;
    std::vector<std::pair<std::string, double>> weighted;
    double total = 0;
    for (std::size_t rank = 0; rank < words.size(); ++rank) {
      if (group_of[rank] == group)
        total += weighted.emplace_back(' ' + words[rank], 1 / static_cast<double>(10 + rank)).second;
    }
    for (auto& [word, weight] : weighted) weight *= 4 / total;
    for (std::size_t rank = 0; rank < std::min(words.size(), most_shared); ++rank)
      weighted.emplace_back(' ' + words[rank], 1 / static_cast<double>(5 + rank));
    chain_.add_words(group, weighted, 12);
  }
}

std::vector<Words> Rehearsal::texts(std::size_t examples) const {
  const auto left_behind = static_cast<double>(run_->texts_left_behind());
  if (left_behind == 0) return {};
  const double share = left_behind / static_cast<double>(run_->seen().size());
  const double wanted =
      share * std::max({least_, 50.0 * groups_, std::min(left_behind, 3.0 * static_cast<double>(examples))});
  // Long texts are fewer, so that the work does not grow with their length.
  double words_left = 25 * wanted;
  Random random = Random(run_->options().seed).fork(fnv1a("rehearsal"));
  std::vector<Words> all;
  for (Id i = 0; i < wanted && words_left > 0; ++i) {
    Words text = chain_.sample(i % groups_, random);
    words_left -= static_cast<double>(text.size());
    if (!text.empty()) all.push_back(std::move(text));
  }
  return all;
}

void Rehearsal::store(std::span<const std::uint64_t> hashes, const std::function<Id(std::size_t)>& group_of,
                      const std::function<Words(std::size_t)>& words_of, Archive& model) const {
  constexpr std::size_t most_words = 300'000;
  std::map<Id, std::vector<std::size_t>> by_group;
  std::unordered_set<std::uint64_t> distinct;
  for (std::size_t i = 0; i < hashes.size(); ++i) by_group[group_of(i)].push_back(i);
  std::vector<WordChain::Text> texts;
  for (auto& [group, examples] : by_group) {
    std::ranges::sort(examples, {}, [&](std::size_t i) { return hashes[i]; });  // a fair sample comes first
    for (std::size_t i = 0, words = 0;
         i < examples.size() && (words < most_words / by_group.size() || i < 10); ++i) {
      Words text = words_of(examples[i]);
      text.resize(std::min(text.size(), WordChain::most_words));
      // Pairs may share their first text, and texts may differ only in what is masked.
      std::uint64_t counted = fnv1a("");
      for (const std::string& word : text) counted = fnv1a(to_lower_case(word), counted);
      if (!distinct.insert(counted).second) continue;
      words += text.size();
      texts.push_back({group, std::move(text)});
    }
  }
  WordChain chain = chain_;
  chain.scale(static_cast<double>(run_->texts_left_behind()) /
              static_cast<double>(std::max<Index>(run_->seen().size(), 1)));
  chain.add(texts);
  chain.store(model);
}

int repeats_beside(std::size_t rehearsed, std::size_t examples) {
  return static_cast<int>(
      std::clamp(0.1 * static_cast<double>(rehearsed) / static_cast<double>(examples), 1.0, 3.0));
}

}  // namespace heed::tasks::detail
