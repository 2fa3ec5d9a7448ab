#include <algorithm>
#include <bit>
#include <heed/core/error.hpp>
#include <heed/core/quantize.hpp>
#include <heed/tasks/detail/texts/linear_model.hpp>
#include <limits>
#include <numeric>

namespace heed::tasks::detail {
namespace {

constexpr Id ids_per_kind = 1 << 30;  // so many that two n-grams hardly ever share one
constexpr std::array kind_paths{"linear/word_features", "linear/character_features"};

/// Keeps the first occurrence of each id. They are hashes, so a table is several times faster than sorting.
void drop_repeats(std::vector<Id>& ids) {
  std::vector<Id> seen(std::bit_ceil(6 * ids.size()), -1);
  std::size_t kept = 0;
  for (const Id id : ids) {
    std::size_t slot = id & (seen.size() - 1);
    // One branch, which is rarely taken.
    while (std::min<unsigned>(seen[slot] + 1U, seen[slot] ^ id) != 0) slot = (slot + 1) & (seen.size() - 1);
    ids[kept] = id;
    kept += std::exchange(seen[slot], id) == id ? 0 : 1;
  }
  ids.resize(kept);
}

}  // namespace

LinearModel::LinearModel(Id labels)
    : labels_(labels),
      kinds_{{{.buckets = ids_per_kind, .lower_case = true, .bigrams = true},
              {.buckets = ids_per_kind, .min_ngram = 2, .max_ngram = 5}}} {
  set_weights({});
}

LinearModel::LinearModel(const Archive& checkpoint, Id labels)
    : labels_(labels),
      keys_(checkpoint.integers("linear/keys")),
      values_(checkpoint.tensor("linear/weights")) {
  for (const int kind : {0, 1}) {
    kinds_[kind] = datasets::detail::parse_features(checkpoint.texts(kind_paths[kind]));
    if (kinds_[kind].buckets > ids_per_kind) throw Error("{} has too many buckets", kind_paths[kind]);
  }
  const auto is_key = [&](std::int64_t key) { return key >= 0 && key < 2 * Index{ids_per_kind} * labels; };
  if (values_.size() != std::ssize(keys_) || !std::ranges::is_sorted(keys_) ||
      !std::ranges::all_of(keys_, is_key)) {
    throw Error("linear/keys does not fit the weights and the labels");
  }
  index_keys();
}

void LinearModel::store(Archive& checkpoint) const {
  for (const int kind : {0, 1}) checkpoint.set(kind_paths[kind], datasets::detail::describe(kinds_[kind]));
  checkpoint.set("linear/keys", keys_);
  checkpoint.set("linear/weights", values_);
}

void LinearModel::store_quantized(Archive& checkpoint) const {
  store(checkpoint);
  if (keys_.empty()) return;
  // The list becomes a matrix, for a scale in each row. The last key repeats, with no weight, to fill it.
  constexpr Index row = 64;
  Tensor values = Tensor::zeros({(std::ssize(keys_) + row - 1) / row, row});
  std::ranges::copy(values_.values(), values.mutable_data());
  std::vector<std::int64_t> keys = keys_;
  keys.resize(values.size(), keys_.back());
  checkpoint.set("linear/keys", std::move(keys));
  checkpoint.set("linear/weights", quantize(values));
}

std::vector<LinearModel::Weight> LinearModel::weights() const {
  std::vector<Weight> all;
  all.reserve(keys_.size());
  for (const float* value = values_.data(); const std::int64_t key : keys_) {
    all.push_back({static_cast<Id>(key / labels_), static_cast<Id>(key % labels_), *value++});
  }
  return all;
}

void LinearModel::set_weights(std::vector<Weight> weights) {
  const auto key_of = [&](const Weight& weight) { return (Index{weight.ngram} * labels_) + weight.label; };
  std::ranges::sort(weights, {}, key_of);
  keys_.clear();
  std::vector<float> values;
  for (const Weight& weight : weights) {
    if (keys_.empty() || keys_.back() != key_of(weight)) {
      keys_.push_back(key_of(weight));
      values.push_back(0);
    }
    values.back() += weight.value;
  }
  values_ = Tensor({std::ssize(values)}, values);
  index_keys();
}

void LinearModel::erase_if(const std::function<bool(const Weight&)>& is_dropped) {
  std::vector<Weight> all = weights();
  std::erase_if(all, is_dropped);
  set_weights(std::move(all));
}

void LinearModel::grow(Id labels) {
  std::vector<Weight> all = weights();
  labels_ = labels;
  set_weights(std::move(all));
}

// The n-grams are hashes, so their top bits spread them evenly: each bucket of `starts_` has about one.
void LinearModel::index_keys() {
  entries_.clear();
  for (std::uint32_t i = 0; i < keys_.size(); ++i) {
    if (entries_.empty() || keys_[i] >= (Index{entries_.back().ngram} + 1) * labels_)
      entries_.push_back({static_cast<Id>(keys_[i] / labels_), i});
  }
  const int bits = std::min<int>(std::bit_width(entries_.size()), 24);
  shift_ = 31 - bits;
  starts_.assign((std::size_t{1} << bits) + 1, 0);
  for (const Entry& entry : entries_) ++starts_[(entry.ngram >> shift_) + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  entries_.insert(entries_.end(), 4,
                  {std::numeric_limits<Id>::max(), static_cast<std::uint32_t>(keys_.size())});
}

NgramSet LinearModel::ngrams(std::span<const std::string> forms) const {
  const auto distinct = [&](const datasets::FeatureOptions& kind) {
    std::vector<Id> ids;
    ids.reserve(forms.size() * (kind.max_ngram > 0 ? 24 : 2) + 64);
    for (std::size_t i = 0; i < forms.size(); ++i) {
      datasets::detail::append_features(ids, forms[i], kind,
                                        {.previous = i > 0 ? std::string_view(forms[i - 1]) : ""});
    }
    drop_repeats(ids);
    return ids;
  };
  const std::vector<Id> of_words = distinct(kinds_[0]);
  const std::vector<Id> of_characters = distinct(kinds_[1]);
  NgramSet set{.ids = {}, .words = std::ssize(of_words)};
  set.ids.reserve(of_words.size() + of_characters.size());
  set.ids.assign(of_words.begin(), of_words.end());
  set.ids.insert(set.ids.end(), of_characters.begin(), of_characters.end());
  for (Id& id : std::span(set.ids).subspan(set.words)) id += ids_per_kind;
  return set;
}

std::vector<float> LinearModel::scores(std::span<const std::string> forms) const {
  std::vector<float> result(labels_);
  const float* values = values_.data();
  std::vector<const Entry*> found;
  const auto add = [&](std::span<const Id> ids, float value) {
    // Each n-gram needs three dependent reads from memory. Going stage by stage overlaps the cache misses.
    found.resize(ids.size());
    for (const Id id : ids) __builtin_prefetch(&starts_[id >> shift_]);
    for (const Id id : ids) __builtin_prefetch(&entries_[starts_[id >> shift_]]);
    std::size_t count = 0;
    for (const Id id : ids) {
      const Entry* entry = &entries_[starts_[id >> shift_]];
      entry += int{entry[0].ngram < id} + int{entry[1].ngram < id} + int{entry[2].ngram < id};
      while (entry->ngram < id) ++entry;
      __builtin_prefetch(keys_.data() + entry->first_key);
      __builtin_prefetch(values + entry->first_key);
      found[count] = entry;
      count += entry->ngram == id ? 1 : 0;
    }
    for (const Entry* entry : std::span(found).first(count)) {
      const Index of_label_0 = Index{entry->ngram} * labels_;
      for (std::uint32_t i = entry->first_key; i < entry[1].first_key; ++i)
        result[keys_[i] - of_label_0] += value * values[i];
    }
  };
  add({&bias, 1}, 1);
  ngrams(forms).for_each_kind(add);
  return result;
}

}  // namespace heed::tasks::detail
