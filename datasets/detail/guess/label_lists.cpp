#include <algorithm>
#include <heed/datasets/detail/guess/labels.hpp>

namespace heed::datasets::files {
namespace {

/// Empty if no cell seems to hold several labels.
std::string separator_of_labels(const Dataset<TextExample>& data, const std::vector<bool>& is_cell) {
  ReadSummary cells;
  for (std::size_t i = 0; i < data.examples.size(); ++i) {
    if (is_cell[i] && !data.examples[i].labels.empty()) ++cells.labels[data.examples[i].labels[0]];
  }
  std::vector<std::string> separators;
  for (const char* separator : {",", ";", "|", "、", "，", "；", "،"}) {
    const auto has_it = [&](const auto& entry) { return entry.first.find(separator) != std::string::npos; };
    if (std::ranges::any_of(cells.labels, has_it)) separators.emplace_back(separator);
  }
  if (separators.size() == 1) return separators[0];
  if (separators.empty()) return joined_label(cells.labels).separator;
  throw Error(
      R"({}: both "{}" and "{}" occur among the labels; --label-separator says which of them separates labels)",
      data.summary.path, separators[0], separators[1]);
}

/// As in [0, 1, 1, 0], where each position stands for a label.
bool are_multi_hot(const std::vector<TextExample>& examples) {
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

}  // namespace

bool means_no_label(std::string_view cell) {
  return cell.empty() || is_one_of(fold(cell), "nan n/a #n/a null -");
}

void merge_rows_of_texts(Dataset<TextExample>& data) {
  std::vector<TextExample>& rows = data.examples;
  const bool has_lists =
      std::ranges::any_of(rows, [](const TextExample& row) { return row.labels.size() > 1; });
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> first_row_of;
  std::vector<std::size_t> firsts;
  std::size_t differing = 0;
  for (const TextExample& row : rows) {
    firsts.push_back(first_row_of.try_emplace({row.text, row.pair}, firsts.size()).first->second);
    differing += rows[firsts.back()].labels == row.labels ? 0 : 1;
  }
  if (differing == 0 || (has_lists && 10 * differing < rows.size())) return;
  data.summary.notes.push_back(
      fmt::format("gave each of {} texts the labels of all its rows", first_row_of.size()));
  std::vector<TextExample> texts;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (firsts[i] == i) {
      firsts[i] = texts.size();
      texts.push_back(std::move(rows[i]));
    } else {
      std::ranges::move(rows[i].labels, std::back_inserter(texts[firsts[firsts[i]]].labels));
    }
  }
  rows = std::move(texts);
  data.summary.examples = rows.size();
}

std::optional<bool> indicator_in(std::string_view cell) {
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
    if (means_no_label(cell)) continue;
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
  if (!are_multi_hot(data.examples)) return;
  data.summary.notes.emplace_back("read each list as marks for the labels 0, 1, 2 and so on");
  for (TextExample& example : data.examples) {
    for (std::size_t position = 0; const std::string& indicator : std::exchange(example.labels, {})) {
      if (indicator_in(indicator) == true) example.labels.push_back(std::to_string(position));
      ++position;
    }
  }
}

}  // namespace heed::datasets::files
