#pragma once

#include <heed/core/tensor.hpp>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// What the models say, as plain data. Rates are fractions of 1.
namespace heed::tasks {

/// One tag for each token.
struct Tagging {
  std::vector<std::string> tokens;
  std::vector<std::string> tags;
};

/// A label, a tag or a piece, and the probability that the model gives it.
struct Prediction {
  std::string label;
  double probability = 0;
};

/// How well one label, or spans or words, were found.
struct Score {
  double precision = 0;
  double recall = 0;
  double f1 = 0;
  Index count = 0;  // how many were expected
};

/// On a part of the items, `count` in number.
struct Accuracy {
  double accuracy = 0;
  Index count = 0;
};

/// An item that the model got wrong.
struct Mistake {
  std::string text;    // the classified text, or the mistagged word
  std::string before;  // for a word, its neighbours in the sentence
  std::string after;
  std::string expected;
  std::string predicted;
  double probability = 0;  // of what was predicted
};

/// Items are labelled words for a tagger and texts for a classifier. All count, whatever their label.
struct Evaluation {
  std::string task;  // "tagger" or "classifier"
  Index count = 0;
  double accuracy = 0;
  double macro_f1 = 0;           // over `labels`
  double majority_baseline = 0;  // the share of the most frequent label
  double calibration_error = 0;  // expected calibration error

  std::vector<std::string> labels;          // those that were expected or predicted
  std::vector<Score> classes;               // for each label
  std::vector<std::string> unknown_labels;  // expected, but never seen in training
  std::vector<Mistake> mistakes;            // the most confident first; 50 at most
  /// The places in `labels` of what was expected and what was predicted → count, without the zeros.
  std::map<std::pair<std::size_t, std::size_t>, Index> confusion;

  // For a tagger. The first two are absent for one from a folder, whose training data is unknown.
  std::optional<Accuracy> unseen;     // words that training did not have
  std::optional<Accuracy> ambiguous;  // words that had several tags in training
  std::optional<Score> spans;         // if the tags are BIO
  std::optional<Score> words;         // of splitting raw text into words, if the examples have their text
};

/// A row for each time that training scored the dev set.
struct History {
  std::vector<Index> step;
  std::vector<double> loss;       // on the training set
  std::vector<double> dev_score;  // the score that picks the best model
};

/// A look inside a model as it reads one text.
struct Explanation {
  std::string task;
  std::vector<std::string> tokens;
  /// What attends to what, if that is not `tokens`: a BERT's word pieces, from [CLS] to [SEP].
  std::vector<std::string> pieces{};
  Index cut = 0;  // further tokens or pieces, left out because they lie beyond the model's last position
  /// A tagger's best tag for each token; or each label of a classifier, best first.
  std::vector<Prediction> predictions;
  /// For each layer, `[heads, queries, keys]`. Empty for a model without attention.
  std::vector<Tensor> attention;
  /// `[max_length, width]`: what is added at each place. Absent unless the positions are learned.
  Tensor positions;
};

}  // namespace heed::tasks
