#pragma once

#include <heed/core/random.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/tasks/options.hpp>
#include <string>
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
inline std::vector<datasets::LabelledText> toy_reviews(int count, std::uint64_t seed, int rarity = 2) {
  Random random(seed);
  const std::vector<std::string> filler{"the", "film", "plot", "was", "quite", "acting"};
  std::vector<datasets::LabelledText> reviews;
  for (int i = 0; i < count; ++i) {
    const bool bad = i % rarity == 0;
    std::string text = pick(random, filler);
    text += ' ' + (bad ? pick(random, {"awful", "dull"}) : pick(random, {"great", "fine"}));
    text += ' ' + pick(random, filler);
    reviews.push_back({text, bad ? "neg" : "pos"});
  }
  return reviews;
}

inline std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace heed::test
