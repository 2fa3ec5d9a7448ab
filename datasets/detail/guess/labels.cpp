#include <algorithm>
#include <cmath>
#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/guess/labels.hpp>
#include <heed/datasets/detail/metrics/span_tag.hpp>
#include <heed/datasets/spans.hpp>
#include <set>
#include <tuple>
#include <unordered_map>

namespace heed::datasets::files {
namespace {

using LabelCounts = std::map<std::string, std::size_t>;

std::span<std::string> labels_in(TaggedSentence& sentence) {
  return sentence.tags;
}

std::span<std::string> labels_in(TextExample& example) {
  return example.labels;
}

/// "1,0" is 1, but "0,10" may be two labels. Beyond 1e15, a double no longer tells whole numbers apart.
std::optional<double> exact_number(std::string_view text) {
  const std::size_t comma = text.find(',');
  if (comma != std::string_view::npos && text.find_first_not_of('0', comma + 1) != std::string_view::npos)
    return std::nullopt;
  const auto value = number(text);
  return value && std::abs(*value) < 1e15 ? value : std::nullopt;
}

/// The spelling that a label has on its own: tidy, and 1 rather than 1.0. "01" and "+1" are left as written.
std::string plain_spelling(std::string_view label) {
  if (label.starts_with(fasttext_prefix) && label != fasttext_prefix)
    label.remove_prefix(fasttext_prefix.size());
  const std::string folded = fold(label);
  const auto value = exact_number(folded);
  if (!value) return folded.empty() ? std::string(label) : tidy(label);
  const bool padded_whole = *value == std::floor(*value) && folded.find_first_of(".,e") != std::string::npos;
  return padded_whole ? std::to_string(static_cast<long long>(*value)) : folded;
}

/// Like 1.10, which may be the class after 1.9.
bool is_padded_fraction(const std::string& label) {
  return label.ends_with('0') && label.find('.') != std::string::npos && exact_number(label);
}

/// Some tag sets tell tags apart by case (Czech has both Vc and VC). Universal and BIO tags do not.
std::string tag_key(const std::string& tag) {
  std::string key = label_key(tag);
  const bool bio = key == "o" || (key.size() > 2 && (key[1] == '-' || key[1] == '_') &&
                                  is_one_of(key.substr(0, 1), "b i e s"));
  if (bio && key != "o") key[1] = '-';
  const bool universal =
      is_one_of(key, "adj adp adv aux cconj det intj noun num part pron propn punct sconj sym verb");
  return bio || universal ? key : tag;
}

/// Maps each label to its commonest spelling. Ties go to the shortest, and then to lower case.
Respellings commonest_spellings(const LabelCounts& counts, std::string (*spell)(std::string_view),
                                std::string (*key_of)(const std::string&)) {
  LabelCounts spellings;
  for (const auto& [label, count] : counts) spellings[spell(label)] += count;
  std::map<std::string, std::string> best;
  for (const auto& [spelling, count] : spellings) {
    std::string& rival = best.try_emplace(key_of(spelling), spelling).first->second;
    if (std::tuple(count, rival.size()) >= std::tuple(spellings[rival], spelling.size())) rival = spelling;
  }
  Respellings changes;
  for (const auto& [label, count] : counts) {
    if (const std::string& chosen = best[key_of(spell(label))]; chosen != label) changes[label] = chosen;
  }
  return changes;
}

template <class Example>
void count_labels(Dataset<Example>& data) {
  std::unordered_map<std::string, std::size_t> counts;
  for (Example& example : data.examples) {
    for (const std::string& label : labels_in(example)) ++counts[label];
  }
  if constexpr (std::is_same_v<Example, TaggedSentence>) counts.erase("_");
  data.summary.labels = {counts.begin(), counts.end()};
  data.summary.examples = data.examples.size();
}

/// Notes the changes, and counts by the new spellings.
void recount(ReadSummary& summary, const Respellings& changes) {
  if (changes.empty()) return;
  std::vector<std::string> descriptions;
  for (const auto& [from, to] : changes) {
    descriptions.push_back(fmt::format("{} as {} ({})", shown(from), shown(to), summary.labels[from]));
    if (descriptions.size() == 10) break;
  }
  if (descriptions.size() < changes.size())
    descriptions.push_back(fmt::format("and {} more", changes.size() - descriptions.size()));
  summary.notes.push_back("read the label " + join(descriptions, ", "));
  for (const auto& [label, count] : std::exchange(summary.labels, {})) {
    summary.labels[changes.contains(label) ? changes.at(label) : label] += count;
  }
}

/// The summary's counts must be up to date.
void respell_all(auto& data, const Respellings& changes) {
  recount(data.summary, changes);
  for (auto& example : data.examples) respell(labels_in(example), changes);
}

Respellings known_spellings(const LabelCounts& counts, const std::vector<std::string>& known) {
  std::map<std::string, std::set<std::string>> by_key;
  for (const std::string& label : known) by_key[label_key(label)].insert(label);
  Respellings changes;
  for (const auto& [label, count] : counts) {
    const std::set<std::string>& matches = by_key[label_key(label)];
    if (matches.size() == 1 && !matches.contains(label)) changes[label] = *matches.begin();
  }
  return changes;
}

void match_spellings(auto& data, const std::vector<std::string>& known) {
  count_labels(data);
  respell_all(data, known_spellings(data.summary.labels, known));
}

/// Among numbers, "nan" and "n/a" mean that the label is missing, as does a lone -100. Among words they could
/// be classes, except those that only programs write: "NaN" and "#N/A".
void drop_missing_labels(Dataset<TextExample>& data) {
  LabelCounts missing;
  std::vector<std::string> words;
  std::size_t numbers = 0;
  // Among -100, 0 and 100 it is a score.
  const auto negatives = std::ranges::count_if(data.summary.labels, [](const auto& entry) {
    return entry.first.starts_with('-') || entry.first == "100";
  });
  for (const auto& [label, count] : data.summary.labels) {
    if (means_missing(label) || (label == "-100" && negatives == 1)) {
      missing[label] = count;
    } else if (number(label)) {
      numbers += count;
    } else {
      words.push_back(label);
    }
  }
  if (!words.empty() && 10 * numbers >= 9 * data.examples.size()) {
    data.summary.notes.push_back(
        fmt::format("the label {} is not a number, unlike most", shown(words.front())));
  }
  if (numbers == 0 || !words.empty())
    std::erase_if(missing,
                  [](const auto& entry) { return entry.first != "NaN" && !entry.first.starts_with('#'); });
  if (missing.empty()) return;
  for (const auto& [label, count] : missing)
    count_skipped(data.summary, "the label is " + shown(label), 0, count);
  std::erase_if(data.examples, [&](const auto& example) { return missing.contains(example.labels[0]); });
  count_labels(data);
}

constexpr const char* only_one_label =
    "a classifier gives each text one label; --multi-label learns several; or keep one, or make each "
    "combination a class with --exact-labels";

void refuse_joined_labels(const ReadSummary& summary) {
  const std::string label = joined_label(summary.labels).label;
  if (label.empty()) return;
  const bool are_numbers =
      std::ranges::all_of(summary.labels, [](const auto& any) { return number(any.first).has_value(); });
  throw Error("{}: {} looks like several labels{}, but {}", summary.path, shown(label),
              are_numbers ? " or a real number" : "", only_one_label);
}

/// Gives each label one spelling. Throws where two may as well be different labels.
void merge_spellings(Dataset<TextExample>& data) {
  const ReadSummary& summary = data.summary;
  respell_all(data, commonest_spellings(summary.labels, plain_spelling, label_key));
  for (const auto& [label, count] : summary.labels) {
    const std::string bare = label.substr(0, label.find_last_not_of('0') + 1);
    if (is_padded_fraction(label) && summary.labels.contains(bare))
      throw Error(
          "{}: {} and {} may be one label or two; spell them alike, or keep them apart with --exact-labels",
          summary.path, shown(bare), shown(label));
  }
}

/// Refuses labels that look like measurements: many different fractions. Ratings in half stars pass.
void refuse_real_numbers(const ReadSummary& summary) {
  std::size_t numbers = 0;
  std::vector<std::string_view> fractions;
  for (const auto& [label, count] : summary.labels) {
    const std::string_view digits = without_percent_sign(label);
    const auto value = decimal_number(digits, decimal_mark_of(digits) == ',' ? ',' : '.');
    numbers += value ? count : 0;
    if (value && *value != std::floor(*value)) fractions.emplace_back(label);
  }
  const std::size_t kinds = summary.labels.size();
  if (10 * numbers < 9 * summary.examples || fractions.size() < 3 ||
      (kinds <= 12 && 2 * kinds <= summary.examples))
    return;
  throw Error(
      "{}: the labels are real numbers ({} different ones, such as {}), but a classifier learns classes; "
      "train a regressor, round them to a few, name another column with --label-column, or make each a class "
      "with --exact-labels",
      summary.path, kinds, shown(fractions.front()));
}

void refuse_span_tags(const ReadSummary& summary) {
  const auto is_other = [](const auto& tag) { return tag.first != "O" && SpanTag(tag.first).type.empty(); };
  const LabelCounts& labels = summary.labels;
  if (labels.size() < 2 || !labels.contains("O") || std::ranges::any_of(labels, is_other)) return;
  throw Error("{}: the labels are span tags, which are for a tagger; --exact-labels makes them classes",
              summary.path);
}

void note_stray_tags(ReadSummary& summary) {
  std::vector<std::string> tags;
  std::vector<std::string> strays;
  std::size_t tokens = 0;
  bool has_spans = false;
  for (const auto& [tag, count] : summary.labels) {
    tags.push_back(tag);
    has_spans = has_spans || !SpanTag(tag).type.empty();
    if (!SpanTag(tag).is_stray) continue;
    if (strays.size() < 10) strays.push_back(fmt::format("{} ({})", shown(tag), count));
    tokens += count;
  }
  if (strays.empty() || (!detail::is_bio(tags) && (!has_spans || 2 * tokens > summary.tokens))) return;
  summary.notes.push_back(
      fmt::format("not a span tag: {}; {}", join(strays, ", "),
                  detail::is_bio(tags) ? "span scores count such a tag as O" : "so spans are not scored"));
}

/// Gives each label one spelling, and fills in the summary's counts. Throws if they are not classes.
void resolve_labels(Dataset<TextExample>& data, const ReadOptions& options) {
  count_labels(data);
  if (!options.exact_labels) {
    merge_spellings(data);
    drop_missing_labels(data);
    refuse_joined_labels(data.summary);
    refuse_real_numbers(data.summary);
    refuse_span_tags(data.summary);
  }
  if (data.examples.size() >= 20 && 2 * data.summary.labels.size() > data.examples.size()) {
    data.summary.notes.emplace_back("most labels occur only once; --label-column chooses another column");
  }
}

/// The same where a text has any number of labels.
void resolve_label_sets(Dataset<TextExample>& data, const ReadOptions& options) {
  count_labels(data);
  if (!options.exact_labels) merge_spellings(data);
  std::array<std::size_t, 3> with{};  // no label, one, several
  for (TextExample& example : data.examples) {
    std::set<std::string> seen;
    std::erase_if(example.labels, [&](const std::string& label) { return !seen.insert(label).second; });
    ++with[std::min<std::size_t>(example.labels.size(), 2)];
  }
  count_labels(data);
  data.summary.notes.push_back(
      fmt::format("texts with no label: {}, with one: {}, with several: {}", with[0], with[1], with[2]));
}

}  // namespace

// A label is made of several if each of its parts also occurs in another label. Ordinary names have spaces
// and slashes, so between those each part must be a whole label.
JoinedLabel joined_label(const std::map<std::string, std::size_t>& counts) {
  for (const char separator : std::string_view(",;|# /+&")) {
    const bool is_ordinary = std::string_view(" /+&").find(separator) != std::string_view::npos;
    const auto has_it = [&](const auto& entry) { return entry.first.find(separator) != std::string::npos; };
    if (std::ranges::none_of(counts, has_it)) continue;
    const auto parts_of = [&](const std::string& label) {
      const Views parts = exact_number(label) ? Views{label} : split_at(label, separator);
      return std::set(parts.begin(), parts.end());
    };
    std::set<std::set<std::string_view>> combinations;  // "a,b" and "a, b" are one
    for (const auto& [label, count] : counts) combinations.insert(parts_of(label));
    std::unordered_map<std::string_view, std::size_t> uses;
    for (const auto& parts : combinations) {
      for (const std::string_view part : parts) uses[part] += is_ordinary ? (parts.size() == 1 ? 2 : 0) : 1;
    }
    for (const auto& [label, count] : counts) {
      const auto parts = parts_of(label);
      if (parts.size() > 1 &&
          std::ranges::all_of(parts, [&](auto part) { return !part.empty() && uses[part] > 1; }))
        return {label, {separator}};
    }
  }
  return {};
}

std::string one_label(const OpenFile& file, std::vector<std::string> labels, std::size_t line) {
  // In a multi-hot vector the order matters, so it is not sorted.
  const auto is_indicator = [](const std::string& label) {
    return is_one_of(fold(label), "0 1 0.0 1.0 true false");
  };
  if (file.options.exact_labels && std::ranges::all_of(labels, is_indicator)) return join(labels, ",");
  std::ranges::sort(labels);
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  if (labels.size() > 1 && !file.options.exact_labels) {
    file.decline(line, "more than one label",
                 fmt::format("the line has the labels {} and {}, but {}", shown(labels[0]), shown(labels[1]),
                             only_one_label));
  }
  return join(labels, ",");
}

void name_tag(const OpenFile& file, std::string& tag, std::size_t line) {
  const std::vector<std::string>& names = file.options.tag_names;
  if (tag.starts_with('-') && number(tag) == -100) tag = "_";
  const auto index = names.empty() ? std::nullopt : whole_number(plain_spelling(tag));
  if (!index) return;
  if (*index >= names.size())
    file.fail(line, fmt::format("the tag {} has no name: --tag-names gives those of 0 to {}", *index,
                                names.size() - 1));
  tag = names[*index];
}

std::string label_key(const std::string& label) {
  std::string key = fold(plain_spelling(label));
  if (const auto value = exact_number(key); value && !is_padded_fraction(key))
    return fmt::format("{}", *value + 0.0);
  // Turkish pairs İ with i and I with ı.
  for (const std::string_view other : {"ı", "i\u0307"}) {
    for (std::size_t at = 0; (at = key.find(other, at)) != std::string::npos;)
      key.replace(at, other.size(), "i");
  }
  if (key.size() > 3 && key.find('.') == key.size() - 1) key.pop_back();
  return key.empty() ? label : key;
}

bool means_missing(std::string_view cell) {
  return cell.empty() ||
         is_one_of(fold(cell),
                   "nan na n/a null none - ? inf infinity #n/a #div/0! #value! #ref! #name? #num!");
}

void respell(std::span<std::string> labels, const Respellings& changes) {
  for (std::string& label : labels) {
    if (const auto change = changes.find(label); change != changes.end()) label = change->second;
  }
}

Respellings resolve_tags(ReadSummary& summary, const ReadOptions& options,
                         const std::vector<std::string>& known) {
  Respellings changes;
  if (!options.exact_labels) {
    changes =
        commonest_spellings(summary.labels, [](std::string_view tag) { return std::string(tag); }, tag_key);
    recount(summary, changes);
    const Respellings further = known_spellings(summary.labels, known);
    recount(summary, further);
    for (auto& [from, to] : changes) respell({&to, 1}, further);
    changes.insert(further.begin(), further.end());
  }
  note_stray_tags(summary);
  if (summary.tokens > 1000 * summary.examples)
    summary.notes.emplace_back(
        "the sentences are very long; a blank line or a column of sentence numbers ends one");
  const auto is_number = [](const auto& entry) { return whole_number(entry.first).has_value(); };
  if (!summary.labels.empty() && std::ranges::all_of(summary.labels, is_number))
    summary.notes.emplace_back("the tags are numbers; --tag-names names them, which span scores need");
  std::size_t untagged = summary.tokens;
  for (const auto& [tag, count] : summary.labels) untagged -= count;
  if (untagged > 0) {
    summary.notes.push_back(
        fmt::format("the tag is _ (unlabelled) for {}{}", counted(untagged, "token"),
                    summary.labels.empty() ? "; --tag-column chooses another column" : ""));
  }
  return changes;
}

void resolve_answers(Dataset<TextExample>& data, Target target, const ReadOptions& options) {
  if (target == Target::label) resolve_labels(data, options);
  if (target == Target::labels) resolve_label_sets(data, options);
  if (target == Target::value) resolve_values(data, options);
}

}  // namespace heed::datasets::files

namespace heed::datasets {

void match_labels(Dataset<TaggedSentence>& data, const std::vector<std::string>& known) {
  files::match_spellings(data, known);
}

void match_labels(Dataset<TextExample>& data, const std::vector<std::string>& known) {
  files::match_spellings(data, known);
}

}  // namespace heed::datasets
