#include <heed/datasets/detail/tokenizers/normalisation.hpp>
#include <heed/tasks/detail/parser/edits.hpp>
#include <heed/tasks/detail/privacy/scrub.hpp>

namespace heed::tasks::detail {
namespace {

std::string in_case(char letter, std::string_view form) {
  if (letter == 'k') return std::string(form);
  return letter == 'c' ? capitalised(to_lower_case(form)) : to_lower_case(form);
}

struct Stem {
  std::size_t in_form = 0;
  std::size_t in_result = 0;
  std::size_t size = 0;
};

/// The longest run of whole characters that both have, among those that start early in each.
Stem common_stem(std::string_view form, std::string_view result) {
  constexpr std::size_t longest_prefix = 24;
  Stem best;
  for (std::size_t i = 0; i < std::min(form.size(), longest_prefix); ++i) {
    for (std::size_t k = 0; k < std::min(result.size(), longest_prefix) && !continues_character(form[i]);
         ++k) {
      std::size_t end = std::ranges::mismatch(form.substr(i), result.substr(k)).in1 - form.begin();
      while (end > i && end < form.size() && continues_character(form[end])) --end;
      if (end - i > best.size) best = {i, k, end - i};
    }
  }
  return best;
}

std::array<std::string_view, 5> parts_of_edit(std::string_view edit) {
  std::array<std::string_view, 5> parts;
  for (std::string_view& part : parts) {
    part = edit.substr(0, edit.find('\t'));
    edit.remove_prefix(std::min(part.size() + 1, edit.size()));
  }
  return parts;
}

}  // namespace

std::string encoder_form(std::string_view form, bool normalises) {
  if (normalises) return datasets::detail::normal_form(form);
  constexpr std::array<std::string_view, 8> full_width{"。", "，", "！", "？", "：", "；", "（", "）"};
  constexpr std::string_view ascii = ".,!?:;()";
  const auto mark = static_cast<std::size_t>(std::ranges::find(full_width, form) - full_width.begin());
  return mark < ascii.size() ? std::string(1, ascii[mark]) : plain_form(form);
}

std::string edit_between(std::string_view form, std::string_view result) {
  std::string best = fmt::format("w\t{}\t{}\t\t", to_lower_case(form), result);
  std::size_t longest = 0;
  for (const char letter : {'l', 'k', 'c'}) {
    const std::string cased = in_case(letter, form);
    const auto [in_form, in_result, size] = common_stem(cased, result);
    if (size <= longest) continue;
    longest = size;
    best = fmt::format("{}\t{}\t{}\t{}\t{}", letter, cased.substr(0, in_form), result.substr(0, in_result),
                       cased.substr(in_form + size), result.substr(in_result + size));
  }
  return best;
}

std::optional<std::string> apply_edit(std::string_view edit, std::string_view form) {
  const auto [letter, old_prefix, new_prefix, old_suffix, new_suffix] = parts_of_edit(edit);
  if (letter.empty()) return std::nullopt;
  const std::string cased = in_case(letter.front(), form);
  const Index stem = std::ssize(cased) - std::ssize(old_prefix) - std::ssize(old_suffix);
  if ((letter == "w" ? stem != 0 : stem <= 0) || !cased.starts_with(old_prefix) ||
      !cased.ends_with(old_suffix))
    return std::nullopt;
  return std::string(new_prefix).append(cased, old_prefix.size(), stem).append(new_suffix);
}

bool spells_out(std::string_view edit, const RareWords& rare) {
  const auto [letter, old_prefix, new_prefix, old_suffix, new_suffix] = parts_of_edit(edit);
  constexpr Index longest_affix = 5;  // a short one may be a rare word by chance
  const auto is_spelled = [&, is_whole = letter == "w"](std::string_view part) {
    return (is_whole || code_points_in(part) > longest_affix) && rare.has(part);
  };
  return std::ranges::any_of(std::array{old_prefix, new_prefix, old_suffix, new_suffix}, is_spelled);
}

EditLexicon::EditLexicon(std::span<const std::string> entries) {
  edits_.reserve(entries.size());
  for (const std::string& entry : entries) {
    const std::size_t tab = entry.find('\t');
    edits_[entry.substr(0, tab)].push_back(entry.substr(tab + 1));
  }
}

std::string EditLexicon::entry(std::string_view key, std::string_view edit) {
  return fmt::format("{}\t{}", key, edit);
}

std::span<const std::string> EditLexicon::of(const std::string& key) const {
  auto found = edits_.find(key);
  if (found == edits_.end()) found = edits_.find(hashed_key(key));
  return found == edits_.end() ? std::span<const std::string>() : found->second;
}

std::string lemma_key(std::string_view form, std::string_view upos) {
  return to_lower_case(plain_form(form)).append(" ").append(upos);
}

std::string choose_lemma(std::string_view form, std::span<const std::string> seen,
                         const datasets::Vocabulary& edits, std::span<const float> logits) {
  const std::string plain = plain_form(form);
  std::optional<std::string> best;
  float highest = 0;
  const auto consider = [&](const std::string& edit, float logit) {
    if (best && !(logit > highest)) return;
    if (auto lemma = apply_edit(edit, plain)) {
      best = std::move(lemma);
      highest = logit;
    }
  };
  for (const std::string& edit : seen) {
    const Id id = edits.id(edit);
    consider(edit, id == no_label ? std::numeric_limits<float>::lowest() : logits[id]);
  }
  for (Id id = best ? edits.size() : 0; id < edits.size(); ++id) consider(edits[id], logits[id]);
  return best && *best != plain ? *best : std::string(form);
}

Expansions::Expansions(std::span<const std::string> entries) : lexicon_(entries) {
  datasets::Vocabulary edits;
  for (const std::string& entry : entries) edits.add(entry.substr(entry.find('\t') + 1));
  const datasets::Vocabulary common = edits.by_frequency(3);
  general_ = common.entries();
  std::ranges::sort(general_, {}, [&](const std::string& edit) {
    const auto parts = parts_of_edit(edit);
    return std::pair(-std::ssize(parts[1]) - std::ssize(parts[3]), common.id(edit));
  });
}

std::string Expansions::entry(std::string_view token, const std::vector<std::string>& words) {
  const std::string lower = to_lower_case(plain_form(token));
  return EditLexicon::entry(lower, edit_between(lower, to_lower_case(plain_form(join(words, " ")))));
}

std::vector<std::string> Expansions::words_of(std::string_view token) const {
  const std::string lower = to_lower_case(plain_form(token));
  const auto seen = lexicon_.of(lower);
  std::optional<std::string> expanded;
  for (const std::string& edit : seen.empty() ? general_ : seen) {
    if (!expanded) expanded = apply_edit(edit, lower);
  }
  const auto parts = datasets::detail::split_at_spaces(expanded ? *expanded : std::string_view());
  if (parts.size() < 2) return {std::string(token)};

  std::vector<std::string> words(parts.begin(), parts.end());

  if (code_points_in(lower) == code_points_in(token) && join(words, "") == lower) {
    for (std::size_t end = 0; std::string & word : words) {  // they keep their spelling
      const std::size_t begin = end;
      for (Index left = code_points_in(word); left > 0; --left) end += character_at(token, end).size;
      word = token.substr(begin, end - begin);
    }
  } else if (to_lower_case(token) != token) {
    words.front() = capitalised(words.front());
  }
  return words;
}

}  // namespace heed::tasks::detail
