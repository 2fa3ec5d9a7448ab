#include <algorithm>
#include <cmath>
#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/guess/labels.hpp>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace heed::datasets::files {
namespace {

using LabelCounts = std::map<std::string, std::size_t>;

std::span<std::string> labels_in(TaggedSentence& sentence) {
  return sentence.tags;
}

std::span<std::string> labels_in(LabelledText& example) {
  return {&example.label, 1};
}

/// Beyond this, a double no longer tells whole numbers apart.
std::optional<double> exact_number(std::string_view text) {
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

/// Some tag sets tell tags apart by case (Czech has both Vc and VC). Universal and BIO tags do not.
std::string tag_key(const std::string& tag) {
  const std::string key = label_key(tag);
  const bool bio = key == "o" || (key.size() > 2 && key[1] == '-' && is_one_of(key.substr(0, 1), "b i e s"));
  const bool universal =
      is_one_of(key, "adj adp adv aux cconj det intj noun num part pron propn punct sconj sym verb");
  return bio || universal ? key : tag;
}

/// The commonest spelling of each label stands for the rest; of equals, the shortest, then the lower case.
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
  std::vector<std::string> told;
  for (const auto& [from, to] : changes) {
    told.push_back(fmt::format("{} as {} ({})", shown(from), shown(to), summary.labels[from]));
    if (told.size() == 10) break;
  }
  if (told.size() < changes.size()) told.push_back(fmt::format("and {} more", changes.size() - told.size()));
  summary.notes.push_back("read the label " + join(told, ", "));
  for (const auto& [label, count] : std::exchange(summary.labels, {})) {
    summary.labels[changes.contains(label) ? changes.at(label) : label] += count;
  }
}

/// The summary's counts must be up to date.
template <class Example>
void respell_all(Dataset<Example>& data, const Respellings& changes) {
  recount(data.summary, changes);
  for (Example& example : data.examples) respell(labels_in(example), changes);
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

template <class Example>
void match_spellings(Dataset<Example>& data, const std::vector<std::string>& known) {
  count_labels(data);
  respell_all(data, known_spellings(data.summary.labels, known));
}

/// Among numbers, "NaN" and "n/a" mean that the label is missing. Among words they could be classes.
void drop_missing_labels(Dataset<LabelledText>& data) {
  LabelCounts missing;
  std::vector<std::string> words;
  std::size_t numbers = 0;
  for (const auto& [label, count] : data.summary.labels) {
    if (number(label)) {
      numbers += count;
    } else if (means_missing(label)) {
      missing[label] = count;
    } else {
      words.push_back(label);
    }
  }
  if (!words.empty() && 10 * numbers >= 9 * data.examples.size()) {
    data.summary.notes.push_back(
        fmt::format("the label {} is not a number, unlike most", shown(words.front())));
  }
  if (numbers == 0 || !words.empty() || missing.empty()) return;
  for (const auto& [label, count] : missing)
    count_skipped(data.summary, "the label is " + shown(label), 0, count);
  std::erase_if(data.examples, [&](const LabelledText& example) { return missing.contains(example.label); });
  count_labels(data);
}

}  // namespace

std::string label_key(const std::string& label) {
  std::string key = fold(plain_spelling(label));
  if (const auto value = exact_number(key)) return fmt::format("{}", *value + 0.0);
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

Respellings settle_tags(ReadSummary& summary, const ReadOptions& options,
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
  std::size_t untagged = summary.tokens;
  for (const auto& [tag, count] : summary.labels) untagged -= count;
  if (untagged > 0) {
    summary.notes.push_back(
        fmt::format("the tag is _ (unlabelled) for {}{}", counted(untagged, "token"),
                    summary.labels.empty() ? "; --tag-column chooses another column" : ""));
  }
  return changes;
}

void settle_labels(Dataset<LabelledText>& data, const ReadOptions& options) {
  count_labels(data);
  if (!options.exact_labels) {
    respell_all(data, commonest_spellings(data.summary.labels, plain_spelling, label_key));
    drop_missing_labels(data);
  }
  if (data.examples.size() >= 20 && 2 * data.summary.labels.size() > data.examples.size()) {
    data.summary.notes.emplace_back("most labels occur only once; --label-column chooses another column");
  }
}

}  // namespace heed::datasets::files

namespace heed::datasets {

void match_labels(Dataset<TaggedSentence>& data, const std::vector<std::string>& known) {
  files::match_spellings(data, known);
}

void match_labels(Dataset<LabelledText>& data, const std::vector<std::string>& known) {
  files::match_spellings(data, known);
}

}  // namespace heed::datasets
