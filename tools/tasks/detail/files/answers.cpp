#include <heed/tasks/detail/files/answers.hpp>
#include <heed/tasks/detail/texts/model.hpp>

namespace heed::tasks::detail {
namespace {

datasets::ReadOptions reading_options(const Request& request, bool keep_words) {
  datasets::ReadOptions options = request.reading;
  options.keep_words = keep_words;
  return options;
}

std::string_view without_byte_order_mark(std::string_view text) {
  using datasets::files::byte_order_mark;
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

}  // namespace

Answers::Answers(const Request& request, bool keep_words)
    : reader_(request.data.file, reading_options(request, keep_words)), request_(request) {
  if (reader_.format() == datasets::Format::text && !request.command.format_flag.empty()) {
    throw UsageError(
        "{} does not apply to plain text; if the input has another format, name it with --format",
        request.command.format_flag);
  }
}

void Answers::stream(const Names& columns, const std::function<std::string(const Records&)>& answer) {
  constexpr std::size_t most_bytes = 256U << 10U;
  constexpr std::size_t most_records = 512;
  Records pending;
  std::size_t bytes = 0;
  std::size_t wanted = 1;  // it starts small, so that the first answer comes at once
  const auto flush = [&] {
    write(answer(std::exchange(pending, {})));
    bytes = 0;
    wanted = std::min(2 * wanted, most_records);
  };
  if (!request_.json && !columns.empty()) write(reader_.header(columns));
  try {
    while (auto record = reader_.next()) {
      bytes += record->source.size();
      pending.push_back(std::move(*record));
      if (pending.size() >= wanted || bytes >= most_bytes || !reader_.ready()) flush();
    }
  } catch (const Error&) {
    flush();  // all that came before the fault
    throw;
  }
  flush();

  const datasets::ReadSummary summary = reader_.summary();
  if (summary.format != datasets::Format::text || !summary.skipped.empty()) announce(request_, summary);
}

void Answers::write(std::string_view lines) const {
  if (!request_.command.to_terminal) return detail::write(request_, lines);
  std::string shown;
  while (!lines.empty()) {
    const std::size_t end = std::min(lines.find_first_of("\t\n"), lines.size());
    shown += printable(lines.substr(0, end)).append(lines.substr(end, 1));
    lines.remove_prefix(std::min(end + 1, lines.size()));
  }
  detail::write(request_, shown);
}

bool Answers::is_plain() const {
  using enum datasets::Format;
  return reader_.format() != csv && reader_.format() != tsv && reader_.format() != jsonl;
}

std::string Answers::with_fields(const Record& record, std::vector<Field> fields) const {
  using enum datasets::Format;
  const datasets::Format format = reader_.format();
  for (Field& field : fields) {
    if (record.text.empty())
      field = {field.name, format != jsonl ? "" : field.is_json && field.value == "[]" ? "[]" : "null", true};
  }
  if (!is_plain()) return reader_.with_fields(record, fields);
  if (record.text.empty()) return "\n";
  const auto breaks_line = [](char letter) { return letter == '\t' || letter == '\n' || letter == '\r'; };
  std::string line;
  for (Field& field : fields) {
    std::ranges::replace_if(field.value, breaks_line, ' ');
    line += field.value + '\t';
  }
  line.back() = '\n';
  return line;
}

Names texts_of(const Records& records) {
  Names texts;
  texts.reserve(records.size());
  for (const Record& record : records) texts.push_back(record.text);
  return texts;
}

Names second_texts_of(const Records& records) {
  Names pairs;
  if (std::ranges::all_of(records, [](const Record& record) { return record.pair.empty(); })) return pairs;
  for (const Record& record : records) pairs.push_back(record.pair);
  return pairs;
}

std::optional<int> top_of(const Request& request) {
  const std::optional<double> top = flag_of(request, "--top");
  return top ? std::optional(static_cast<int>(*top)) : std::nullopt;
}

TaskFlag top_flag() {
  return {"--top", "predict", "List the N best labels, tags or pieces", "N", 1};
}

Json as_json(const char* key, const std::vector<Prediction>& predictions) {
  Json objects = Json::array();
  for (const auto& [label, probability] : predictions)
    objects.push_back({{key, label}, {"probability", in_digits(probability, 7)}});
  return objects;
}

Predictor predictor_of(const Archive& checkpoint, bool takes_pairs,
                       const std::function<std::string(const Records&)>& lines, bool keeps_spaces) {
  return [=, path = checkpoint.source(), needs_pairs = restored<TextConfig>(checkpoint).pairs](
             const Names& texts, const Names& pairs) {
    if (texts.empty()) return std::string();
    if (needs_pairs && pairs.empty())
      throw Error("{}: the model reads pairs of texts, and pairs is null", path);
    if (!takes_pairs && !pairs.empty())
      throw Error("{}: the model reads single texts, so pairs must be null", path);

    Records records(texts.size());
    for (auto record = records.begin(); const auto& [whole, pair] : views_of(texts, pairs)) {
      const std::string_view rest = without_byte_order_mark(whole);
      const std::string_view text = keeps_spaces ? rest : trim(rest);
      record->text = text;
      record->indent = text.empty() ? 0 : (text.data() - rest.data()) + (rest.size() < whole.size() ? 1 : 0);
      (record++)->pair = trim(without_byte_order_mark(pair));
    }
    return lines(records);
  };
}

}  // namespace heed::tasks::detail
