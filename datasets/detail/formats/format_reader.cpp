#include <heed/datasets/detail/formats/format_reader.hpp>

namespace heed::datasets::files {

std::optional<Entry> FormatReader::next() {
  while (has_more()) {
    try {
      Entry entry = parse();
      file_.check_sentence(entry.tokens.size(), entry.line);
      return entry;
    } catch (const Malformed& fault) {
      file_.skip(fault);
      if (file_.goal == Goal::records && !takes_tags()) {
        Entry blank;  // so that the output stays in step with the input
        blank.source = "\n";
        blank.line = fault.line;
        return blank;
      }
    }
  }
  return std::nullopt;
}

Entry FormatReader::take_line() {
  Line line = file_.take();
  Entry entry;
  entry.line = line.number;
  entry.text = trim(line.text);
  entry.indent = entry.text.empty() ? 0 : trim(line.text).data() - line.text.data();
  if (entry.text.empty()) entry.skip = empty_row;
  if (file_.goal == Goal::records) entry.source = std::move(line.text) + '\n';
  return entry;
}

void FormatReader::check_tag_count(std::size_t tags, std::size_t tokens) {
  if (tags != tokens)
    throw Error("with_tags: {} for a sentence of {}", counted(tags, "tag"), counted(tokens, "token"));
}

std::string FormatReader::with_tags(const detail::SourceRecord& /*record*/,
                                    const std::vector<std::string>& /*tags*/) const {
  throw Error("with_tags: the format {} has no tag column", detail::format_name(file_.summary.format));
}

std::string FormatReader::with_fields(const detail::SourceRecord& /*record*/,
                                      const std::vector<detail::Field>& /*fields*/) const {
  throw Error("with_fields: the format {} has no fields", detail::format_name(file_.summary.format));
}

std::unique_ptr<FormatReader> make_reader(OpenFile& file, Format format) {
  using enum Format;
  file.summary.format = format;
  if (format == csv || format == tsv || format == jsonl) return table_reader(file, format);
  if (wants_pairs(file.options) && format != text)
    file.fail(
        fmt::format("the format {} has no place for the second text of a pair", detail::format_name(format)));
  if (format == folders) file.fail("is not a folder, which the format folders needs");
  if (format == conllu) return conllu_reader(file);
  if (format == conll) return conll_reader(file);
  return format == trees ? tree_reader(file) : one_line_reader(file, format);
}

}  // namespace heed::datasets::files
