#include <algorithm>
#include <heed/datasets/detail/guess/answers.hpp>
#include <heed/datasets/detail/guess/decimals.hpp>
#include <heed/datasets/detail/guess/labels.hpp>

namespace heed::datasets::files {
namespace {

/// Empty if no cell seems to hold several labels.
std::string separator_of_labels(const Dataset<TextExample>& data, const std::vector<bool>& is_cell) {
  ReadSummary cells;
  for (std::size_t i = 0; i < data.examples.size(); ++i) {
    if (is_cell[i] && !data.examples[i].labels.empty()) ++cells.labels[data.examples[i].labels[0]];
  }
  std::string usual;
  for (const char mark : std::string_view(",;|")) {
    const auto has_it = [&](const auto& entry) { return entry.first.find(mark) != std::string::npos; };
    if (std::ranges::any_of(cells.labels, has_it)) usual += mark;
  }
  if (usual.size() == 1) return usual;
  if (usual.empty()) return joined_label(cells.labels).separator;
  throw Error(
      R"({}: both "{}" and "{}" occur among the labels; --label-separator says which of them separates labels)",
      data.summary.path, usual[0], usual[1]);
}

/// As in [0, 1, 1, 0], where the place of each mark is its meaning.
bool are_vectors_of_marks(const std::vector<TextExample>& examples) {
  const auto is_vector = [&](const TextExample& example) {
    return example.labels.size() == examples[0].labels.size() && example.labels.size() > 1 &&
           std::ranges::all_of(example.labels, [](const std::string& cell) {
             return is_one_of(fold(cell), "0 1 0.0 1.0 0. 1. true false");
           });
  };
  const auto may_list_both = [](const TextExample& example) {
    return example.labels == std::vector<std::string>{"0", "1"};
  };
  return std::ranges::all_of(examples, is_vector) && !std::ranges::all_of(examples, may_list_both);
}

std::string_view digits_of_value(std::string_view cell) {
  return trim(cell.substr(0, cell.size() - (cell.ends_with('%') ? 1 : 0)));
}

char decimal_mark_of_values(const Dataset<TextExample>& data) {
  const TextExample* witness = nullptr;
  const TextExample* unclear = nullptr;
  char mark = 0;
  for (const TextExample& example : data.examples) {
    const std::string_view digits = digits_of_value(example.labels[0]);
    const char own = decimal_mark_of(digits);
    if (own == 0 && digits.find(',') != std::string_view::npos && is_number_cell(digits)) unclear = &example;
    if (own == 0 || own == mark) continue;
    if (witness != nullptr) {
      throw Error("{}:{}: {} has another decimal mark than {} in line {}", data.summary.path, example.line,
                  shown(digits), shown(witness->labels[0]), witness->line);
    }
    witness = &example;
    mark = own;
  }
  if (mark != 0 || unclear == nullptr) return mark == 0 ? '.' : mark;
  throw Error(
      "{}:{}: the comma of {} may mark decimals or thousands, and no other value tells; write it with a "
      "decimal point, or without the comma",
      data.summary.path, unclear->line, shown(unclear->labels[0]));
}

}  // namespace

std::optional<bool> mark_in(std::string_view cell) {
  const std::string word = fold(cell);
  if (const auto value = number(word); value == 0 || value == 1) return value == 1;
  if (is_one_of(word, "true yes y x wahr vrai ✓")) return true;
  if (word.empty() || is_one_of(word, "false no n falsch faux")) return false;
  return std::nullopt;
}

void split_joined_labels(Dataset<TextExample>& data, const std::vector<bool>& is_cell,
                         const ReadOptions& options) {
  const std::string separator = data.summary.label_separator =
      options.label_separator.empty() ? separator_of_labels(data, is_cell) : options.label_separator;
  for (std::size_t i = 0; i < data.examples.size(); ++i) {
    std::vector<std::string>& labels = data.examples[i].labels;
    if (!is_cell[i] || labels.empty()) continue;
    const std::string cell = std::move(labels[0]);
    labels.clear();
    if (cell == "NaN" || cell == "nan") continue;  // an empty cell, as pandas writes it
    for (std::size_t begin = 0, end = 0; end < cell.size(); begin = end + separator.size()) {
      end = separator.empty() ? cell.size() : std::min(cell.find(separator, begin), cell.size());
      if (const auto label = trim(std::string_view(cell).substr(begin, end - begin)); !label.empty())
        labels.emplace_back(label);
    }
  }
  if (!separator.empty() && options.label_separator.empty()) {
    data.summary.notes.push_back(
        fmt::format("split the labels at {}; --label-separator sets another", shown(separator)));
  }
  if (!are_vectors_of_marks(data.examples)) return;
  data.summary.notes.emplace_back("read each list as marks for the labels 0, 1, 2 and so on");
  for (TextExample& example : data.examples) {
    for (std::size_t place = 0; const std::string& mark : std::exchange(example.labels, {})) {
      if (mark_in(mark) == true) example.labels.push_back(std::to_string(place));
      ++place;
    }
  }
}

void settle_values(Dataset<TextExample>& data, const ReadOptions& options) {
  const char mark = decimal_mark_of_values(data);
  ReadSummary& summary = data.summary;
  for (TextExample& example : data.examples) {
    const std::string& cell = example.labels[0];
    if (const auto value = decimal_number(digits_of_value(cell), mark); value && std::abs(*value) < 1e30) {
      example.value = *value;
      example.labels = std::vector<std::string>();
    } else if (means_missing(cell) || options.skip_invalid) {
      count_skipped(summary, means_missing(cell) ? "no value" : "not a number", example.line);
    } else {
      throw Error(
          "{}:{}: the value {} is not a number below 1e30; --label-column names another column, "
          "--skip-invalid skips such rows, and classes are for a classifier",
          summary.path, example.line, shown(cell));
    }
  }
  std::erase_if(data.examples, [](const TextExample& example) { return !example.labels.empty(); });
  summary.labels.clear();
  summary.examples = data.examples.size();
  if (data.examples.empty()) return;
  const auto [least, most] = std::ranges::minmax_element(data.examples, {}, &TextExample::value);
  summary.notes.push_back(fmt::format("the values run from {} to {}{}", least->value, most->value,
                                      mark == ',' ? ", written with decimal commas" : ""));
}

}  // namespace heed::datasets::files
