#pragma once

#include <functional>
#include <heed/tasks/detail/blueprint.hpp>
#include <heed/tasks/detail/run.hpp>
#include <optional>

namespace heed::tasks::detail {

/// What a run starts from: nothing, word vectors, another model of its kind, or a BERT.
class Start {
 public:
  /// Throws if the model to start from cannot be read, or the options contradict each other.
  Start(std::string task, TrainOptions options);

  /// The tokeniser that the words of the model to start from depend on, or else the one that `learn` gives.
  datasets::Tokenizer tokenizer(const std::function<datasets::Tokenizer()>& learn) const;
  /// Chooses the recipe, applies the options to it, and settles the model's words and labels. `corpus` comes
  /// with all its words, and leaves numbered as the model numbers them.
  Blueprint plan(datasets::Corpus& corpus);
  /// Moves in the weights that are not to start at random. Call it once.
  void fill(Parameters& parameters, const Blueprint& blueprint);

  /// Null unless fine-tuning.
  const Blueprint* base() const { return base_ ? &*base_ : nullptr; }
  const Run& run() const { return run_; }

 private:
  Blueprint plan_own_network(const datasets::Corpus& corpus);
  Blueprint plan_on_bert(const datasets::Corpus& corpus, BertBlueprint bert) const;
  void choose_words(const datasets::Corpus& corpus, Blueprint& blueprint);
  void add_vector_words(const datasets::Corpus& corpus, Blueprint& blueprint);

  std::string task_;
  TrainOptions options_;
  Run run_;
  std::optional<Blueprint> base_;
  Archive base_weights_;
  Tensor vectors_;  // a row for each of the model's words
};

}  // namespace heed::tasks::detail
