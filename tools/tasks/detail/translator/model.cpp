#include <heed/datasets/detail/tokenizers/normalisation.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/tokenizers/word_tokenizer.hpp>
#include <heed/tasks/detail/translator/model.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::Subwords;

/// Bounds the key-value cache: the hypotheses of one pass of the search may hold this many subwords.
constexpr Index subwords_per_search = 16'384;
constexpr std::string_view space_mark = "▁";

bool begins_word(const std::string& piece) {
  return piece.starts_with(space_mark);
}

/// Whether a sentence ends with `word`, when `next` is the piece that follows.
bool ends_sentence(std::string_view word, const std::string& next, bool normalises) {
  const auto ends_with = [&](std::string_view mark) { return word.ends_with(mark); };
  if (std::ranges::any_of(std::array{"。", "！", "？"}, ends_with)) return true;
  // Normalising turns the stops of unspaced scripts into ASCII ones, which no space follows.
  const bool is_unspaced = character_at(next, 0).kind == CharacterKind::unspaced;
  if (!begins_word(next) && !(normalises && is_unspaced)) return false;
  if (word.starts_with(space_mark)) word.remove_prefix(space_mark.size());
  const bool is_title = word.size() <= 4 && word.ends_with('.') && word[0] >= 'A' && word[0] <= 'Z';  // "Dr."
  return !is_title &&
         std::ranges::any_of(std::array{".", "!", "?", ".\"", "!\"", "?\"", "।", "؟"}, ends_with);
}

/// Adds `sentence` in parts of at most `most` subwords and of like size, cut between words where it can be.
void add_in_parts(std::span<const Id> sentence, Index most, const Subwords& subwords,
                  std::vector<Pieces>& parts) {
  while (std::ssize(sentence) > most) {
    const Index even = std::ssize(sentence) / ((std::ssize(sentence) + most - 1) / most);
    Index cut = even;
    while (cut > 0 && !begins_word(subwords[sentence[cut]])) --cut;
    if (2 * cut < even) cut = even;
    parts.emplace_back(sentence.begin(), sentence.begin() + cut);
    sentence = sentence.subspan(cut);
  }
  parts.emplace_back(sentence.begin(), sentence.end());
}

void check_translate_options(const TranslateOptions& options) {
  if (options.beam < 1 || options.beam > 1'000)
    throw Error("the beam is {}, outside 1 to 1000", options.beam);
  if (options.length_limit < 0) throw Error("the length limit is {}, below 0", options.length_limit);
}

}  // namespace

Pieces encode_side(const Subwords& subwords, std::string_view text, bool normalises) {
  within_limits(text);
  return subwords.encode(normalises ? datasets::detail::normal_form(text) : text);
}

TranslatorModel::TranslatorModel(const Archive& description, const ParametersOptions& options)
    : TaskModel(description, options),
      config(TranslatorConfig::read(description)),
      subwords(Subwords::from_checkpoint(description)),
      normalises(normalises_sources(description)),

      network(parameters.root(), config, subwords.size()) {}

// A model that has only seen single sentences translates one of a paragraph, and drops the others.
std::vector<Pieces> TranslatorModel::parts_of(std::string_view text) const {
  const Pieces all = encode_side(subwords, text, normalises);
  if (all.empty()) return {};
  if (std::ssize(all) <= config.longest_source) return {all};

  const Index most = std::min(2 * config.longest_source, config.shape.max_length - 1);
  std::vector<Pieces> parts;
  std::string word;
  for (std::size_t begin = 0, end = 1; end <= all.size(); ++end) {
    const std::string& piece = subwords[all[end - 1]];
    if (begins_word(piece)) word.clear();
    word += piece;
    if (end < all.size() && !ends_sentence(word, subwords[all[end]], normalises)) continue;
    add_in_parts(std::span(all).subspan(begin, end - begin), most, subwords, parts);
    begin = end;
  }
  return parts;
}

std::vector<nn::Hypothesis> TranslatorModel::search(std::span<const Pieces> sources,
                                                    const TranslateOptions& options,
                                                    const OnProgress& progress) const {
  check_translate_options(options);
  const auto limit_for = [&](const Pieces& source) -> Index {
    const auto scaled = static_cast<Index>(2 * config.length_ratio * static_cast<float>(source.size())) + 10;
    const Index limit = options.length_limit > 0 ? options.length_limit : scaled;
    return std::min<Index>(limit + 1, config.shape.max_length);  // with the end token
  };
  // Sources of like length end at about the same step, which keeps the products large.
  std::vector<std::size_t> order = indices<std::size_t>(sources.size());
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(sources[i].size(), i); });

  const nn::SearchOptions search_options{.start = Subwords::start,
                                         .end = Subwords::end,
                                         .beam = options.beam,
                                         .length_penalty = options.length_penalty};
  std::vector<nn::Hypothesis> results(sources.size());
  for (std::size_t done = 0; done < order.size();) {
    PairBatch batch;
    std::vector<Index> limits;
    for (Index room = subwords_per_search; room > 0 && done + limits.size() < order.size();) {
      const Pieces& source = sources[order[done + limits.size()]];
      batch.add_source(source);
      limits.push_back(limit_for(source));
      room -= (options.beam * limits.back()) + std::ssize(source);
    }
    for (nn::Hypothesis& best : network.search(batch, limits, search_options)) {
      if (!best.ended) best.tokens.pop_back();  // it was written instead of the end token
      results[order[done++]] = std::move(best);
    }
    progress(std::ssize(limits));
  }
  return results;
}

std::vector<Translation> TranslatorModel::translate(std::span<const std::string> texts,
                                                    const TranslateOptions& options,
                                                    const OnProgress& progress) const {
  std::vector<Pieces> parts;
  std::vector<Index> counts;
  for (const std::string& text : texts) {
    std::vector<Pieces> own = parts_of(text);
    counts.push_back(std::ssize(own));
    std::ranges::move(own, std::back_inserter(parts));
  }
  const std::vector<nn::Hypothesis> found = search(parts, options, progress);

  std::vector<Translation> translations;
  auto next = found.begin();
  for (const Index count : counts) {
    Pieces joined;
    bool cut_short = false;
    for (Index part = 0; part < count; ++part, ++next) {
      joined.insert(joined.end(), next->tokens.begin(), next->tokens.end());
      cut_short = cut_short || !next->ended;
    }
    translations.push_back({.text = subwords.decode(joined), .parts = count, .cut_short = cut_short});
  }
  return translations;
}

Explanation TranslatorModel::explain(std::string_view text, const TranslateOptions& options) const {
  const std::vector<Pieces> parts = parts_of(text);
  if (parts.empty()) throw Error("the text has no tokens");
  const Pieces target = search(std::span(parts).first(1), options).front().tokens;
  PairBatch batch;
  batch.add(parts.front(), target);

  Explanation result;
  result.answer = subwords.decode(target);
  for (const Id id : batch.sources) result.tokens.push_back(subwords[id]);
  for (const Id id : batch.outputs) result.queries.push_back(subwords[id]);
  for (const Pieces& part : std::span(parts).subspan(1)) result.details.cut += std::ssize(part);
  for (const nn::AttentionWeights& layer : network.alignment(batch))
    result.attention.push_back(layer.front());
  return result;
}

}  // namespace heed::tasks::detail
