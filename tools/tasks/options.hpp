#pragma once

#include <cstdint>
#include <functional>
#include <heed/autograd/checkpoint.hpp>
#include <heed/datasets/examples.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace heed::tasks {
namespace detail {

/// What `Task::train` hands on from the files that it has read.
struct FromFiles {
  Archive memory{};  // how they were read, for the checkpoint
  std::string vectors_encoding{};
  std::shared_ptr<Archive> parent{};  // the model `from`, if it is read already; training takes its contents
};

}  // namespace detail

/// The position encoding: nn::LearnedPositions, nn::SinusoidalPositions or neither.
enum class Positions : unsigned char { learned, sinusoidal, none };

/// How a text becomes tokens: as the training data was split, or at spaces alone.
enum class Input : unsigned char { raw, pretokenized };

/// Whatever is left empty comes from the task's recipe, which is scaled to the corpus. The fields are
/// the flags of `heed train`, and `heed train TASK --help` says which apply to a task.
struct TrainOptions {
  /// Where the finished model goes. Until then, the state of the run lies beside it. Empty saves nothing.
  std::string out{};
  /// Allows a fresh run to replace existing files.
  bool overwrite = false;
  /// Continues the run that was saved beside `out`, if there is one.
  bool resume = false;
  /// Saves the run every so many steps; 0 leaves it to a timer.
  int checkpoint_every = 0;
  /// A model to fine-tune: a MODEL.h5, or a Hugging Face encoder by its folder or name. It fixes the shape of
  /// the network, and gains new labels; unless it is a BERT, also new words.
  std::string from{};
  /// Leaves a BERT's embeddings and its lowest so many layers as they are, which saves their backward pass.
  std::optional<int> frozen_layers{};
  /// Word vectors to start from, in GloVe, word2vec or fastText text format, and in UTF-8.
  std::string vectors{};
  /// `pretokenized` makes a model that always splits at spaces alone.
  Input input = Input::raw;
  /// Progress and notes on standard error.
  bool verbose = true;

  std::uint64_t seed = 1;
  std::optional<int> epochs{};
  /// Stops after so many dev scores in a row that are no better than the best.
  std::optional<int> patience{};
  std::optional<int> batch_tokens{};
  std::optional<float> learning_rate{};
  std::optional<float> dropout{};
  /// Makes rare labels count as much as common ones: by decision thresholds in a classifier, and in a
  /// tagger's loss.
  bool class_weights = false;

  std::optional<int> width{};
  std::optional<int> heads{};
  std::optional<int> layers{};
  /// The most tokens that the encoder sees at once. Longer input is read in windows. For a BERT it
  /// counts pieces, with [CLS] and [SEP], and may be lower than the model's own limit.
  std::optional<int> max_length{};
  std::optional<Positions> positions{};
  /// False leaves each layer only its feed-forward part, to measure what attention contributes.
  std::optional<bool> attention{};
  /// The most entries of a vocabulary of subwords that the task learns.
  std::optional<int> subwords{};

  /// See ParametersOptions. Empty is the fastest on this CPU, or that of the run to resume.
  std::optional<Precision> precision{};

  /// A model of the same task, given as `from` is. It answers for the `unlabelled` texts, and the new model
  /// learns from its probabilities as well as from the examples. The texts also serve
  /// `Classifier::train_from_names`, and must outlive the training.
  std::string teacher{};
  std::span<const datasets::TextExample> unlabelled{};

  /// A model `from` of the same task is updated: it keeps its labels, and what it knew. Examples that have
  /// none of its labels are refused, unless one of these says whether to add their labels or start afresh.
  bool keep_labels = false;
  bool replace_labels = false;

  /// Lets a model learn and store addresses and long numbers, for a job that is about them.
  bool keep_private_data = false;

  /// Takes the warnings, which otherwise go to standard error if the run is `verbose`.
  std::function<void(const std::string&)> warn{};

  /// A module of yours in place of Heed's encoder, or of its head, by the name that it was registered under
  /// (backbone.hpp, head.hpp). A model that is resumed or updated keeps its own.
  std::string backbone{};
  std::string head{};

  /// What `verbose` prints is one JSON object a line, as with optim::Progress::json.
  bool json_progress = false;

  /// A classifier gets the threshold at which its answers for held-out texts are this accurate, like 0.98,
  /// and abstains below it. If there is none, it gives a warning.
  std::optional<float> target_accuracy{};

  detail::FromFiles from_files{};
};

}  // namespace heed::tasks
