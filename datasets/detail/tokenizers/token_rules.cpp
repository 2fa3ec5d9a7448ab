#include <array>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/detail/tokenizers/token_rules.hpp>
#include <heed/datasets/tokenizer.hpp>

namespace heed::datasets::detail {
namespace {

constexpr std::string_view token_rules_version = "heed-tokenizer 1";

constexpr std::array<std::pair<std::string_view, bool TokenRules::*>, 6> token_switches{{
    {"pretokenized", &TokenRules::pretokenized},
    {"lower-case", &TokenRules::lower_case},
    {"needs-segmenter", &TokenRules::needs_segmenter},
    {"mask-private-data", &TokenRules::masks_private_data},
    {"normalise 1", &TokenRules::normalises},
    {"strip-markup 1", &TokenRules::strips_markup},
}};

bool parse_token_rule(TokenRules& rules, std::string_view line) {
  for (const auto& [name, member] : token_switches) {
    if (line != name) continue;
    rules.*member = true;
    return true;
  }
  const auto parts = split_at_spaces(line);
  if (parts.size() == 2 && parts[0] == "join") {
    rules.joins.emplace(parts[1]);
  } else if (parts.size() == 2 && parts[0] == "clitic") {
    rules.clitics.emplace(parts[1]);
  } else if (parts.size() == 3 && parts[0] == "replace") {
    rules.replacements.emplace(parts[1], parts[2]);
  } else if (parts.size() >= 3 && parts[0] == "exception") {
    rules.add_exception(parts[1], line.substr(parts[2].data() - line.data()));
  } else {
    return false;
  }
  return true;
}

}  // namespace

void TokenRules::add_exception(std::string_view text, std::string_view tokens) {
  const Id id = exceptions.add(text);
  exception_tokens.resize(exceptions.size());
  exception_tokens[id] = tokens;
}

TokenRules general_token_rules() {
  TokenRules rules;
  for (const auto join : split_at_spaces("A9 9A A'A 9'A A-A A-9 9-A 9-9 A_A A_9 9_A 9_9 A&A 9.9 9,9 9:9 9/9 "
                                         "A.com A.org A.net A.edu A.gov")) {
    rules.joins.emplace(join);
  }
  for (const auto clitic : split_at_spaces("n't 's 're 've 'll 'd 'm")) rules.clitics.emplace(clitic);
  for (const auto title : split_at_spaces("mr. mrs. ms. dr. prof. jr. st. vs. etc.")) {
    rules.add_exception(title, title);
  }
  rules.replacements.emplace("’", "'");
  return rules;
}

std::vector<std::string> TokenizerBase::rules() const {
  const TokenRules& rules = *rules_;
  std::vector<std::string> lines{std::string(token_rules_version)};
  for (const auto& [name, member] : token_switches) {
    if (rules.*member) lines.emplace_back(name);
  }
  for (const auto& join : rules.joins) lines.push_back("join " + join);
  for (const auto& clitic : rules.clitics) lines.push_back("clitic " + clitic);
  for (const auto& [from, to] : rules.replacements) lines.push_back(fmt::format("replace {} {}", from, to));
  for (Id id = 0; id < rules.exceptions.size(); ++id) {
    lines.push_back(fmt::format("exception {} {}", rules.exceptions[id], rules.exception_tokens[id]));
  }
  return lines;
}

TokenRules parse_token_rules(const std::vector<std::string>& lines) {
  if (lines.empty() || lines[0] != token_rules_version) {
    throw Error("tokenizer: the rules are not those of \"{}\"; a newer Heed may have written them",
                token_rules_version);
  }
  TokenRules rules;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    if (!parse_token_rule(rules, lines[i])) throw Error("tokenizer: line {} is not a known rule", i + 1);
  }
  return rules;
}

}  // namespace heed::datasets::detail
