#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/lines.hpp>
#include <heed/datasets/text_table.hpp>
#include <heed/tasks/detail/classifier/names_file.hpp>
#include <heed/tasks/detail/strings.hpp>

namespace heed::tasks::detail {
namespace {

bool heads_labels(std::string_view cell) {
  return datasets::files::is_one_of(to_lower_case(cell), "label labels name names category class intent");
}

bool heads_descriptions(std::string_view cell) {
  return datasets::files::is_one_of(to_lower_case(cell), "description descriptions desc definition text");
}

/// Drops a first line that names the columns, and follows its order.
void take_header(std::vector<LabelName>& names) {
  if (names.empty()) return;
  const auto [first, second] = names.front();
  const bool is_swapped = heads_descriptions(first) && heads_labels(second);
  const bool is_plain =
      second.empty() ? to_lower_case(first) == "label" : heads_labels(first) && heads_descriptions(second);
  if (!is_swapped && !is_plain) return;
  names.erase(names.begin());
  for (LabelName& name : is_swapped ? std::span(names) : std::span<LabelName>())
    std::swap(name.label, name.description);
}

}  // namespace

std::vector<LabelName> read_label_names(const std::string& file, const datasets::ReadOptions& options) {
  using enum datasets::Format;
  std::vector<LabelName> names;
  if (const auto format = datasets::files::format_by_extension(file); format == csv || format == jsonl) {
    for (const auto& row :
         datasets::read_columns(file, {"label", "description"}, {.encoding = options.encoding}))
      names.push_back({std::string(trim(row[0])), std::string(trim(row[1]))});
    return names;
  }
  datasets::LineReader reader(file, options.encoding);
  std::size_t number = 0;
  for (std::string line; reader.next(line);) {
    ++number;
    if (trim(line).empty() || line.starts_with("# ")) continue;
    const std::size_t tab = std::min(line.find('\t'), line.size());
    names.push_back({std::string(trim(std::string_view(line).substr(0, tab))),
                     std::string(trim(std::string_view(line).substr(tab)))});
    if (names.back().label.empty())
      throw Error("{}:{}: the line starts with a tab, where its label belongs", file, number);
  }
  take_header(names);
  const auto holds_two_cells = [](const LabelName& name) {
    return name.description.empty() && name.label.find_first_of(",;:") != std::string::npos;
  };
  if (names.size() > 1 && std::ranges::all_of(names, holds_two_cells)) {
    throw Error(
        "{}: is '{:.60}' one label, or a label and its description? Put a tab between the two, or after a "
        "whole label its description",
        file, names.front().label);
  }
  return names;
}

}  // namespace heed::tasks::detail
