#pragma once

#include <heed/core/tensor.hpp>
#include <heed/datasets/treebank.hpp>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// What the models say, as plain data. Rates are fractions of 1.
namespace heed::tasks {

/// A label, a tag or a piece, and the probability that the model gives it.
struct Prediction {
  std::string label;
  double probability = 0;
};

/// A span of a text, such as a name.
struct Entity {
  std::string text;  // as it stands there
  Index begin = 0;   // in code points
  Index end = 0;
  std::string type;
  double probability = 0;  // that both its extent and its type are right
};

/// One tag for each token.
struct Tagging {
  std::vector<std::string> tokens;
  std::vector<std::string> tags;
  std::vector<double> probabilities{};
  std::vector<std::vector<Prediction>> top{};     // the likeliest tags of each token, if they were asked for
  std::optional<std::vector<Entity>> entities{};  // if the model's tags mark spans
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

/// Where a score would lie, 19 times in 20, on other examples of the same kind.
struct Interval {
  double low = 0;
  double high = 0;
};

/// A word, and how much it speaks for an answer.
struct Reason {
  std::string text;
  Index begin = 0;  // in code points
  Index end = 0;
  /// What the answer loses when this word is left out: the log-odds of a label, or a regressor's value.
  double weight = 0;
  std::string label{};   // empty for a regressor
  bool in_pair = false;  // it is a word of the second text
};

/// An item that the model got wrong.
struct Mistake {
  std::string text;    // the classified text, or the mistagged word
  std::string before;  // for a word, its neighbours in the sentence
  std::string after;
  std::string expected;
  std::string predicted;
  double probability = 0;  // of what was predicted; with several labels, of the surest wrong decision
  std::string pair{};
  std::size_t line = 0;           // of the example, if it has one
  std::vector<Reason> reasons{};  // for the caller to fill in
};

/// Items are labelled words for a tagger and texts for a classifier. All count, whatever their label.
struct Evaluation {
  std::string task;  // "tagger", "classifier" or "multi-label"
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

  /// With several labels: of all decisions together. `accuracy` is then the share of texts with just the
  /// right labels, `majority_baseline` the micro-F1 of the commonest label, and `confusion` empty.
  std::optional<Score> micro;
  /// Of the micro-F1 or the span F1 if there is one, and else of the accuracy.
  Interval interval;

  // With `spans`. A span with wrong ends or a wrong type is both missed and spurious. The lists hold 50 at
  // most.
  std::map<std::string, Score> span_types{};
  std::vector<Mistake> missed_spans{};
  std::vector<Mistake> spurious_spans{};
};

struct RegressionEvaluation {
  Index count = 0;
  double pearson = 0;  // both are 0 if either side is constant
  double spearman = 0;
  double rmse = 0;
  double mae = 0;
  double baseline_rmse = 0;        // of always answering the mean
  Interval interval{};             // of `pearson`
  std::vector<double> expected{};  // for each example
  std::vector<double> predicted{};
  std::vector<Mistake> mistakes{};  // the largest first; 50 at most
};

/// The F1 scores of the CoNLL 2018 shared task. One is absent if the model or the data lacks its column.
struct ParserEvaluation {
  Index count = 0;                 // words
  std::optional<double> tokens{};  // these three only from raw text
  std::optional<double> sentences{};
  std::optional<double> words{};
  std::optional<double> upos{};
  std::optional<double> xpos{};
  std::optional<double> features{};  // the universal ones
  std::optional<double> lemmas{};
  std::optional<double> uas{};
  std::optional<double> las{};  // without the subtypes of relations

  std::string
      headline{};  // the name of the first score there is: "LAS", "UAS", "UPOS", "XPOS", "features", "lemmas"
  Interval interval{};                       // of that
  std::map<std::string, Score> relations{};  // a word counts if its head is right too
  std::vector<Mistake> mistakes{};           // wrong attachments; 50 at most
};

/// A row for each time that training scored the dev set.
struct History {
  std::vector<Index> step;
  std::vector<double> loss;       // on the training set
  std::vector<double> dev_score;  // the score that picks the best model
  Index examples = 0;             // that it learned from; 0 if unknown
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
  /// For a parser, in place of `predictions`.
  datasets::ParsedSentence tree{};
  /// `[1, words, words]`: how likely each word of the tree finds each as its head, and itself as the root.
  Tensor head_choice{};
};

}  // namespace heed::tasks
