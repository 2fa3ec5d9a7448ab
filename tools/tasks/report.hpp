#pragma once

#include <heed/datasets/metrics.hpp>
#include <heed/datasets/treebank.hpp>
#include <heed/optim/train.hpp>
#include <heed/tasks/results.hpp>
#include <map>
#include <memory>

namespace heed::tasks {

namespace detail {

struct ReportData;

/// What only the attention pages of the ready-made tasks show.
struct PageDetails {
  Index cut = 0;  // further keys, left out because they lie beyond the model's last position
  datasets::ParsedSentence tree{};
  /// `[1, words, words]`: the probability that each word has each as its head, or itself as the root.
  Tensor head_choice{};
};

/// Throws now if `write_page` would later.
void check_page(const std::string& file);

}  // namespace detail

/// An item that the model got wrong.
struct Mistake {
  std::string text;    // the classified text, or the mistagged word
  std::string before;  // for a word, its neighbours in the sentence
  std::string after;
  std::string expected;
  std::string predicted;
  double probability = 0;  // of what was predicted; with several labels, of the surest wrong decision
  std::string pair{};
  std::size_t line = 0;  // of the example, if it has one
};

/// How a model did, and how its training went. Immutable, and cheap to copy.
class Report {
 public:
  /// For a script's own model: the curves of its history, and any scores of yours.
  explicit Report(const optim::History& history, const std::map<std::string, double>& scores = {});
  /// The same with accuracy, a table of the classes and the confusion matrix. Throws if a label has no name.
  Report(const optim::History& history, const datasets::Confusion& confusion,
         const std::vector<std::string>& labels);
  explicit Report(detail::ReportData data);

  /// A number of `json()` by its path, like "spans/f1". Throws, listing the members, if there is none.
  double operator[](std::string_view path) const;

  /// The worst first; 50 at most.
  const std::vector<Mistake>& mistakes() const;

  /// One line, without its end.
  std::string headline() const;
  /// As `heed eval` prints it, and with --json.
  std::string text() const;
  std::string json() const;
  /// A page for `write_page`, with the names of the model and of the data in its heading.
  std::string html(std::string_view model, std::string_view data = {}) const;

 private:
  friend struct detail::ReportData;
  std::shared_ptr<const detail::ReportData> data_;
};

/// The report of a model that gives labels, with its two commonest figures as members.
struct Evaluation : Report {
  explicit Evaluation(Report report) : Report(std::move(report)) {}

  double accuracy = (*this)["accuracy"];
  double macro_f1 = (*this)["macro_f1"];
};

/// The attention weights of a model for one text. A script need give only the first two members.
struct Explanation {
  std::vector<std::string> tokens{};
  /// For each layer, `[heads, queries, keys]`. Empty for a model without attention.
  std::vector<Tensor> attention{};
  /// The keys, if they are not `tokens`: a BERT's word pieces, from [CLS] to [SEP].
  std::vector<std::string> pieces{};
  /// The queries, if they are not the keys: what a decoder wrote.
  std::vector<std::string> queries{};
  /// `[max_length, width]`: what is added at each position, if that is learned.
  Tensor positions{};

  // The model's answer is one of these.
  std::vector<Prediction> predictions{};  // for the whole text, best first; or one `per_token`
  bool per_token = false;
  std::string answer{};  // a number or a text

  detail::PageDetails details{};
};

/// The answer, a heat map for each layer and head, and the similarity of the learned positions. Throws if the
/// weights do not fit the tokens.
std::string attention_page(std::string_view model, const Explanation& explanation);

/// A page is one HTML file with no script, which loads nothing from elsewhere. This replaces the file whole,
/// or throws and leaves it as it was. It refuses to replace a file that is no page of Heed's.
void write_page(const std::string& file, std::string_view page);

}  // namespace heed::tasks
