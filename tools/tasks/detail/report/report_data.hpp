#pragma once

#include <heed/core/detail/json_text.hpp>
#include <heed/tasks/report.hpp>

namespace heed::tasks::detail {

using Json = heed::detail::OrderedJson;
using heed::detail::json_line;
using heed::detail::printable_json;

/// How well one label, or spans or words, were found.
struct Score {
  double precision = 0;
  double recall = 0;
  double f1 = 0;
  Index count = 0;  // how many were expected
};

/// The accuracy on a subset of `count` items.
struct Accuracy {
  double accuracy = 0;
  Index count = 0;
};

/// A 95% confidence interval.
struct Interval {
  double low = 0;
  double high = 0;
};

using NamedScores = std::vector<std::pair<std::string, Score>>;

/// The figure that picks the best model, beside what always answering the commonest label would get.
struct DevScore {
  std::string name;
  double value = 0;
  double baseline = 0;
  Index items = 0;
  /// `value`, minus a tiny penalty for poor probabilities, which breaks ties. On a small dev set many epochs
  /// score the same, and the first of them is rarely the best.
  double with_tie_break = value;
  bool is_correlation = false;

  /// Whether the lead over the baseline is significant at the 5% level.
  bool beats_baseline() const;
};

/// What a task has found, in terms that the three renderers know. An empty part is not shown.
struct ReportData {
  struct Metric {
    std::string name;
    double value;
    std::string note{};
    const char* format = nullptr;  // as for fmt; without one the value is a rate, shown in per cent
    std::optional<Interval> interval{};

    /// The value or an end of its interval. A rate gets so many `decimals`.
    std::string shown(double number, int decimals) const;
  };
  struct Classes {
    std::string kind;  // like "label"
    std::string heading;
    std::string about;
    NamedScores rows;
  };
  struct Mistakes {
    std::string heading;
    std::string about;
    std::vector<Mistake> all;
    std::string blue_words{};  // what words shaded blue do, if the mistakes are explained
    std::vector<std::vector<WordWeight>> word_weights{};  // of the first mistakes, if any
  };

  /// Cells of plain text.
  struct Table {
    std::string heading{};
    std::vector<std::string> columns{};
    std::vector<std::vector<std::string>> rows{};
  };

  static const ReportData& of(const Report& report) { return *report.data_; }

  /// Adds a metric to the list, and to the JSON under `key` unless that is empty.
  void add(const std::string& key, Metric metric);
  /// Adds a table, and its scores to the JSON under `key`.
  void add(const std::string& key, Classes table);

  Index count = 0;
  std::string items{};  // what it counts, in the plural
  std::string headline{};
  DevScore main{};
  std::vector<Metric> metrics{};
  Json json = Json::object();

  std::vector<std::string> verdicts{};  // of a comparison with another model, a sentence each
  Table differences{};                  // from that model
  std::vector<Table> weak_spots{};      // what to look at first among many classes
  // If only the surest answers were given: how many, in per cent, how many of them right, and from which
  // probability.
  std::vector<Index> coverage{};
  std::vector<double> accuracy_at_coverage{};
  std::vector<double> threshold_at_coverage{};

  std::vector<Classes> classes{};
  std::vector<std::string> unknown_labels{};  // expected, but never seen in training
  /// The rows of the last `classes` that were expected and predicted → count, without the zeros.
  std::map<std::pair<std::size_t, std::size_t>, Index> confusion{};
  std::vector<double> expected{};  // for a scatter plot
  std::vector<double> predicted{};
  std::vector<Mistakes> mistakes{};  // the last are those of `Report::mistakes`

  /// Each makes a message for the user from the name of the data.
  std::vector<std::function<std::string(std::string_view data)>> warnings{};
  std::string kind{};  // of model
  optim::History history{};
  bool curve_is_of_network = false;  // its dev scores lack the linear model and the calibration
};

inline constexpr std::string_view about_wrong_labels = " Wrong labels in the data tend to turn up here.";

Json as_json(const Score& score);

/// Like "95.12%".
std::string percent(double rate, int decimals = 2);

/// Rounded to so many significant digits. A float32 holds seven.
double in_digits(double value, int digits);

}  // namespace heed::tasks::detail
