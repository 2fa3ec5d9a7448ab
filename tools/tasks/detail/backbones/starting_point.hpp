#pragma once

#include <heed/datasets/corpus.hpp>
#include <heed/datasets/packed_sentences.hpp>
#include <heed/tasks/detail/training/training_run.hpp>
#include <memory>

namespace heed::tasks::detail {

/// What the heads ask of a backbone. Trees take a deeper one, and longer training.
enum class Needs : bool { labels, trees };

/// The kinds of examples in a corpus, in their order.
struct ExampleCounts {
  std::size_t own = 0;
  std::size_t repeated = 0;   // copies of those
  std::size_t taught = 0;     // labelled by a teacher
  std::size_t rehearsed = 0;  // made up, and labelled by the parent

  std::size_t labelled() const { return own + repeated; }
  std::size_t real() const { return labelled() + taught; }
};

/// A backbone's part in setting up a run. Call its functions once each, in the order in which they stand.
class StartingPoint {
 public:
  virtual ~StartingPoint() = default;

  Needs needs = Needs::labels;
  ExampleCounts counts;

  /// The training data as tokens.
  virtual datasets::Corpus index(std::span<const datasets::TextExample> texts) = 0;
  virtual datasets::Corpus index(const datasets::PackedSentences& sentences) = 0;
  /// What suits the backbone and the corpus.
  virtual SupervisedHyperparameters defaults(const datasets::Corpus& corpus) const = 0;
  /// Settles the network, and returns its part of the checkpoint. `corpus` leaves numbered as the network
  /// numbers its tokens.
  virtual Archive describe(datasets::Corpus& corpus, const SupervisedHyperparameters& hyperparameters) = 0;
  /// Sets the weights that come neither from the seed nor from a model. Returns the parameters that the
  /// optimiser treats in a way of their own.
  virtual std::vector<optim::Group> prepare(Parameters& /*parameters*/) { return {}; }
};

/// `base` is the model to fine-tune, or null; it and `run` must outlive the result. Throws if `base` has no
/// backbone, or the run's options do not suit it.
std::unique_ptr<StartingPoint> make_starting_point(const Archive* base, TrainingRun& run);

/// The rules that split text into words: those of the run to resume, or else what `learn(least_texts)` gives.
datasets::Tokenizer word_rules(const TrainingRun& run, const std::function<datasets::Tokenizer(int)>& learn);

}  // namespace heed::tasks::detail
