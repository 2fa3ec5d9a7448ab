#include <cmath>
#include <heed/core/random.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/split.hpp>
#include <numeric>
#include <unordered_set>

namespace heed::datasets {
namespace {

using Hashes = std::vector<std::uint64_t>;
using Strata = std::vector<std::vector<Index>>;  // the example numbers of each label

/// Holds out up to `count` examples in the order of their hashes, copies together. Returns how many.
Index hold_by_hash(std::vector<Index>& stratum, Index count, const Hashes& hashes, std::uint64_t seed,
                   std::vector<bool>& held) {
  std::ranges::sort(stratum, {}, [&](Index i) { return std::pair(Random(seed).fork(hashes[i]).next(), i); });
  Index taken = 0;
  for (auto first = stratum.begin(); first != stratum.end() && taken < count;) {
    const auto end = std::find_if(first, stratum.end(), [&](Index i) { return hashes[i] != hashes[*first]; });
    if (taken + (end - first) <= count) {
      for (const Index i : std::span(first, end)) held[i] = true;
      taken += end - first;
    }
    first = end;
  }
  return taken;
}

/// Whether each example is held out. Without `hashes`, the choice is by shuffling.
std::vector<bool> choose_held(Strata strata, const Hashes& hashes, const SplitOptions& options) {
  if (std::isnan(options.share) || options.share < 0 || options.share >= 1) {
    throw Error("hold_out: the share must be at least 0 and below 1, not {}", options.share);
  }
  Random random = Random(options.seed).fork(fnv1a("hold out"));
  // Rounding is carried from one label to the next, so that many rare labels still give their share. The
  // largest label comes last and makes up the remainder.
  const Random ties = random.fork(0);
  std::erase_if(strata, [](const auto& stratum) { return stratum.empty(); });
  std::ranges::sort(strata, {}, [&](const auto& stratum) {
    return std::pair(stratum.size(), ties.fork(stratum[0]).next());
  });
  Index all = 0;
  for (const auto& stratum : strata) all += std::ssize(stratum);
  std::vector<bool> held(all);
  Index seen = 0;
  Index taken = 0;
  for (auto& stratum : strata) {
    const Index size = std::ssize(stratum);
    seen += size;
    Index owed = std::llround(options.share * static_cast<double>(seen)) - taken;
    if (seen == all && taken == 0 && options.share > 0) owed = std::max<Index>(owed, 1);
    const auto fair = static_cast<Index>(std::ceil(options.share * static_cast<double>(size)));
    const Index count = std::clamp<Index>(owed, 0, std::min(fair, size - 1));
    if (!hashes.empty()) {
      taken += hold_by_hash(stratum, count, hashes, options.seed, held);
      continue;
    }
    random.shuffle(stratum);
    for (Index i = 0; i < count; ++i) held[stratum[i]] = true;
    taken += count;
  }
  return held;
}

/// Moves an example back to the training part if it has a copy there, or if `options.stays` says so.
void keep_copies_together(std::vector<bool>& held, const Hashes& hashes, const SplitOptions& options) {
  std::unordered_set<std::uint64_t> clean;
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    if (held[i] && !(options.stays && options.stays(hashes[i]))) clean.insert(hashes[i]);
  }
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    if (!held[i]) clean.erase(hashes[i]);
  }
  for (std::size_t i = 0; i < hashes.size(); ++i) held[i] = clean.contains(hashes[i]);
}

Hashes hashes_for(const auto& examples, const SplitOptions& options) {
  return options.by_text ? detail::text_hashes(examples) : Hashes();
}

template <class Example>
Split<Example> parts_by(const std::vector<bool>& held, auto& examples) {
  Split<Example> split;
  for (std::size_t i = 0; i < examples.size(); ++i)
    (held[i] ? split.held_out : split.train).push_back(std::move(examples[i]));
  return split;
}

template <class Example>
Split<Example> hold_out_strata(auto& examples, Strata strata, const SplitOptions& options) {
  const Hashes hashes = hashes_for(examples, options);
  std::vector<bool> held = choose_held(std::move(strata), hashes, options);
  keep_copies_together(held, hashes, options);
  return parts_by<Example>(held, examples);
}

Strata one_stratum(std::size_t size) {
  Strata strata(1, std::vector<Index>(size));
  std::iota(strata[0].begin(), strata[0].end(), 0);
  return strata;
}

/// `labels` points to the member that holds an example's tags or labels.
Strata by_rarest_tag(const auto& sentences, auto labels) {
  Vocabulary tags;
  for (const auto& sentence : sentences) {
    for (const auto& tag : sentence.*labels) tags.add(tag);
  }
  tags = tags.by_frequency();  // the rarer, the higher the id
  Strata strata(tags.size() + 1);
  for (Index i = 0; const auto& sentence : sentences) {
    Id rarest = no_label;
    for (const auto& tag : sentence.*labels) rarest = std::max(rarest, tags.id(tag));
    strata[rarest + 1].push_back(i++);
  }
  return strata;
}

std::uint64_t hash_without_spaces(std::string_view text, std::uint64_t hash) {
  std::string bare;
  for (std::size_t at = 0; at < text.size();) {
    const detail::Character next = detail::character_at(text, at);
    if (next.kind != detail::CharacterKind::space)
      detail::append_lower_case(bare, text.substr(at, next.size));
    at += next.size;
  }
  return fnv1a(bare, hash);
}

}  // namespace

Index detail::count_shared(const Hashes& train, const Hashes& test) {
  std::unordered_set<std::uint64_t> unseen(test.begin(), test.end());  // test data is the smaller
  for (const std::uint64_t hash : train) unseen.erase(hash);
  return std::ranges::count_if(test, [&](std::uint64_t hash) { return !unseen.contains(hash); });
}

std::uint64_t detail::text_hash(std::string_view text) {
  return hash_without_spaces(text, fnv1a(""));
}

std::uint64_t detail::text_hash(const TextExample& example) {
  const std::uint64_t first = text_hash(example.text);
  return example.pair.empty() ? first : hash_without_spaces(example.pair, fnv1a("\n", first));
}

std::uint64_t detail::text_hash(const TextPair& example) {
  return text_hash(example.source);
}

std::uint64_t detail::text_hash(const TaggedSentence& example) {
  std::uint64_t hash = fnv1a("");
  for (const std::string& token : example.tokens) hash = hash_without_spaces(token, hash);
  return hash;
}

std::uint64_t detail::text_hash(const ParsedSentence& example) {
  return text_hash(example.text());
}

Split<TextExample> hold_out(std::vector<TextExample> texts, const SplitOptions& options) {
  return hold_out_strata<TextExample>(texts, by_rarest_tag(texts, &TextExample::labels), options);
}

Split<TaggedSentence> hold_out(std::vector<TaggedSentence> sentences, const SplitOptions& options) {
  return hold_out_strata<TaggedSentence>(sentences, by_rarest_tag(sentences, &TaggedSentence::tags), options);
}

Split<PackedSentences> hold_out(const PackedSentences& sentences, const SplitOptions& options) {
  const auto all = sentences.unpacked();
  return hold_out_strata<PackedSentences>(all, by_rarest_tag(all, &TaggedSentence::tags), options);
}

Split<Sequence> hold_out(std::vector<Sequence> sequences, const SplitOptions& options) {
  std::map<Id, std::vector<Index>> by_label;
  for (Index i = 0; i < std::ssize(sequences); ++i) by_label[sequences[i].label].push_back(i);
  Strata strata;
  strata.reserve(by_label.size());
  for (auto& [label, stratum] : by_label) strata.push_back(std::move(stratum));
  return parts_by<Sequence>(choose_held(std::move(strata), {}, options), sequences);
}

Split<ParsedSentence> hold_out(std::vector<ParsedSentence> sentences, const SplitOptions& options) {
  const std::size_t run = std::clamp<std::size_t>(sentences.size() / 50, 1, 10);
  const Hashes hashes = hashes_for(sentences, options);
  Hashes of_runs;
  for (std::size_t i = 0; i < hashes.size(); i += run) of_runs.push_back(hashes[i]);
  const std::vector<bool> held_runs =
      choose_held(one_stratum((sentences.size() + run - 1) / run), of_runs, options);
  std::vector<bool> held(sentences.size());
  for (std::size_t i = 0; i < held.size(); ++i) held[i] = held_runs[i / run];
  keep_copies_together(held, hashes, options);
  return parts_by<ParsedSentence>(held, sentences);
}

Split<TextPair> hold_out(std::vector<TextPair> pairs, const SplitOptions& options) {
  constexpr double most = 1'000;
  SplitOptions capped = options;
  if (options.share < 1) capped.share = std::min(options.share, most / static_cast<double>(pairs.size() + 1));
  return hold_out_strata<TextPair>(pairs, one_stratum(pairs.size()), capped);
}

}  // namespace heed::datasets
