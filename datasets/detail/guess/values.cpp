#include <algorithm>
#include <heed/datasets/detail/guess/labels.hpp>

namespace heed::datasets::files {
namespace {

/// Finds a value like 1.200 beside one like 950. If its point were decimal, the other would be 950.000.
const TextExample* with_point_of_thousands(const std::vector<TextExample>& examples) {
  const TextExample* padded = nullptr;
  bool has_bare = false;
  for (const TextExample& example : examples) {
    const std::string_view digits = without_percent_sign(example.labels[0]);
    has_bare = has_bare || whole_number(digits).has_value();
    if (digits.size() > 4 && digits[digits.size() - 4] == '.' && digits.ends_with('0')) padded = &example;
  }
  return has_bare ? padded : nullptr;
}

char decimal_mark_of_values(const Dataset<TextExample>& data) {
  const TextExample* witness = nullptr;
  const TextExample* unclear = nullptr;
  char mark = 0;
  for (const TextExample& example : data.examples) {
    const std::string_view digits = without_percent_sign(example.labels[0]);
    const char own = decimal_mark_of(digits);
    if (own == 0 && digits.find(',') != std::string_view::npos && is_number_cell(digits)) unclear = &example;
    if (own == 0 || own == mark) continue;
    if (witness != nullptr) {
      throw Error("{}: {} has another decimal mark than {} in {} {}", data.summary.place(example.line),
                  shown(digits), shown(witness->labels[0]), data.summary.unit, witness->line);
    }
    witness = &example;
    mark = own;
  }
  if (const TextExample* grouped = mark == 0 ? with_point_of_thousands(data.examples) : nullptr) {
    throw Error(
        "{}: the point of {} may mark decimals or thousands; write the values without it, or all with "
        "decimals",
        data.summary.place(grouped->line), shown(grouped->labels[0]));
  }
  if (mark != 0 || unclear == nullptr) return mark == 0 ? '.' : mark;
  throw Error(
      "{}: the comma of {} may mark decimals or thousands, and no other value tells; write it with a "
      "decimal point, or without the comma",
      data.summary.place(unclear->line), shown(unclear->labels[0]));
}

}  // namespace

void resolve_values(Dataset<TextExample>& data, const ReadOptions& options) {
  const char mark = decimal_mark_of_values(data);
  ReadSummary& summary = data.summary;
  std::optional<bool> are_per_cent;
  for (TextExample& example : data.examples) {
    const std::string& cell = example.labels[0];
    if (const auto value = decimal_number(without_percent_sign(cell), mark);
        value && std::abs(*value) < 1e30) {
      if (*value != 0 && std::exchange(are_per_cent, cell.ends_with('%')) == !cell.ends_with('%'))
        throw Error("{}: some values have a % and some do not; write all of them in one way",
                    summary.place(example.line));
      example.value = *value;
      example.labels = std::vector<std::string>();
    } else if (means_missing(cell) || options.skip_invalid) {
      count_skipped(summary, means_missing(cell) ? "no value" : "not a number", example.line);
    } else {
      throw Error(
          "{}: the value {} is not a number below 1e30; --label-column names another column, "
          "--skip-invalid skips such rows, and classes are for a classifier",
          summary.place(example.line), shown(cell));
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
