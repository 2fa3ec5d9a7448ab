// CSV and TSV files, once layout.cpp has told how they are laid out.
#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/guess/layout.hpp>

namespace heed::datasets::files {
namespace {

class TableParser : public Parser {
 public:
  TableParser(Input& input, Format format)
      : Parser(input), layout_(lay_out(input, sample_table(input, format == Format::tsv ? "\t" : ",;\t"))) {
    if (layout_.dialect.delimiter == '\t') input.summary.format = Format::tsv;
    describe();
    for (std::size_t i = 0; i < layout_.title_lines; ++i) {
      const Line line = input.take();
      above_ += line.text + '\n';
      if (input.goal == Goal::records) continue;
      count_skipped(input.summary, is_empty_row(line.text) ? empty_row : "above the table", line.number);
    }
    if (!layout_.header.empty()) {
      const Row row = peek_row(input, 0, layout_.dialect);
      header_source_ = source_of(row);
      input.drop(row.lines);
    }
  }

  std::string header(const std::vector<std::string>& names) const override {
    if (layout_.header.empty()) return {};
    Cells added;
    for (const std::string& name : names) added.push_back(unused_name(name, layout_.header));
    return above_ + extended(header_source_, added);
  }

  std::string with_fields(const Record& record, const std::vector<Field>& fields) const override {
    if (is_empty_row(record.source)) return record.source;
    Cells added;
    for (const Field& field : fields) added.push_back(field.value);
    return extended(record.source, added);
  }

 private:
  Entry parse() override {
    Row row = peek_row(input_, 0, layout_.dialect);
    Entry entry;
    entry.line = input_.peek()->number;
    if (input_.goal == Goal::records) entry.source = source_of(row);
    input_.drop(row.lines);
    if (!row.fault.empty()) input_.reject(entry.line + row.lines - 1, "a malformed row", row.fault);

    if (row.filled() == 0) {
      entry.skip = empty_row;
    } else if (row.cells == layout_.header) {
      entry.skip = "the header again";
    } else if (input_.goal == Goal::labels && is_total_at_foot(input_, row, layout_.dialect.delimiter)) {
      entry.skip = total_row;
    } else {
      check_width(row, entry.line);
      entry.text = std::move(row.cells[layout_.columns.text]);
      if (layout_.columns.label) entry.label = std::move(row.cells[*layout_.columns.label]);
      if (row.lines > 1 && !std::exchange(spans_lines_, true)) {
        input_.summary.notes.push_back(
            fmt::format("quoted cells span several lines, first at line {}", entry.line));
      }
    }
    return entry;
  }

  void check_width(const Row& row, std::size_t line) const {
    const bool too_many = row.filled() > layout_.width;
    if (!too_many && row.cells.size() >= layout_.width) return;
    input_.reject(line, "the wrong number of columns",
                  fmt::format("the row has {}, but {} {}{}", counted(row.cells.size(), "column"),
                              layout_.header.empty() ? "most have" : "the header has", layout_.width,
                              too_many ? fmt::format("; a text that holds a {} needs quotes",
                                                     delimiter_name(layout_.dialect.delimiter))
                                       : ""));
  }

  /// The row as written, less any empty cells past the last column, so that added columns line up.
  std::string source_of(const Row& row) {
    std::string source = input_.peek()->text;
    for (std::size_t i = 1; i < row.lines; ++i)
      source.append(input_.peek(i)->break_before).append(input_.peek(i)->text);
    const std::size_t kept = row.filled() == 0 ? row.cells.size() : std::max(layout_.width, row.filled());
    for (std::size_t cells = row.cells.size(); cells > kept; --cells) {
      source.resize(std::min(source.rfind(layout_.dialect.delimiter), source.size()));
    }
    return source + '\n';
  }

  std::string extended(std::string source, const Cells& cells) const {
    if (source.ends_with('\n')) source.pop_back();
    for (const std::string& cell : cells)
      source.append(1, layout_.dialect.delimiter).append(to_cell(cell, layout_.dialect));
    return source + '\n';
  }

  bool is_empty_row(std::string_view source) const {
    return source.find_first_not_of(std::string{layout_.dialect.delimiter, ' ', '\n'}) ==
           std::string_view::npos;
  }

  void describe() const {
    const auto column = [&](std::size_t i) {
      return fmt::format("column {}{}", i + 1,
                         i < layout_.header.size() ? " " + shown(layout_.header[i]) : "");
    };
    std::string& words = input_.summary.columns;
    words = fmt::format("{} between {}s, {}; text in {}", counted(layout_.width, "column"),
                        delimiter_name(layout_.dialect.delimiter),
                        layout_.header.empty() ? "no header" : "a header", column(layout_.columns.text));
    if (layout_.columns.label) words += ", label in " + column(*layout_.columns.label);
  }

  TableLayout layout_;
  std::string above_;
  std::string header_source_;
  bool spans_lines_ = false;
};

}  // namespace

std::unique_ptr<Parser> table_parser(Input& input, Format format) {
  return std::make_unique<TableParser>(input, format);
}

}  // namespace heed::datasets::files
