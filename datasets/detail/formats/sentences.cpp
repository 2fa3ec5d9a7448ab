#include <algorithm>
#include <heed/datasets/detail/formats/rows.hpp>
#include <heed/datasets/detail/formats/sentences.hpp>

namespace heed::datasets::files {

Views SentenceReader::lines_of(std::string_view source) const {
  Views lines = split_lines(source);
  if (!lines.empty() && is_break(lines.back())) lines.pop_back();
  return lines;
}

Entry SentenceReader::parse() {
  Entry entry;
  entry.line = file_.peek()->number;
  std::string source;
  std::size_t count = 0;
  for (const Line* line = file_.peek(); line != nullptr; line = file_.peek(count)) {
    if (count > 0 && line->text.starts_with(document_start)) break;
    source.append(line->text) += '\n';
    ++count;
    if (is_break(line->text)) break;
    file_.check_sentence(count / 2, entry.line);  // not every line is a token
    file_.check_bytes(source.size(), entry.line, "the sentence", "; a blank line ends one");
  }
  file_.drop(count);
  entry.tokens.reserve(count);
  entry.tags.reserve(count);
  read_sentence(lines_of(source), entry);
  if (file_.goal == Goal::records) entry.source = std::move(source);
  return entry;
}

std::string SentenceReader::with_tags(const detail::SourceRecord& record,
                                      const std::vector<std::string>& tags) const {
  Entry entry;
  entry.line = record.line;
  const std::vector<Slot> slots = read_sentence(lines_of(record.source), entry);
  check_tag_count(tags.size(), slots.size());
  std::string result;
  const char* copied = record.source.data();
  for (std::size_t i = 0; i < slots.size(); ++i) {
    std::string tag = separator_ == "\t" ? tags[i] : added_cell(tags[i], {.delimiter = separator_.front()});
    if (tags[i] == underscore_) tag = "_";
    const auto breaks_row = [&](char c) {
      return (c >= '\t' && c <= '\r') || (c == ' ' && slots[i].separator == " ");
    };
    std::ranges::replace_if(tag, breaks_row, '_');
    result.append(copied, slots[i].old.data()).append(slots[i].separator).append(tag);
    copied = slots[i].old.data() + slots[i].old.size();
  }
  return result.append(copied, record.source.data() + record.source.size());
}

void SentenceReader::read_comment(std::string_view comment, Entry& entry) {
  const std::size_t equals = comment.find('=');
  if (equals != std::string_view::npos && trim(comment.substr(1, equals - 1)) == "text") {
    entry.text = trim(comment.substr(equals + 1));
  }
}

}  // namespace heed::datasets::files
