// CSV and TSV files and workbooks, in the layout that layout.cpp has guessed.
#include <heed/datasets/detail/formats/table.hpp>
#include <heed/datasets/detail/guess/layout.hpp>

namespace heed::datasets::files {
namespace {

class DelimitedTable : public Table {
 public:
  DelimitedTable(OpenFile& file, Format format)
      : file_(file),
        layout_(lay_out(file, sample_table(file, format == Format::tsv ? "\t" : any_delimiter))) {
    file.summary.format = layout_.dialect.delimiter == '\t' ? Format::tsv : Format::csv;
    file.summary.columns = fmt::format(
        "{}{}, {}; ", counted(layout_.width, "column"),
        file.is_workbook() ? "" : fmt::format(" between {}s", delimiter_name(layout_.dialect.delimiter)),
        layout_.header.empty() ? "no header" : "a header");
    names = layout_.header;
    names.resize(layout_.width);
    sample = values_of(std::move(layout_.rows));
    for (std::size_t i = 0; i < layout_.title_lines; ++i) {
      const Line line = file.take();
      above_ += line.text + '\n';
      if (file.goal == Goal::records) continue;
      const bool is_empty =
          line.text.find_first_not_of({layout_.dialect.delimiter, ' '}) == std::string::npos;
      count_skipped(file.summary, is_empty ? empty_row : "above the table", line.number);
    }
    if (!layout_.header.empty()) {
      const Row row = peek_row(file, 0, layout_.dialect);
      header_source_ = source_of(row);
      file.drop(row.lines);
    }
  }

  bool has_more() override { return file_.peek() != nullptr; }

  void read(TableRow& out) override {
    layout_.dialect.trims = !keeps_spaces;
    Row row = peek_row(file_, 0, layout_.dialect);
    out.line = file_.peek()->number;
    out.skip = nullptr;
    if (file_.goal == Goal::records) out.source = source_of(row);
    file_.drop(row.lines);
    if (!row.fault.empty()) file_.reject(out.line + row.lines - 1, "a malformed row", row.fault);

    if (row.filled() == 0) {
      out.skip = empty_row;
    } else if (row.cells == layout_.header) {
      out.skip = "the header again";
    } else if (file_.goal != Goal::records && is_total_at_foot(file_, row, layout_.dialect.delimiter)) {
      out.skip = total_row;
    } else {
      check_width(row, out.line);
      row.cells.resize(layout_.width);
      out.values.resize(layout_.width);
      for (std::size_t i = 0; i < layout_.width; ++i) out.values[i] = {.text = std::move(row.cells[i])};
      if (row.lines > 1) file_.note("quoted cells span several lines", out.line);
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
  /// Escapes a workbook's text cells, so that a spreadsheet does not run them as formulas from the CSV.
  std::string as_text(std::string_view rows) const {
    if (!file_.is_workbook()) return std::string(rows);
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
    const bool is_spare = row.cells.size() == layout_.header.size() && file_.goal != Goal::records;
    const bool too_many = filled > layout_.width && !is_spare;
    if (too_many || row.cells.size() < layout_.least_width) {
      file_.reject(line, "the wrong number of columns",
                   fmt::format("the row has {}, but {} {}{}", counted(row.cells.size(), "column"),
                               layout_.header.empty() ? "most have" : "the header has", layout_.width,
                               too_many ? fmt::format("; a text that holds a {} needs quotes",
                                                      delimiter_name(layout_.dialect.delimiter))
                                        : ""));
    }
    if (filled > layout_.least_width) file_.note("some rows have cells beyond the header's last name", line);
  }

  /// The row as written, but with just the table's number of cells, so that added columns line up.
  std::string source_of(const Row& row) {
    std::string source = file_.peek()->text;
    for (std::size_t i = 1; i < row.lines; ++i)
      source.append(file_.peek(i)->break_before).append(file_.peek(i)->text);
    for (std::size_t cells = row.cells.size(); cells > std::max(layout_.width, row.filled()); --cells)
      source.resize(std::min(source.rfind(layout_.dialect.delimiter), source.size()));
    if (row.cells.size() < layout_.width && !is_blank(source))
      source.append(layout_.width - row.cells.size(), layout_.dialect.delimiter);
    return source + '\n';
  }

  OpenFile& file_;
  TableLayout layout_;
  std::string above_;
  std::string header_source_;
};

}  // namespace

std::unique_ptr<Table> delimited_table(OpenFile& file, Format format) {
  return std::make_unique<DelimitedTable>(file, format);
}

}  // namespace heed::datasets::files
