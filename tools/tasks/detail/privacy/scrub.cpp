#include <algorithm>
#include <heed/core/random.hpp>
#include <heed/datasets/detail/tokenizers/private_text.hpp>
#include <heed/tasks/detail/privacy/scrub.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/detail/texts/linear_model.hpp>
#include <set>

namespace heed::tasks::detail {
namespace {

using datasets::detail::is_private;

void edit_list(Archive& model, const std::string& name, const auto& edit) {
  if (!model.contains("vocabulary/" + name)) return;
  std::vector<std::string> entries = list_in(model, name);
  edit(entries);
  model.set("vocabulary/" + name, std::move(entries));
}

/// Replaces a list of words by their hashes, merged with those that an update has inherited.
void hash_word_list(Archive& model, const std::string& name) {
  if (!model.contains("vocabulary/" + name)) return;
  const std::string path = "training_words/" + name;
  std::set<std::int64_t> hashes;
  if (model.contains(path)) hashes = {model.integers(path).begin(), model.integers(path).end()};
  for (const std::string& word : list_in(model, name))
    hashes.insert(word_hash(datasets::detail::masked(word).value_or(word)));
  model.set(path, std::vector(hashes.begin(), hashes.end()));
  model.erase("vocabulary/" + name);
}

void forget_in_linear_model(Archive& model, const std::vector<std::string>& words) {
  if (words.empty() || !model.contains("linear") || model.tensor("linear/weights").rank() != 1) return;
  LinearModel linear(model, static_cast<Id>(list_in(model, "labels").size()));
  std::set<Id> ngrams;
  for (const std::string& word : words) {
    const NgramSet own = linear.ngrams({&word, 1});
    ngrams.insert(own.ids.begin(), own.ids.begin() + own.words);
  }
  linear.erase_if([&](const LinearModel::Weight& weight) { return ngrams.contains(weight.ngram); });

  linear.store(model);
}

/// Each entry is a key, a tab and an edit.
void hash_keys(std::vector<std::string>& entries) {
  const std::size_t size = hashed_key("").size();
  const auto is_hashed = [&](const std::string& entry) {
    return entry.starts_with('#') && entry.find('\t') == size &&
           entry.find_first_not_of("abcdefghijklmnop", 1) == size;
  };
  std::erase_if(entries, [&](const std::string& entry) { return !is_hashed(entry) && is_private(entry); });
  for (std::string& entry : entries) {
    const std::size_t tab = std::min(entry.find('\t'), entry.size());
    if (!is_hashed(entry)) entry.replace(0, tab, hashed_key(entry.substr(0, tab)));
  }
}

}  // namespace

std::int64_t word_hash(std::string_view word) {
  return static_cast<std::int64_t>(Random(fnv1a(word)).next() >> 32U);
}

std::string hashed_key(std::string_view key) {
  // In letters, so that nobody takes it for a telephone number.
  std::string letters = "#";
  for (std::int64_t hash = word_hash(key); letters.size() < 9; hash /= 16)
    letters += static_cast<char>('a' + (hash % 16));
  return letters;
}

void scrub(Archive& model) {
  if (is_published(model) || model.text("task") == "custom" || restored<RunChoices>(model).keeps_private_data)
    return;
  for (const char* name : {"rare_words", "ambiguous_words"}) hash_word_list(model, name);
  edit_list(model, "tokenizer", [](auto& rules) {
    std::erase_if(rules, [](const std::string& rule) {
      return rule.starts_with("exception ") && is_private(rule.substr(0, rule.find(' ', 10)));
    });
  });
  // These two lists number the rows of a table, so an entry is replaced by one that no word can match.
  std::vector<std::string> dropped;
  for (const char* name : {"words", "lemma_edits"}) {
    edit_list(model, name, [&](auto& entries) {
      for (std::string& entry : entries) {
        if (is_private(entry))
          dropped.push_back(std::exchange(entry, fmt::format("\t<private {:x}>", &entry - entries.data())));
      }
    });
  }
  forget_in_linear_model(model, dropped);
  for (const char* name : {"lemma_lexicon", "expansions"}) edit_list(model, name, hash_keys);
}

}  // namespace heed::tasks::detail
