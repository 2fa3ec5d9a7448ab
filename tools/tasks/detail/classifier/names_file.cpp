#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/lines.hpp>
#include <heed/datasets/text_table.hpp>
#include <heed/tasks/detail/classifier/names_file.hpp>
#include <heed/tasks/detail/strings.hpp>

namespace heed::tasks::detail {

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
    if (trim(line).empty()) continue;
    const std::size_t tab = std::min(line.find('\t'), line.size());
    LabelName name{std::string(trim(std::string_view(line).substr(0, tab))),
                   std::string(trim(std::string_view(line).substr(tab)))};
    if (name.label.empty())
      throw Error("{}:{}: the line starts with a tab, where its label belongs", file, number);
    const bool is_header =
        names.empty() && to_lower_case(name.description.empty() ? name.label : name.description) ==
                             (name.description.empty() ? "label" : "description");
    if (!is_header) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace heed::tasks::detail
