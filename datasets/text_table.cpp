#include <algorithm>
#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/formats/table.hpp>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/text_table.hpp>

namespace heed::datasets {
namespace files {
namespace {

std::unique_ptr<Table> open_table(OpenFile& input) {
  Format format = input.options.format;
  if (format == Format::automatic) format = format_by_extension(fold(input.summary.path));
  if (format == Format::text && input.peek() != nullptr) {
    const std::string_view first = trim(input.peek()->text);
    format = first.starts_with('{') || opens_json_array(first) ? Format::jsonl : Format::csv;
  }
  if (format != Format::csv && format != Format::tsv && format != Format::jsonl)
    input.fail("it holds no table");
  input.summary.format = format;
  return format == Format::jsonl ? json_table(input) : delimited_table(input, format);
}

}  // namespace
}  // namespace files

Dataset<std::vector<std::string>> read_columns(const std::string& path,
                                               const std::vector<std::string>& columns,
                                               const ReadOptions& options) {
  ReadOptions named = options;  // a column that is asked for by name tells that there is a header
  const auto name = std::ranges::find_if_not(
      columns, [](const auto& column) { return files::whole_number(column).has_value(); });
  if (name != columns.end()) named.text_column = *name;
  files::OpenFile input(path, named, files::Goal::labels);
  const auto table = files::open_table(input);
  std::vector<std::size_t> places;
  for (const std::string& column : columns) {
    const auto found = files::find_column(table->names, column);
    if (!found)
      input.fail(fmt::format("{} does not name exactly one of its columns: {}", files::shown(column),
                             files::list_columns(table->names, {})));
    places.push_back(*found);
    input.summary.columns += (places.size() > 1 ? ", " : "") + table->describe(places.back());
  }

  Dataset<std::vector<std::string>> data;
  for (files::TableRow row; table->has_more();) {
    try {
      table->read(row);
      if (row.skip != nullptr) {
        files::count_skipped(input.summary, row.skip, row.line);
        continue;
      }
      std::vector<std::string> cells;
      for (const std::size_t place : places) {
        if (!row.values[place].is_text())
          input.reject(row.line, "a list", table->describe(place) + " holds a list or an object");
        cells.push_back(row.values[place].text);
      }
      data.examples.push_back(std::move(cells));
    } catch (const files::Malformed& fault) {
      input.skip(fault);
    }
  }
  input.summary.examples = data.examples.size();
  data.summary = input.report();
  return data;
}

}  // namespace heed::datasets
