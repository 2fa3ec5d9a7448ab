#pragma once

#include <heed/tasks/detail/bloom_filter.hpp>
#include <heed/tasks/detail/texts/model.hpp>

namespace heed::tasks::detail {

/// How much of a text a classifier knows. A softmax weighs only the evidence that it finds, so one keyword
/// makes it as sure of a foreign text as of a typical one. The logits are therefore drawn towards the
/// classes' shares, the more so the fewer of the text's words and pairs of words occurred in training, and in
/// that of its class.
class Familiarity {
 public:
  /// From the group "familiarity" of a checkpoint. Throws if it is unsound.
  Familiarity(const Archive& checkpoint, Id labels);
  /// Learns the words of the `examples`, of about so many `tokens`, beside those that the `parent` of an
  /// update knows. The `dev` texts, if there are enough, show how much of a new text is known.
  Familiarity(const TextModel& model, Examples examples, Index tokens, Examples dev,
              const Familiarity* parent);
  void store(Archive& checkpoint) const;

  /// What the evidence for `label` is multiplied by: about 1 for a typical text, and about 0 for an unknown
  /// one. A text that `is_learned` counts as if it had been left out, which works only until the model is
  /// saved.
  double trust(const WordTokenizer& tokenizer, std::string_view text, const Encoding& tokens, Id label,
               bool is_learned = false) const;

  /// How much of a typical new text is known, over all classes.
  double typical_share() const;
  /// Of each class, in training.
  const std::vector<float>& log_shares() const { return log_shares_; }

 private:
  using Filter = BloomFilter<4>;

  /// Whether trust follows the known share and the length among usual texts too. That tells a near miss among
  /// many classes, but is noise among few or from few examples, and a pre-trained encoder knows more than its
  /// training words.
  bool is_graded() const { return usual_length_ > 0; }
  double known_share(const Filter& filter, std::span<const std::string> words, Id label) const;
  void learn(std::span<const std::string> words, Id label);
  void measure_classes(const TextModel& model, Examples examples);
  void measure_spread(const TextModel& model, Examples examples, const Filter& filter);
  void find_shares();

  Filter seen_;
  Filter seen_twice_;            // in two training texts or more
  std::vector<double> texts_;    // for each class: how many it has learned
  std::vector<double> typical_;  // and how much of such a text is known
  double low_ = 0.75;            // the fraction of that under which a text is unusual
  double usual_length_ = 0;      // in words, if trust is graded
  std::vector<float> log_shares_;
};

}  // namespace heed::tasks::detail
