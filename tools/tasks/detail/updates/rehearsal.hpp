#pragma once

#include <heed/tasks/detail/training/training_run.hpp>
#include <heed/tasks/detail/updates/word_chain.hpp>

// How much an update rehearses, and on which texts. The amounts were chosen on dev data.
namespace heed::tasks::detail {

using Words = std::vector<std::string>;

class Rehearsal {
 public:
  /// Gives each word the group that it suggests most, out of `groups`.
  using Probe = std::function<std::vector<Id>(const Words& words)>;

  /// Takes the parent's counts. For a group without any, as in a published model, `probe` assigns the words
  /// of the parent's vocabulary. If all the parent's texts are missing, it generates at `least` so many.
  Rehearsal(const TrainingRun& run, Id groups, double least, const Probe& probe);

  /// The weight of a generated text, where a real one has 1.
  double worth() const { return is_guessed_ ? 0.3 : 0.55; }

  /// Generates texts, evenly from the groups, to learn beside so many `examples`. There are none unless the
  /// run is an update that lacks texts of its parent.
  std::vector<Words> texts(std::size_t examples) const;

  /// Stores the counts for the next update: the parent's, and those of the examples with these `hashes`.
  void store(std::span<const std::uint64_t> hashes, const std::function<Id(std::size_t)>& group_of,
             const std::function<Words(std::size_t)>& words_of, Archive& model) const;

 private:
  const TrainingRun* run_;
  Id groups_;
  double least_;
  bool is_guessed_ = false;
  WordChain chain_;
};

/// How often an update repeats an example with only old labels, so that the rehearsal does not drown it.
int repeats_beside(std::size_t rehearsed, std::size_t examples);

}  // namespace heed::tasks::detail
