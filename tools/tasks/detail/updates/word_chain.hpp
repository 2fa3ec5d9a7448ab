#pragma once

#include <heed/core/archive.hpp>
#include <heed/core/random.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <span>

// A model forgets what it is not shown again, and an update does not have the old texts. So a model keeps
// counts of its common words and word pairs, an update generates texts from them, and the parent labels
// those. This is pseudo-rehearsal (Robins, 1995).
namespace heed::tasks::detail {

/// A Markov chain over words for each group of texts, such as those of one label.
class WordChain {
 public:
  struct Text {
    Id group;
    std::vector<std::string> words;
  };

  WordChain();
  /// That of a model, or an empty one if it has none. Throws if it is unsound.
  explicit WordChain(const Archive& model);
  void store(Archive& model) const;

  /// Counts distinct texts. A word or a pair in fewer than `least_texts` of them is not kept as such.
  void add(std::span<const Text> texts);
  /// Lets the texts of a group have these words, each in proportion to its weight and in any order.
  void add_words(Id group, std::span<const std::pair<std::string, double>> weighted, double words_in_text);
  /// Multiplies all counts.
  void scale(double factor);

  bool has(Id group) const { return !links_from(group, boundary).empty(); }
  /// It may be empty.
  std::vector<std::string> sample(Id group, Random& random) const;

  /// The most words of a text that are counted or generated.
  static constexpr std::size_t most_words = 100;

 private:
  /// The ids before those of real words. A pair that is too rare to keep leads through `any`, and a word is
  /// `rare` or, like most names, `rare_capitalised`.
  enum : Id { boundary, any, rare, rare_capitalised, first_word };

  struct Link {
    std::int64_t key;  // the group, the word and the next word, in 21 bits each
    double count;
  };

  static std::int64_t key_of(Id group, Id word, Id next);
  std::span<const Link> links_from(Id group, Id word) const;
  void merge_equal_links();
  /// A word that no text had, from the halves of two that are not common.
  std::string invented_word(Random& random) const;

  datasets::Vocabulary words_;
  std::vector<Link> links_;  // in order
};

}  // namespace heed::tasks::detail
