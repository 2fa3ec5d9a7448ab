#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/tasks/detail/privacy/rare_words.hpp>
#include <heed/tasks/detail/strings.hpp>
#include <heed/tasks/detail/updates/word_chain.hpp>

namespace heed::tasks::detail {
namespace {

constexpr int bits_of_id = 21;
constexpr Id most_chain_ids = 1 << bits_of_id;

Id word_in(std::int64_t key, int index_from_end) {
  return static_cast<Id>((key >> (index_from_end * bits_of_id)) % most_chain_ids);
}

}  // namespace

WordChain::WordChain() : words_(std::vector<std::string>{"<boundary>", "<any>", "<rare>", "<Rare>"}) {}

WordChain::WordChain(const Archive& model) : WordChain() {
  if (!model.contains("memory/words")) return;
  words_ = datasets::Vocabulary(model.texts("memory/words"));
  const std::vector<std::int64_t>& keys = model.integers("memory/word_pairs");
  const auto counts = model.tensor("memory/pair_counts").values();
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys.size() != counts.size() || keys[i] < 0 || word_in(keys[i], 0) >= words_.size() ||
        !(counts[i] > 0))
      throw Error("{}: memory/word_pairs does not fit its words and counts", model.source());
    links_.push_back({keys[i], counts[i]});
  }
  merge_equal_links();
}

void WordChain::store(Archive& model) const {
  if (links_.empty()) return;
  std::vector<std::int64_t> keys;
  std::vector<float> counts;
  for (const auto& [key, count] : links_) {
    keys.push_back(key);
    counts.push_back(static_cast<float>(count));
  }
  model.set("memory/words", words_.entries());
  model.set("memory/word_pairs", std::move(keys));
  model.set("memory/pair_counts", Tensor({std::ssize(counts)}, counts));
}

std::int64_t WordChain::key_of(Id group, Id word, Id next) {
  return ((((Index{group} % most_chain_ids) * most_chain_ids) + word) * most_chain_ids) + next;
}

void WordChain::add(std::span<const Text> texts) {
  datasets::Vocabulary all;  // counted once for each text
  std::vector<Index> last_text;
  std::vector<Index> texts_of_group;
  for (Index i = 0; i < std::ssize(texts); ++i) {
    texts_of_group.resize(std::max<std::size_t>(texts_of_group.size(), texts[i].group + 1));
    ++texts_of_group[texts[i].group];
    for (const std::string& word : texts[i].words) {
      const Id id = all.add(word, 0);
      last_text.resize(all.size(), -1);
      if (std::exchange(last_text[id], i) != i) all.add(word);
    }
  }
  for (const datasets::Vocabulary common = all.by_frequency(least_texts);
       const std::string& word : common.entries()) {
    if (!word.empty() && words_.size() < most_chain_ids) words_.add(word);
  }

  std::vector<std::pair<std::int64_t, Index>> pairs;  // each with its text
  for (Index i = 0; i < std::ssize(texts); ++i) {
    // The counts of a group with very few texts would give those texts away.
    if (texts_of_group[texts[i].group] < least_texts || texts[i].words.empty()) continue;
    Id previous = boundary;
    for (const std::string& word : texts[i].words) {
      Id id = words_.id(word);
      if (id < first_word) id = is_upper_case(character_at(word, 1).code) ? rare_capitalised : rare;
      pairs.emplace_back(key_of(texts[i].group, std::exchange(previous, id), id), i);
    }
    pairs.emplace_back(key_of(texts[i].group, previous, boundary), i);
  }
  std::ranges::sort(pairs);
  for (auto first = pairs.begin(), end = first; first != pairs.end(); first = end) {
    const std::int64_t key = first->first;
    int in_texts = 0;
    for (; end != pairs.end() && end->first == key; ++end)
      in_texts += end == first || *end != end[-1] ? 1 : 0;
    const auto count = static_cast<double>(end - first);
    if (in_texts >= least_texts) {
      links_.push_back({key, count});
    } else {
      links_.push_back({key_of(word_in(key, 2), word_in(key, 1), any), count});
      links_.push_back({key_of(word_in(key, 2), any, word_in(key, 0)), count});
    }
  }
  merge_equal_links();
}

void WordChain::add_words(Id group, std::span<const std::pair<std::string, double>> weighted,
                          double words_in_text) {
  constexpr double texts = 100;  // the weight of these words, in texts of a later update
  double total = 0;
  for (const auto& [word, weight] : weighted) total += weight;
  for (const auto& [word, weight] : weighted)
    links_.push_back({key_of(group, any, words_.add(word)), texts * words_in_text * weight / total});
  links_.push_back({key_of(group, boundary, any), texts});
  links_.push_back({key_of(group, any, boundary), texts});
  merge_equal_links();
}

void WordChain::scale(double factor) {
  for (Link& link : links_) link.count *= factor;
  std::erase_if(links_, [](const Link& link) { return link.count < 0.01; });
}

void WordChain::merge_equal_links() {
  std::ranges::sort(links_, {}, [](const Link& link) { return std::pair(link.key, link.count); });
  std::vector<Link> merged;
  for (const Link& link : links_) {
    if (merged.empty() || merged.back().key != link.key) merged.push_back({link.key, 0});
    merged.back().count += link.count;
  }
  links_ = std::move(merged);
}

std::span<const WordChain::Link> WordChain::links_from(Id group, Id word) const {
  return std::ranges::equal_range(links_, key_of(group, word, 0) >> bits_of_id, {},
                                  [](const Link& link) { return link.key >> bits_of_id; });
}

std::vector<std::string> WordChain::sample(Id group, Random& random) const {
  const auto draw = [&](std::span<const Link> links) -> Id {
    double left = 0;
    for (const Link& link : links) left += link.count;
    left *= random.uniform();
    for (const Link& link : links) {
      left -= link.count;
      if (left < 0) return word_in(link.key, 0);
    }
    return any;
  };
  std::vector<std::string> text;
  Id word = boundary;
  for (std::size_t step = 0; step < most_words && (word != boundary || text.empty()); ++step) {
    word = draw(links_from(group, word));
    if (word == any) word = draw(links_from(group, any));
    if (word >= first_word) text.push_back(words_[word]);
    if (word == rare) text.push_back(' ' + invented_word(random));
    if (word == rare_capitalised) text.push_back(' ' + capitalised(invented_word(random)));
  }
  return text;
}

std::string WordChain::invented_word(Random& random) const {
  std::string word;
  const Id candidates = (words_.size() - first_word + 1) / 2;
  for (int part = 0; part < 2 && candidates > 0; ++part) {
    std::string_view other = words_[words_.size() - 1 - static_cast<Id>(random.below(candidates))];
    other.remove_prefix(other.starts_with(' ') ? 1 : 0);
    std::size_t middle = (other.size() + 1) / 2;
    while (middle < other.size() && continues_character(other[middle])) ++middle;
    datasets::detail::append_lower_case(word, part == 0 ? other.substr(0, middle) : other.substr(middle));
  }
  return word.empty() ? "x" : word;
}

}  // namespace heed::tasks::detail
