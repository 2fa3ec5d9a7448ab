#include "answers.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace heed::cli {
namespace {

/// Prints the user's text exactly, unless a terminal would obey its control characters.
void print_answer(std::string_view lines) {
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  while (is_terminal && !lines.empty()) {
    const std::size_t end = std::min(lines.find_first_of("\t\n"), lines.size());
    print(printable(lines.substr(0, end)).append(lines.substr(end, 1)));
    lines.remove_prefix(std::min(end + 1, lines.size()));
  }
  print(lines);
}

datasets::ReadOptions reading_options(const Request& request, bool keep_words) {
  datasets::ReadOptions options = request.reading.options();
  options.keep_words = keep_words;
  return options;
}

}  // namespace

Answers::Answers(const Request& request, bool keep_words)
    : reader_(request.data.file, reading_options(request, keep_words)), json_(request.json) {
  if (reader_.format() == datasets::Format::text && !request.flag_of_a_format.empty()) {
    throw UsageError(
        "{} does not apply to plain text; if the input has another format, name it with --format",
        request.flag_of_a_format);
  }
}

void Answers::stream(const Names& columns, const std::function<std::string(const Records&)>& answer) {
  constexpr std::size_t most_bytes = 256U << 10U;
  constexpr std::size_t most_records = 512;
  Records pending;
  std::size_t bytes = 0;
  std::size_t wanted = 1;  // it starts small, so that the first answer comes at once
  const auto settle = [&] {
    print_answer(answer(std::exchange(pending, {})));
    flush();
    bytes = 0;
    wanted = std::min(2 * wanted, most_records);
  };
  if (!json_ && !columns.empty()) print_answer(reader_.header(columns));
  try {
    while (auto record = reader_.next()) {
      bytes += record->source.size();
      pending.push_back(std::move(*record));
      if (pending.size() >= wanted || bytes >= most_bytes || !reader_.ready()) settle();
    }
  } catch (const Error&) {
    settle();  // all that came before the fault
    throw;
  }
  settle();

  const datasets::ReadSummary summary = reader_.summary();
  if (summary.format != datasets::Format::text || !summary.skipped.empty()) announce(summary);
}

void Answers::print(std::string_view lines) {
  print_answer(lines);
}

bool Answers::is_plain() const {
  using enum datasets::Format;
  return reader_.format() != csv && reader_.format() != tsv && reader_.format() != jsonl;
}

std::string Answers::with_fields(const datasets::detail::SourceRecord& record,
                                 std::vector<datasets::detail::Field> fields) const {
  using enum datasets::Format;
  const datasets::Format format = reader_.format();
  for (datasets::detail::Field& field : fields) {
    if (record.text.empty())
      field = {field.name, format != jsonl ? "" : field.is_json && field.value == "[]" ? "[]" : "null", true};
  }
  if (!is_plain()) return reader_.with_fields(record, fields);
  if (record.text.empty()) return "\n";
  const auto breaks_line = [](char letter) { return letter == '\t' || letter == '\n' || letter == '\r'; };
  std::string line;
  for (datasets::detail::Field& field : fields) {
    std::ranges::replace_if(field.value, breaks_line, ' ');
    line += field.value + '\t';
  }
  line.back() = '\n';
  return line;
}

Names texts_of(const Records& records) {
  Names texts;
  texts.reserve(records.size());
  for (const datasets::detail::SourceRecord& record : records) texts.push_back(record.text);
  return texts;
}

}  // namespace heed::cli
