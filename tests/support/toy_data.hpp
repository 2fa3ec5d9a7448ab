#pragma once

#include <heed/core/random.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/tasks/options.hpp>
#include <string>
#include <tuple>
#include <vector>

// Made-up data whose right answers follow from a rule.
namespace heed::test {

inline tasks::TrainOptions tiny_model(int epochs) {
  return {.verbose = false,
          .epochs = epochs,
          .batch_tokens = 100,
          .learning_rate = 0.02F,
          .dropout = 0.05F,
          .width = 16,
          .heads = 2,
          .layers = 1,
          .max_length = 16};
}

inline const std::string& pick(Random& random, const std::vector<std::string>& words) {
  return words[static_cast<std::size_t>(random.below(std::ssize(words)))];
}

/// Phrases like "I saw" and "a saw", in any order: only the word before tells a verb from a noun.
inline std::vector<datasets::TaggedSentence> toy_sentences(int count, std::uint64_t seed) {
  Random random(seed);
  std::vector<datasets::TaggedSentence> sentences(static_cast<std::size_t>(count));
  for (auto& sentence : sentences) {
    for (Index phrases = 2 + random.below(3); phrases > 0; --phrases) {
      const bool verb = random.below(2) == 0;
      sentence.tokens.push_back(verb ? pick(random, {"I", "we"}) : pick(random, {"a", "the"}));
      sentence.tokens.push_back(pick(random, {"saw", "fish", "can"}));
      sentence.tags.insert(sentence.tags.end(), {verb ? "PRON" : "DET", verb ? "VERB" : "NOUN"});
    }
  }
  return sentences;
}

/// Filler with one word that gives the label away. One text in `rarity` is "neg".
inline std::vector<datasets::TextExample> toy_reviews(int count, std::uint64_t seed, int rarity = 2) {
  Random random(seed);
  const std::vector<std::string> filler{"the", "film", "plot", "was", "quite", "acting"};
  std::vector<datasets::TextExample> reviews;
  for (int i = 0; i < count; ++i) {
    const bool bad = i % rarity == 0;
    std::string text = pick(random, filler);
    text += ' ' + (bad ? pick(random, {"awful", "dull"}) : pick(random, {"great", "fine"}));
    text += ' ' + pick(random, filler);
    reviews.push_back({.text = text, .labels = {bad ? "neg" : "pos"}});
  }
  return reviews;
}

/// Each of three words brings its label, and adds its worth to 1000. A text has any number of them.
inline std::vector<datasets::TextExample> toy_moods(int count, std::uint64_t seed) {
  Random random(seed);
  const std::vector<std::string> filler{"the", "film", "plot", "was", "quite", "acting"};
  std::vector<datasets::TextExample> moods(static_cast<std::size_t>(count));
  for (datasets::TextExample& mood : moods) {
    mood = {.text = pick(random, filler), .value = 1000};
    for (const auto& [word, label, worth] :
         {std::tuple("awful", "anger", -30), {"dull", "boredom", -10}, {"great", "joy", 50}}) {
      if (random.below(3) != 0) continue;
      mood.text += std::string(" ") + word;
      mood.labels.emplace_back(label);
      mood.value += worth;
    }
    mood.text += ' ' + pick(random, filler);
  }
  return moods;
}

/// A verdict on two things, paired with one of them. Neither text alone tells the label.
inline std::vector<datasets::TextExample> toy_aspects(int count, std::uint64_t seed) {
  Random random(seed);
  std::vector<datasets::TextExample> aspects(static_cast<std::size_t>(count));
  for (datasets::TextExample& aspect : aspects) {
    const bool plot_is_good = random.below(2) == 0;
    const bool asks_for_plot = random.below(2) == 0;
    aspect = {.text = plot_is_good ? "gripping yet wooden" : "muddled yet lifelike",
              .pair = asks_for_plot ? "plot" : "acting",
              .labels = {plot_is_good == asks_for_plot ? "pos" : "neg"},
              .value = plot_is_good == asks_for_plot ? 5.0 : 1.0};
  }
  return aspects;
}

inline std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace heed::test
