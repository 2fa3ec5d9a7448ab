#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/formats/table.hpp>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/text_table.hpp>

namespace heed::datasets {
namespace files {
namespace {

std::unique_ptr<Table> open_table(OpenFile& file) {
  Format format = file.options.format;
  if (format == Format::automatic) format = format_by_extension(fold(file.summary.path));
  if (format == Format::text && file.peek() != nullptr) {
    const std::string_view first = trim(file.peek()->text);
    format = first.starts_with('{') || opens_json_array(first) ? Format::jsonl : Format::csv;
  }
  if (format != Format::csv && format != Format::tsv && format != Format::jsonl)
    file.fail("it holds no table");
  file.summary.format = format;
  return format == Format::jsonl ? json_table(file) : delimited_table(file, format);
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
  files::OpenFile file(path, named, files::Goal::labels);
  const auto table = files::open_table(file);
  std::vector<std::size_t> positions;
  for (const std::string& column : columns) {
    const auto found = files::find_column(table->names, column);
    if (!found)
      file.fail(fmt::format("{} does not name exactly one of its columns: {}", files::shown(column),
                            files::list_columns(table->names, {})));
    positions.push_back(*found);
    file.summary.columns += (positions.size() > 1 ? ", " : "") + table->describe(positions.back());
  }

  Dataset<std::vector<std::string>> data;
  for (files::TableRow row; table->has_more();) {
    try {
      table->read(row);
      if (row.skip != nullptr) {
        files::count_skipped(file.summary, row.skip, row.line);
        continue;
      }
      std::vector<std::string> cells;
      for (const std::size_t position : positions) {
        if (!row.values[position].is_text())
          file.reject(row.line, "a list", table->describe(position) + " holds a list or an object");
        cells.push_back(row.values[position].text);
      }
      data.examples.push_back(std::move(cells));
    } catch (const files::Malformed& fault) {
      file.skip(fault);
    }
  }
  file.summary.examples = data.examples.size();
  data.summary = file.report();
  return data;
}

}  // namespace heed::datasets
