#include <heed/datasets/detail/formats/parser.hpp>

namespace heed::datasets::files {

std::optional<Entry> FormatReader::next() {
  while (has_more()) {
    try {
      Entry entry = parse();
      input_.check_sentence(entry.tokens.size(), entry.line);
      return entry;
    } catch (const Malformed& fault) {
      input_.skip(fault);
      if (input_.goal == Goal::records && !takes_tags()) {
        Entry blank;  // so that the other rows keep their places
        blank.source = "\n";
        blank.line = fault.line;
        return blank;
      }
    }
  }
  return std::nullopt;
}

Entry FormatReader::take_line() {
  Line line = input_.take();
  Entry entry;
  entry.line = line.number;
  entry.text = trim(line.text);
  entry.indent = entry.text.empty() ? 0 : trim(line.text).data() - line.text.data();
  if (entry.text.empty()) entry.skip = empty_row;
  if (input_.goal == Goal::records) entry.source = std::move(line.text) + '\n';
  return entry;
}

void FormatReader::check_tag_count(std::size_t tags, std::size_t tokens) {
  if (tags != tokens)
    throw Error("with_tags: {} for a sentence of {}", counted(tags, "tag"), counted(tokens, "token"));
}

std::string FormatReader::with_tags(const detail::SourceRecord& /*record*/,
                                    const std::vector<std::string>& /*tags*/) const {
  throw Error("with_tags: the format {} has no tag column", format_name(input_.summary.format));
}

std::string FormatReader::with_fields(const detail::SourceRecord& /*record*/,
                                      const std::vector<detail::Field>& /*fields*/) const {
  throw Error("with_fields: the format {} has no fields", format_name(input_.summary.format));
}

std::unique_ptr<FormatReader> make_parser(OpenFile& input, Format format) {
  using enum Format;
  input.summary.format = format;
  if (format == csv || format == tsv || format == jsonl) return table_parser(input, format);
  if (wants_pairs(input.options) && format != text)
    input.fail(fmt::format("the format {} has no place for the second text of a pair", format_name(format)));
  if (format == folders) input.fail("is not a folder, which the format folders needs");
  if (format == conllu) return conllu_parser(input);
  if (format == conll) return conll_parser(input);
  return format == trees ? tree_parser(input) : line_parser(input, format);
}

}  // namespace heed::datasets::files
