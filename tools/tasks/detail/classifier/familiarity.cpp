// The values were chosen on dev data.

#include <cmath>
#include <heed/datasets/metrics.hpp>
#include <heed/tasks/detail/classifier/familiarity.hpp>
#include <heed/tasks/detail/strings.hpp>
#include <numeric>
#include <unordered_set>

namespace heed::tasks::detail {
namespace {

constexpr Index most_tokens = 4'000'000;  // of a larger corpus, a sample is learned
/// A pre-trained model keeps this much trust in words that it knows only from pre-training.
constexpr double trust_in_pretraining = 0.7;

/// Whole words in lower case, with private data hidden. `storage` holds them unless the tokens are just that.
std::span<const std::string> words_of(const WordTokenizer& tokenizer, std::string_view text,
                                      const Encoding& tokens, std::vector<std::string>& storage) {
  static const datasets::Tokenizer rules =
      datasets::detail::with_masking(datasets::Tokenizer().lower_cased());
  if (tokenizer.has_whole_words()) return tokens.forms;
  storage = rules(text).forms;
  return storage;
}

/// Calls `visit(words, label)` for each example whose label the model has and `is_wanted`.
void for_each_text(const TextModel& model, Examples examples, const auto& is_wanted, const auto& visit) {
  const WordTokenizer& tokenizer = model.backbone->tokenizer();
  std::vector<std::string> storage;
  for (const datasets::TextExample& example : examples) {
    const Id label = model.labels.id(example.labels.at(0));
    if (label == no_label || !is_wanted(example, label)) continue;
    const Encoding tokens =
        tokenizer.has_whole_words() ? tokenizer.tokens(example.text, Input::raw) : Encoding();
    visit(words_of(tokenizer, example.text, tokens, storage), label);
  }
}

constexpr int keys_of_word = 4;

/// The hashes of a word and of its pair with the one before; then the same two within a class.
std::array<std::uint64_t, keys_of_word> keys_of(std::uint64_t previous, std::uint64_t word, Id label) {
  const std::uint64_t pair = Random(previous).next() ^ word;
  const std::uint64_t of_label = Random(label).next();
  return {word, pair, word + of_label, pair + of_label};
}

/// The hashes of each four neighbouring characters of a word, with a space at both ends.
std::vector<std::uint64_t> spelling_of(const std::string& word) {
  const std::string padded = ' ' + word + ' ';
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at <= padded.size(); ++at) {
    if (at == padded.size() || !continues_character(padded[at])) starts.push_back(at);
  }
  std::vector<std::uint64_t> hashes;
  for (std::size_t i = 0; i + 4 < starts.size(); ++i)
    hashes.push_back(~fnv1a(std::string_view(padded).substr(starts[i], starts[i + 4] - starts[i])));
  return hashes;
}

}  // namespace

// A new word counts by how much of its spelling is known, and weighs double, since it tends to say more than
// the words around it.
double Familiarity::known_share(const Filter& filter, std::span<const std::string> words, Id label) const {
  using Weights = std::array<double, keys_of_word>;
  // A near miss has the words of other classes, so only those of the class tell it.
  const Weights weights = is_graded() ? Weights{0, 0, 0.75, 0.25} : Weights{0.25, 0.25, 0.25, 0.25};
  const auto is_known = [&](std::uint64_t key) { return filter.may_hold(key); };
  double known = 0;
  double all = 0;
  for (std::uint64_t previous = 0; const std::string& word : words) {
    const auto keys = keys_of(previous, fnv1a(word), label);
    previous = keys[0];
    if (is_known(keys[0])) {
      for (int key = 0; key < keys_of_word; ++key) known += is_known(keys[key]) ? weights[key] : 0;
      all += 1;
    } else {
      const std::vector<std::uint64_t> spelling = spelling_of(word);
      known += datasets::detail::rate_of(std::ranges::count_if(spelling, is_known), std::ssize(spelling)) / 2;
      all += 2;
    }
  }
  return words.empty() ? 0 : known / all;
}

Familiarity::Familiarity(const Archive& checkpoint, Id labels)
    : seen_{checkpoint.integers("familiarity/filter")},
      texts_(checkpoint.reals("familiarity/texts")),
      typical_(checkpoint.reals("familiarity/typical")),
      low_(checkpoint.real("familiarity/low")),
      usual_length_(checkpoint.real("familiarity/usual_length")) {
  if (!seen_.is_sound() || std::ssize(texts_) != labels || std::ssize(typical_) != labels)
    throw Error("familiarity does not fit the labels");
  for (const double count : texts_) check_range("familiarity/texts", count, 0, 1e15);
  for (const double share : typical_) check_range("familiarity/typical", share, 1e-3, 1);
  check_range("familiarity/low", low_, 1e-3, 1);
  check_range("familiarity/usual_length", usual_length_, 0, 1e15);
  find_shares();
}

Familiarity::Familiarity(const TextModel& model, Examples examples, Index tokens, Examples dev,
                         const Familiarity* parent) {
  if (model.labels.size() > 10 && std::ssize(examples) >= 20 * Index{model.labels.size()} &&
      model.backbone->tokenizer().has_whole_words())
    usual_length_ = static_cast<double>(tokens) / static_cast<double>(examples.size());
  if (parent != nullptr) *this = *parent;
  const Index inherited_bits = seen_.bits();
  seen_.grow_to(std::max<Index>(64 * std::min(tokens, most_tokens), 1 << 18));
  seen_twice_ = seen_;
  texts_.resize(model.labels.size());
  typical_.resize(model.labels.size());

  // A copy of a text would make the original seem typical.
  std::unordered_set<std::uint64_t> distinct;
  std::vector<datasets::TextExample> learned;
  const double share = most_tokens / static_cast<double>(tokens);
  Random random(1);
  for (const datasets::TextExample& example : examples) {
    if (random.uniform() < share && distinct.insert(fnv1a(example.text)).second) learned.push_back(example);
  }
  const auto any = [](const auto& /*example*/, Id /*label*/) { return true; };
  for_each_text(model, learned, any,
                [&](std::span<const std::string> words, Id label) { learn(words, label); });
  while (seen_.bits() > std::max<Index>(inherited_bits, 1 << 18) && seen_.fill_ratio() < 0.12) seen_.halve();

  measure_classes(model, learned);
  for (const datasets::TextExample& example : examples) ++texts_.at(model.labels.id(example.labels.at(0)));
  find_shares();
  if (parent != nullptr) return;  // the examples of an update may be of one kind
  dev.size() >= 100 ? measure_spread(model, dev, seen_) : measure_spread(model, learned, seen_twice_);
}

void Familiarity::learn(std::span<const std::string> words, Id label) {
  std::vector<std::uint64_t> all;
  for (std::uint64_t previous = 0; const std::string& word : words) {
    const auto keys = keys_of(previous, fnv1a(word), label);
    previous = keys[0];
    all.insert(all.end(), keys.begin(), keys.end());
    if (!seen_.may_hold(keys[0])) std::ranges::copy(spelling_of(word), std::back_inserter(all));
  }
  for (const std::uint64_t key : all) {
    if (seen_.may_hold(key)) seen_twice_.add(key);
  }
  for (const std::uint64_t key : all) seen_.add(key);
}

// Less of a rare class's text is known, which must not count against it.
void Familiarity::measure_classes(const TextModel& model, Examples examples) {
  constexpr double enough = 200;
  constexpr double prior_texts = 2;  // by so many, a class is drawn towards the mean of all
  std::vector<double> sums(texts_.size());
  std::vector<double> counts(texts_.size());
  for_each_text(
      model, examples, [&](const auto& /*example*/, Id label) { return counts[label] < enough; },
      [&](std::span<const std::string> words, Id label) {
        sums[label] += known_share(seen_twice_, words, label);
        ++counts[label];
      });
  const double mean =
      std::reduce(sums.begin(), sums.end()) / std::max(1.0, std::reduce(counts.begin(), counts.end()));
  for (std::size_t label = 0; label < texts_.size(); ++label) {
    const bool is_inherited = texts_[label] > 0;
    const double weight = is_inherited ? std::min(texts_[label], enough) : prior_texts;
    const double sum = sums[label] + (weight * (is_inherited ? typical_[label] : mean));
    typical_[label] = std::clamp(sum / (counts[label] + weight), 0.05, 1.0);
  }
}

void Familiarity::measure_spread(const TextModel& model, Examples examples, const Filter& filter) {
  std::vector<double> ratios;
  const std::size_t step = 1 + (examples.size() / 2'000);
  for_each_text(
      model, examples,
      [&](const auto& example, Id /*label*/) { return (&example - examples.data()) % step == 0; },
      [&](std::span<const std::string> words, Id label) {
        ratios.push_back(known_share(filter, words, label) / typical_[label]);
      });
  if (ratios.empty()) return;
  std::ranges::sort(ratios);
  const double median = std::max(ratios[ratios.size() / 2], 0.2);
  for (double& share : typical_) share = std::clamp(share * median, 0.05, 1.0);
  low_ = std::clamp(ratios[ratios.size() / (is_graded() ? 10 : 20)] / median, 0.2, 0.75);
}

void Familiarity::find_shares() {
  const double all = std::reduce(texts_.begin(), texts_.end()) + static_cast<double>(texts_.size());
  log_shares_.clear();
  for (const double count : texts_) log_shares_.push_back(static_cast<float>(std::log((count + 1) / all)));
}

double Familiarity::typical_share() const {
  return std::reduce(typical_.begin(), typical_.end()) / static_cast<double>(typical_.size());
}

void Familiarity::store(Archive& checkpoint) const {
  checkpoint.set("familiarity/filter", seen_.words);
  checkpoint.set("familiarity/texts", texts_);
  checkpoint.set("familiarity/typical", typical_);
  checkpoint.set("familiarity/low", low_);
  checkpoint.set("familiarity/usual_length", usual_length_);
}

double Familiarity::trust(const WordTokenizer& tokenizer, std::string_view text, const Encoding& tokens,
                          Id label, bool is_learned) const {
  std::vector<std::string> storage;
  const std::span<const std::string> words = words_of(tokenizer, text, tokens, storage);
  const double ratio = known_share(is_learned ? seen_twice_ : seen_, words, label) / typical_[label];
  const double usual = std::min(1.0, ratio / low_);
  double own = usual * usual * (is_graded() ? std::pow(std::min(ratio, 1.25), 1.25) : usual);
  // Max pooling and the linear model's norm give a short text logits as large as a long one's.
  if (is_graded())
    own *= std::pow(std::clamp(static_cast<double>(words.size()) / usual_length_, 0.3, 2.3), 0.15);
  if (own >= trust_in_pretraining) return own;
  // A trace of the evidence stays, to choose among classes of equal shares.
  return std::max({own, trust_in_pretraining * tokenizer.pretrained_share(words), 0.01});
}

}  // namespace heed::tasks::detail
