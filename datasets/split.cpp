#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/core/random.hpp>
#include <heed/datasets/split.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <map>
#include <numeric>

namespace heed::datasets {
namespace {

// `strata` lists the example numbers of each label.
template <class Example, class Examples>
Split<Example> hold_out_strata(Examples&& examples, std::vector<std::vector<Index>> strata,
                               const SplitOptions& options) {
  if (std::isnan(options.share) || options.share < 0 || options.share >= 1) {
    throw Error("hold_out: the share must be at least 0 and below 1, not {}", options.share);
  }
  Random random = Random(options.seed).fork(fnv1a("hold out"));
  // Rounding is carried from one label to the next, so that many rare labels still give their share. The
  // largest comes last and settles what is owed.
  const Random ties = random.fork(0);
  std::erase_if(strata, [](const auto& stratum) { return stratum.empty(); });
  std::ranges::sort(strata, {}, [&](const auto& stratum) {
    return std::pair(stratum.size(), ties.fork(stratum[0]).next());
  });
  std::vector<bool> held(examples.size());
  Index seen = 0;
  Index taken = 0;
  for (auto& stratum : strata) {
    const Index size = std::ssize(stratum);
    seen += size;
    Index owed = std::llround(options.share * static_cast<double>(seen)) - taken;
    if (seen == std::ssize(examples) && taken == 0 && options.share > 0) owed = std::max<Index>(owed, 1);
    const auto fair = static_cast<Index>(std::ceil(options.share * static_cast<double>(size)));
    const Index count = std::clamp<Index>(owed, 0, std::min(fair, size - 1));
    random.shuffle(stratum);
    for (Index i = 0; i < count; ++i) held[stratum[i]] = true;
    taken += count;
  }
  Split<Example> split;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    (held[i] ? split.held_out : split.train).push_back(std::move(examples[i]));
  }
  return split;
}

const std::vector<std::string>& tags_of(const TaggedSentence& sentence) {
  return sentence.tags;
}

const std::vector<std::string>& tags_of(const TextExample& example) {
  return example.labels;
}

std::vector<std::vector<Index>> by_rarest_tag(const auto& sentences) {
  Vocabulary tags;
  for (const auto& sentence : sentences) {
    for (const auto& tag : tags_of(sentence)) tags.add(tag);
  }
  tags = tags.by_frequency();  // the rarer, the higher the id
  std::vector<std::vector<Index>> strata(tags.size() + 1);
  for (Index i = 0; const auto& sentence : sentences) {
    Id rarest = no_label;
    for (const auto& tag : tags_of(sentence)) rarest = std::max(rarest, tags.id(tag));
    strata[rarest + 1].push_back(i++);
  }
  return strata;
}

std::string overlap_key(const LabelledText& example) {
  return example.text;
}

std::string overlap_key(const TextExample& example) {
  return example.text + '\n' + example.pair;
}

std::string overlap_key(const TextPair& example) {
  return example.source;
}

std::string overlap_key(const TaggedSentence& example) {
  std::string key;
  for (const auto& token : example.tokens) key.append(token).append("\n");
  return key;
}

std::string overlap_key(const ParsedSentence& example) {
  return example.text();
}

Index overlap_of(const auto& train, const auto& test) {
  if (test.empty()) return 0;
  Vocabulary wanted;  // test data is the smaller
  for (const auto& example : test) wanted.add(overlap_key(example));
  std::vector<bool> seen(wanted.size());
  Index overlap = 0;
  for (const auto& example : train) {
    const Id id = wanted.id(overlap_key(example));
    if (id == no_label || seen[id]) continue;
    seen[id] = true;
    overlap += wanted.count(id);
  }
  return overlap;
}

}  // namespace

Split<LabelledText> hold_out(std::vector<LabelledText> texts, const SplitOptions& options) {
  Vocabulary labels;
  std::vector<std::vector<Index>> strata;
  for (Index i = 0; i < std::ssize(texts); ++i) {
    const Id label = labels.add(texts[i].label);
    strata.resize(labels.size());
    strata[label].push_back(i);
  }
  return hold_out_strata<LabelledText>(std::move(texts), std::move(strata), options);
}

Split<TextExample> hold_out(std::vector<TextExample> texts, const SplitOptions& options) {
  auto strata = by_rarest_tag(texts);
  return hold_out_strata<TextExample>(std::move(texts), std::move(strata), options);
}

Split<TaggedSentence> hold_out(std::vector<TaggedSentence> sentences, const SplitOptions& options) {
  auto strata = by_rarest_tag(sentences);
  return hold_out_strata<TaggedSentence>(std::move(sentences), std::move(strata), options);
}

Split<PackedSentences> hold_out(const PackedSentences& sentences, const SplitOptions& options) {
  return hold_out_strata<PackedSentences>(sentences.unpacked(), by_rarest_tag(sentences.unpacked()), options);
}

Split<Sequence> hold_out(std::vector<Sequence> sequences, const SplitOptions& options) {
  std::map<Id, std::vector<Index>> by_label;
  for (Index i = 0; i < std::ssize(sequences); ++i) by_label[sequences[i].label].push_back(i);
  std::vector<std::vector<Index>> strata;
  strata.reserve(by_label.size());
  for (auto& [label, stratum] : by_label) strata.push_back(std::move(stratum));
  return hold_out_strata<Sequence>(std::move(sequences), std::move(strata), options);
}

Split<ParsedSentence> hold_out(std::vector<ParsedSentence> sentences, const SplitOptions& options) {
  const std::size_t run = std::clamp<std::size_t>(sentences.size() / 50, 1, 10);
  std::vector<Index> runs((sentences.size() + run - 1) / run);
  std::iota(runs.begin(), runs.end(), 0);
  const std::vector<Index> held = hold_out_strata<Index>(runs, {runs}, options).held_out;
  Split<ParsedSentence> split;
  for (std::size_t i = 0; i < sentences.size(); ++i)
    (std::ranges::binary_search(held, static_cast<Index>(i / run)) ? split.held_out : split.train)
        .push_back(std::move(sentences[i]));
  return split;
}

Split<TextPair> hold_out(std::vector<TextPair> pairs, const SplitOptions& options) {
  constexpr double most = 1'000;
  SplitOptions capped = options;
  if (options.share < 1) capped.share = std::min(options.share, most / static_cast<double>(pairs.size() + 1));
  std::vector<Index> all(pairs.size());
  std::iota(all.begin(), all.end(), 0);
  return hold_out_strata<TextPair>(std::move(pairs), {std::move(all)}, capped);
}

Index count_overlap(std::span<const ParsedSentence> train, std::span<const ParsedSentence> test) {
  return overlap_of(train, test);
}

Index count_overlap(std::span<const TextPair> train, std::span<const TextPair> test) {
  return overlap_of(train, test);
}

Index count_overlap(std::span<const LabelledText> train, std::span<const LabelledText> test) {
  return overlap_of(train, test);
}

Index count_overlap(std::span<const TextExample> train, std::span<const TextExample> test) {
  return overlap_of(train, test);
}

Index count_overlap(std::span<const TaggedSentence> train, std::span<const TaggedSentence> test) {
  return overlap_of(train, test);
}

Index count_overlap(const PackedSentences& train, const PackedSentences& test) {
  return overlap_of(train.unpacked(), test.unpacked());
}

}  // namespace heed::datasets
