// The corpus's chunks vote on each convention. Where none of them shows it, the general rule is kept.

#include <heed/datasets/detail/tokenizers/chunks.hpp>
#include <heed/datasets/detail/tokenizers/normalisation.hpp>
#include <heed/datasets/detail/tokenizers/token_scanner.hpp>

namespace heed::datasets::detail {
namespace {

using Chunks = std::vector<Chunk>;
using Votes = std::map<std::string, Index>;  // votes for, minus votes against

// Conventions show early, so a large corpus is sampled evenly down to about this many bytes.
constexpr std::size_t learning_bytes = 2 << 20;

void apply_votes(const Votes& votes, TokenRules::Set& set) {
  for (const auto& [name, balance] : votes) {
    if (balance > 0) set.insert(name);
    if (balance < 0) set.erase(name);
  }
}

bool is_plain_word(const Chunk& chunk) {
  return chunk.tokens.size() == 1 && character_at(chunk.text, 0).is_alphanumeric() &&
         unit_end(chunk.text, 0) == chunk.text.size();
}

// Whether a rule may hold `text`: it must be short, readable and of a script with spaces.
bool fits_in_rule(std::string_view text) {
  if (text.size() > longest_exception) return false;
  for (std::size_t at = 0; at < text.size(); at += character_at(text, at).size) {
    const Character c = character_at(text, at);
    if (c.code < ' ' || c.code == 0xFFFD || c.kind == CharacterKind::unspaced) return false;
  }
  return true;
}

void learn_case_and_script(const Chunks& chunks, TokenRules& rules) {
  Index upper = 0;
  Index lower = 0;
  Index unspaced = 0;
  Index spaced = 0;
  for (const Chunk& chunk : chunks) {
    for (const auto token : chunk.tokens) {
      const Character first = character_at(token, 0);
      if (is_upper_case(first.code)) upper += chunk.count;
      if (is_lower_case(first.code)) lower += chunk.count;
      if (first.kind == CharacterKind::unspaced) unspaced += chunk.count;
      if (first.kind == CharacterKind::letter) spaced += chunk.count;
    }
  }
  rules.lower_case = lower > 1000 * upper;
  rules.needs_segmenter = unspaced > spaced;
}

void learn_replacements(const Chunks& chunks, TokenRules& rules) {
  // A character, then its other spellings, best first.
  static constexpr std::array spellings{"( -lrb- -LRB-", ") -rrb- -RRB-", "[ -lsb- -LSB-", "] -rsb- -RSB-",
                                        "{ -lcb- -LCB-", "} -rcb- -RCB-", "\" ''",         "— --",
                                        "– -- -",        "/ \\/",         "* \\*"};
  Vocabulary tokens;  // those that are not plain words
  for (const Chunk& chunk : chunks) {
    if (is_plain_word(chunk)) continue;
    for (const auto token : chunk.tokens) {
      if (unit_end(token, 0) < token.size() || !character_at(token, 0).is_alphanumeric()) {
        tokens.add(token, chunk.count);
      }
    }
  }
  const auto uses = [&](std::string_view part, std::string_view unless_in) {
    Index total = 0;
    for (Id id = 0; id < tokens.size(); ++id) {
      const std::string_view token = tokens[id];
      if (token.find(part) != std::string_view::npos && token.find(unless_in) == std::string_view::npos) {
        total += tokens.count(id);
      }
    }
    return total;
  };
  rules.replacements.clear();
  for (const std::string_view row : spellings) {
    const auto parts = split_at_spaces(row);
    for (const auto spelling : std::span(parts).subspan(1)) {
      if (uses(spelling, " ") > 4 * uses(parts[0], spelling)) rules.replacements.emplace(parts[0], spelling);
    }
  }
  if (rules.replacements.contains("\"") && tokens.contains("``")) {
    rules.replacements.emplace("^\"", "``");
    if (tokens.contains("`")) rules.replacements.emplace("^'", "`");
  }
}

// Calls `visit(joint, cut)` for each joint of a chunk; `cut(n)` tells whether a token ends n bytes after the
// joint's left side.
template <class Visit>
void for_each_joint(const Chunk& chunk, Visit visit) {
  std::vector<std::size_t> ends;
  std::size_t offset = 0;
  for (const auto token : chunk.tokens) {
    if (!chunk.text.substr(offset).starts_with(token)) return;
    offset += token.size();
    ends.push_back(offset);
  }
  for (std::size_t begin = 0, end = 0; begin < chunk.text.size(); begin = end) {
    end = unit_end(chunk.text, begin);
    if (!character_at(chunk.text, begin).is_alphanumeric()) continue;
    if (const auto joint = Joint::after(chunk.text, begin, end)) {
      visit(*joint, [&](Index n) { return std::ranges::binary_search(ends, end + n); });
    }
  }
}

void learn_joints(const Chunks& chunks, Index least_texts, TokenRules& rules) {
  Votes texts;  // for each rule that contains a word, how many texts have it
  Votes clitics;
  Votes general;
  std::map<std::string, Votes> particular;  // by general name
  for (const Chunk& chunk : chunks) {
    // The joints inside a long token, such as a web address, say nothing about words.
    if (is_plain_word(chunk) || !fits_in_rule(chunk.text)) continue;
    for_each_joint(chunk, [&](const Joint& joint, const auto& cut) {
      const bool before = cut(0);
      const bool after = cut(std::ssize(joint.symbol));
      for (const std::string& name : {joint.left_name(), joint.right_name()}) texts[name] += chunk.texts;
      if (joint.is_apostrophe()) {
        for (const std::string& name : {joint.suffix(), joint.long_suffix(), joint.prefix()})
          texts[name] += chunk.texts;
        const bool early = cut(-1) && !before && !after;
        const auto vote = [&](bool yes) { return yes ? chunk.count : -chunk.count; };
        clitics[joint.suffix()] += vote(before && !after);
        clitics[joint.long_suffix()] += vote(early);
        clitics[joint.prefix()] += vote(after && !before);
        if (early || before != after) return;
      }
      const Index vote = before || after ? -1 : 1;
      const std::string name = joint.general_name();
      general[name] += vote * chunk.count;
      // One frequent word makes an exception; it takes several to make a rule.
      particular[name][joint.left_name()] += vote;
      particular[name][joint.right_name()] += vote;
    });
  }
  std::erase_if(clitics,
                [&](const auto& vote) { return vote.second > 0 && texts[vote.first] < least_texts; });
  apply_votes(clitics, rules.clitics);
  apply_votes(general, rules.joins);
  for (const auto& [name, votes] : particular) {
    if (rules.joins.contains(name)) continue;
    for (const auto& [particular_name, balance] : votes) {
      if (balance >= 2 && particular_name != name && texts[particular_name] >= least_texts)
        rules.joins.insert(particular_name);
    }
  }
}

std::string lower_case_tokens(std::span<const std::string_view> tokens) {
  std::string line;
  for (const auto token : tokens) append_lower_case(line.append(line.empty() ? "" : " "), token);
  return line;
}

// For each stretch of text that the rules split wrongly, the right tokens and how often they were seen.
std::map<std::string, Votes> find_mistakes(const Chunks& chunks, const TokenRules& rules) {
  std::map<std::string, Votes> mistakes;
  std::vector<std::string_view> pieces;
  for (const Chunk& chunk : chunks) {
    if (is_plain_word(chunk)) continue;
    pieces.clear();
    for (TokenScanner scanner(rules, chunk.text); const auto piece = scanner.next();) {
      pieces.push_back(piece->text);
    }
    std::span<const std::string_view> found = pieces;
    std::span<const std::string_view> right = chunk.tokens;
    while (!found.empty() && !right.empty() && found.front() == right.front()) {
      found = found.subspan(1);
      right = right.subspan(1);
    }
    while (!found.empty() && !right.empty() && found.back() == right.back()) {
      found = found.first(found.size() - 1);
      right = right.first(right.size() - 1);
    }
    if (found.empty() || right.empty()) continue;
    const std::string_view text(found.front().data(), found.back().data() + found.back().size());
    if (fits_in_rule(text) && (right.size() > 1 || right[0] == text)) {
      mistakes[to_lower_case(text)][lower_case_tokens(right)] += chunk.count;
    }
  }
  return mistakes;
}

// Tries an exception for every mistake, and keeps those that fix over twice as many chunks as they break.
void learn_exceptions(const Chunks& chunks, Index least_texts, TokenRules& rules) {
  TokenRules trial = rules;
  const Id general_exceptions = rules.exceptions.size();
  rules.exceptions = Vocabulary();
  rules.exception_tokens.clear();
  for (const auto& [text, answers] : find_mistakes(chunks, rules)) {
    trial.add_exception(text, std::ranges::max_element(answers, {}, &Votes::value_type::second)->first);
  }
  std::vector<Index> balances(trial.exceptions.size());
  std::vector<Index> texts(balances.size());
  std::fill_n(balances.begin(), general_exceptions, 1);
  std::fill_n(texts.begin(), general_exceptions, least_texts);
  for (const Chunk& chunk : chunks) {
    if (chunk.text.size() > 4 * longest_exception) continue;
    for (TokenScanner scanner(trial, chunk.text); const auto piece = scanner.next();) {
      if (piece->exception == no_label) continue;
      const std::string right = " " + lower_case_tokens(chunk.tokens) + " ";
      const bool mended =
          right.find(" " + trial.exception_tokens[piece->exception] + " ") != std::string::npos;
      balances[piece->exception] += mended ? chunk.count : -2 * chunk.count;
      texts[piece->exception] += chunk.texts;
    }
  }
  for (Id id = 0; id < trial.exceptions.size(); ++id) {
    if (balances[id] > 0 && texts[id] >= least_texts)
      rules.add_exception(trial.exceptions[id], trial.exception_tokens[id]);
  }
}

/// If a corpus has too few emoji to learn from, they are read as an emoticon or a symbol that it has.
void learn_emoji(const Chunks& chunks, TokenRules& rules) {
  Vocabulary symbols;
  Index emoji = 0;
  for (const Chunk& chunk : chunks) {
    for (const auto token : chunk.tokens) {
      if (character_at(token, 0).is_emoji()) emoji += chunk.count;
      if (character_at(token, 0).kind == CharacterKind::symbol) symbols.add(token, chunk.count);
    }
  }
  for (const std::string_view symbol : split_at_spaces(":) :-) * + = ! .")) {
    if (emoji < 30 && symbols.contains(symbol) && symbols.count(symbols.id(symbol)) >= 5)
      rules.replacements.emplace("emoji", symbol);
  }
}

/// "isnt" is read as "isn't", unless the corpus has it as a word of its own, as it has "well" beside "we'll".
void learn_dropped_apostrophes(const Chunks& chunks, Index least_texts, TokenRules& rules) {
  Votes counts;
  for (const Chunk& chunk : chunks)
    counts[to_lower_case(chunk.text.substr(0, unit_end(chunk.text, 0)))] += chunk.count;
  for (const Chunk& chunk : chunks) {
    const auto joint =
        chunk.texts < least_texts ? std::nullopt : Joint::after(chunk.text, 0, unit_end(chunk.text, 0));
    if (!joint || !joint->is_apostrophe() || joint->suffix() == "'s" || !fits_in_rule(chunk.text)) continue;
    const std::string bare = to_lower_case(joint->left) + to_lower_case(joint->right);
    if (bare.size() + 1 != chunk.text.size() || 4 * counts[bare] >= chunk.count) continue;
    std::vector<std::string_view> tokens;
    for (TokenScanner scanner(rules, chunk.text); const auto piece = scanner.next();)
      tokens.push_back(piece->text);
    rules.add_exception(bare, lower_case_tokens(tokens));
  }
}

TokenRules learn_from_chunks(const Chunks& chunks, Index least_texts) {
  TokenRules rules = general_token_rules();
  // Too rare to be learned, and kept unless the corpus splits them.
  for (const auto word : split_at_spaces("approx. cf. dept. pp. vol.")) rules.add_exception(word, word);
  learn_case_and_script(chunks, rules);
  learn_replacements(chunks, rules);
  learn_joints(chunks, least_texts, rules);
  learn_exceptions(chunks, least_texts, rules);
  return rules;
}

// In tokenised text most stops and commas stand free; in raw text few do.
bool looks_tokenised(const Chunks& chunks) {
  const auto is_stop = [](char c) { return c == '.' || c == ',' || c == '!' || c == '?'; };
  Index free = 0;
  Index attached = 0;
  for (const Chunk& chunk : chunks) {
    for (const auto token : chunk.tokens) {
      if (is_stop(token.back())) (is_stop(token.front()) ? free : attached) += chunk.count;
    }
  }
  return free > 2 * attached;
}

}  // namespace

TokenRules learn_token_rules(std::span<const TaggedSentence> sentences, Index least_texts) {
  constexpr std::size_t bytes_per_token = 6;
  std::size_t bytes = 0;
  for (const auto& sentence : sentences) bytes += bytes_per_token * sentence.tokens.size();
  ChunkCounter counter;
  for (std::size_t i = 0; i < sentences.size(); i += 1 + (bytes / learning_bytes)) {
    std::vector<std::string> words(sentences[i].tokens.size());
    std::ranges::transform(sentences[i].tokens, words.begin(), normal_form);
    const std::vector<std::string_view> tokens(words.begin(), words.end());
    if (sentences[i].text.empty()) {
      counter.add(tokens, ChunkCounter::Hyphens::touch);
    } else {
      counter.add(normal_form(sentences[i].text), tokens);
    }
  }
  const Chunks chunks = counter.chunks();
  TokenRules rules = learn_from_chunks(chunks, least_texts);
  learn_emoji(chunks, rules);
  rules.normalises = true;
  return rules;
}

TokenRules learn_token_rules(std::span<const TextExample> texts, Index least_texts) {
  std::size_t bytes = 0;
  for (const auto& example : texts) bytes += example.text.size();
  ChunkCounter counter;
  for (std::size_t i = 0; i < texts.size(); i += 1 + (bytes / learning_bytes)) {
    const auto normal = normalised(texts[i].text, Markup::stripped);
    counter.add(split_at_spaces(normal ? normal->text : texts[i].text), ChunkCounter::Hyphens::stand_free);
  }
  const Chunks chunks = counter.chunks();
  TokenRules rules = general_token_rules();
  if (looks_tokenised(chunks)) {
    rules = learn_from_chunks(chunks, least_texts);
  } else {
    learn_case_and_script(chunks, rules);
  }
  learn_dropped_apostrophes(chunks, least_texts, rules);
  rules.normalises = rules.strips_markup = true;
  rules.needs_segmenter = false;  // a classifier reads characters
  return rules;
}

}  // namespace heed::datasets::detail
