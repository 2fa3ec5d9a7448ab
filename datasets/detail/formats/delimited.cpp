// CSV and TSV files and workbooks, once layout.cpp has told how they are laid out.
#include <heed/datasets/detail/formats/table.hpp>
#include <heed/datasets/detail/guess/layout.hpp>

namespace heed::datasets::files {
namespace {

class DelimitedTable : public Table {
 public:
  DelimitedTable(OpenFile& input, Format format)
      : input_(input),
        layout_(lay_out(input, sample_table(input, format == Format::tsv ? "\t" : any_delimiter))) {
    input.summary.format = layout_.dialect.delimiter == '\t' ? Format::tsv : Format::csv;
    input.summary.columns = fmt::format(
        "{}{}, {}; ", counted(layout_.width, "column"),
        input.is_workbook() ? "" : fmt::format(" between {}s", delimiter_name(layout_.dialect.delimiter)),
        layout_.header.empty() ? "no header" : "a header");
    names = layout_.header;
    names.resize(layout_.width);
    sample = values_of(std::move(layout_.rows));
    for (std::size_t i = 0; i < layout_.title_lines; ++i) {
      const Line line = input.take();
      above_ += line.text + '\n';
      if (input.goal == Goal::records) continue;
      const bool is_empty =
          line.text.find_first_not_of({layout_.dialect.delimiter, ' '}) == std::string::npos;
      count_skipped(input.summary, is_empty ? empty_row : "above the table", line.number);
    }
    if (!layout_.header.empty()) {
      const Row row = peek_row(input, 0, layout_.dialect);
      header_source_ = source_of(row);
      input.drop(row.lines);
    }
  }

  bool has_more() override { return input_.peek() != nullptr; }

  void read(TableRow& out) override {
    layout_.dialect.trims = !keeps_spaces;
    Row row = peek_row(input_, 0, layout_.dialect);
    out.line = input_.peek()->number;
    out.skip = nullptr;
    if (input_.goal == Goal::records) out.source = source_of(row);
    input_.drop(row.lines);
    if (!row.fault.empty()) input_.reject(out.line + row.lines - 1, "a malformed row", row.fault);

    if (row.filled() == 0) {
      out.skip = empty_row;
    } else if (row.cells == layout_.header) {
      out.skip = "the header again";
    } else if (input_.goal != Goal::records && is_total_at_foot(input_, row, layout_.dialect.delimiter)) {
      out.skip = total_row;
    } else {
      check_width(row, out.line);
      row.cells.resize(layout_.width);
      out.values.resize(layout_.width);
      for (std::size_t i = 0; i < layout_.width; ++i) out.values[i] = {.text = std::move(row.cells[i])};
      if (row.lines > 1) input_.note("quoted cells span several lines", out.line);
    }
  }

  std::string describe(std::size_t column) const override {
    return fmt::format("column {}{}", column + 1, names[column].empty() ? "" : " " + shown(names[column]));
  }

  std::string header(const Cells& added) const override {
    if (layout_.header.empty()) return {};
    std::vector<detail::Field> fields;
    for (const std::string& name : added) fields.push_back({name, unused_name(name, layout_.header)});
    return as_text(above_) + with_fields(header_source_, fields);
  }

  std::string with_fields(std::string_view source, const std::vector<detail::Field>& fields) const override {
    if (source.find_first_not_of(" \n") == std::string_view::npos) return std::string(source);
    std::string row = as_text(source.substr(0, source.size() - (source.ends_with('\n') ? 1 : 0)));
    for (const detail::Field& field : fields)
      row.append(1, layout_.dialect.delimiter).append(added_cell(field.value, layout_.dialect));
    return row + '\n';
  }

 private:
  /// What was text in a workbook must not be a formula in CSV.
  std::string as_text(std::string_view rows) const {
    if (!input_.is_workbook()) return std::string(rows);
    std::string result;
    for (std::size_t start = 0, end = 0, quotes = 0; end <= rows.size(); ++end) {
      quotes += rows.substr(end).starts_with('"') ? 1 : 0;
      if (end < rows.size() && (quotes % 2 == 1 || (rows[end] != ',' && rows[end] != '\n'))) continue;
      result.append(added_cell(unquoted(rows.substr(start, end - start)), {})).append(rows.substr(end, 1));
      start = end + 1;
    }
    return result;
  }

  void check_width(const Row& row, std::size_t line) const {
    const std::size_t filled = row.filled();
    // A spreadsheet gives the header an empty cell above whatever strays to the right of the table.
    const bool is_spare = row.cells.size() == layout_.header.size() && input_.goal != Goal::records;
    const bool too_many = filled > layout_.width && !is_spare;
    if (too_many || row.cells.size() < layout_.least_width) {
      input_.reject(line, "the wrong number of columns",
                    fmt::format("the row has {}, but {} {}{}", counted(row.cells.size(), "column"),
                                layout_.header.empty() ? "most have" : "the header has", layout_.width,
                                too_many ? fmt::format("; a text that holds a {} needs quotes",
                                                       delimiter_name(layout_.dialect.delimiter))
                                         : ""));
    }
    if (filled > layout_.least_width) input_.note("some rows have cells beyond the header's last name", line);
  }

  /// The row as written, but with just the table's number of cells, so that added columns line up.
  std::string source_of(const Row& row) {
    std::string source = input_.peek()->text;
    for (std::size_t i = 1; i < row.lines; ++i)
      source.append(input_.peek(i)->break_before).append(input_.peek(i)->text);
    for (std::size_t cells = row.cells.size(); cells > std::max(layout_.width, row.filled()); --cells)
      source.resize(std::min(source.rfind(layout_.dialect.delimiter), source.size()));
    if (row.cells.size() < layout_.width && !is_blank(source))
      source.append(layout_.width - row.cells.size(), layout_.dialect.delimiter);
    return source + '\n';
  }

  OpenFile& input_;
  TableLayout layout_;
  std::string above_;
  std::string header_source_;
};

}  // namespace

std::unique_ptr<Table> delimited_table(OpenFile& input, Format format) {
  return std::make_unique<DelimitedTable>(input, format);
}

}  // namespace heed::datasets::files
