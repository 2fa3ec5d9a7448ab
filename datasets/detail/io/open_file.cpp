#include <algorithm>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/io/open_file.hpp>

namespace heed::datasets::files {

void count_skipped(ReadSummary& summary, std::string_view reason, std::size_t line, std::size_t count) {
  auto known = std::ranges::find(summary.skipped, reason, &ReadSummary::Skipped::reason);
  if (known == summary.skipped.end()) known = summary.skipped.insert(known, {std::string(reason), 0, line});
  known->count += count;
}

OpenFile::OpenFile(const std::string& path, const ReadOptions& options, Goal goal)
    : OpenFile(std::make_unique<ByteSource>(path), options, goal) {}

OpenFile::OpenFile(std::unique_ptr<ByteSource> source, const ReadOptions& options, Goal goal)
    : options(options), goal(goal), splitter_(std::move(source), options.encoding, options.sheet) {
  splitter_.cuts_json = true;
  summary.path = splitter_.decoder.source().name();
}

const Line* OpenFile::peek(std::size_t ahead) {
  while (lines_.size() <= ahead) {
    if (!may_wait && !splitter_.ready()) throw WouldWait();
    Line line;
    try {
      if (!splitter_.next(line.text)) return nullptr;
    } catch (const detail::EncodingError&) {
      line.decoded = false;
    }
    if (is_workbook()) summary.unit = "row";
    line.number = splitter_.line_number - breaks_in_cells_;
    if (is_workbook() && std::ranges::count(line.text, '"') % 2 == 1) is_in_cell_ = !is_in_cell_;
    breaks_in_cells_ += is_in_cell_ ? 1 : 0;
    line.break_before = splitter_.line_break;
    lines_.push_back(std::move(line));
  }
  return &lines_[ahead];
}

void OpenFile::drop(std::size_t count) {
  std::size_t undecoded = 0;
  for (; count > 0; --count) {
    if (!lines_.front().decoded && undecoded == 0) undecoded = lines_.front().number;
    lines_.pop_front();
  }
  if (undecoded != 0) decline(undecoded, "not valid in the file's encoding", decoder().error_message());
}

Line OpenFile::take() {
  Line line = std::move(lines_.front());
  drop(1);
  return line;
}

std::size_t OpenFile::look_ahead() {
  constexpr std::size_t sample_lines = 2000;
  constexpr std::size_t sample_bytes = std::size_t{1} << 20U;
  std::size_t count = 0;
  bool any_text = false;
  for (std::size_t bytes = 0; count < sample_lines && bytes < sample_bytes; ++count) {
    if (goal == Goal::records && any_text && count == lines_.size() && !splitter_.ready()) break;
    const Line* line = peek(count);
    if (line == nullptr) break;
    bytes += std::min(line->text.size(), sample_bytes / 8);  // one huge line must not fill the sample
    any_text = any_text || !is_blank(line->text);
  }
  return count;
}

Views OpenFile::sample() {
  Views lines;
  const std::size_t count = look_ahead();
  for (std::size_t i = 0; i < count; ++i) {
    if (!is_blank(lines_[i].text)) lines.emplace_back(lines_[i].text);
  }
  return lines;
}

void OpenFile::reject(std::size_t line, const char* kind, std::string_view cause) const {
  decline(line, kind, fmt::format("{} (--skip-invalid skips and counts such input)", cause));
}

void OpenFile::decline(std::size_t line, const char* kind, std::string_view cause) const {
  throw Malformed(fmt::format("{}: {}", summary.place(line), cause), kind, line);
}

void OpenFile::note(const char* what, std::size_t line) {
  if (std::ranges::count(noted_, what) > 0) return;
  noted_.push_back(what);
  summary.notes.push_back(fmt::format("{}, first at {} {}", what, summary.unit, line));
}

void OpenFile::skip(const Malformed& fault) {
  if (!options.skip_invalid) throw Malformed(fault);
  count_skipped(summary, fault.kind, fault.line);
}

void OpenFile::fail(std::string_view cause) const {
  throw Error("{}: {}{}", summary.path, cause, is_workbook() ? " (in " + decoder().sheet() + ")" : "");
}

void OpenFile::fail(std::size_t line, std::string_view cause) const {
  throw Error("{}: {}", summary.place(line), cause);
}

void OpenFile::check_bytes(std::size_t count, std::size_t line, const char* what, const char* advice) const {
  if (count <= limits::line_bytes) return;
  fail(line, fmt::format("{} is past the limit of {} MiB{}", what, limits::line_bytes >> 20U, advice));
}

void OpenFile::check_tokens(std::size_t count, std::size_t line) const {
  if (count > limits::tokens)
    fail(line, fmt::format("the example is past the limit of {} tokens", limits::tokens));
}

void OpenFile::check_text(std::string_view text, std::size_t line) const {
  if (has_too_many_tokens(text)) check_tokens(split_words(text).size(), line);
}

void OpenFile::check_sentence(std::size_t tokens, std::size_t line) const {
  if (tokens <= limits::sentence_tokens) return;
  fail(line, fmt::format("the sentence is past the limit of {} tokens; split it", limits::sentence_tokens));
}

ReadSummary OpenFile::report() const {
  ReadSummary result = summary;
  result.encoding = splitter_.decoder.encoding();
  result.gzipped = splitter_.decoder.source().gzipped();
  if (is_workbook()) result.notes.insert(result.notes.begin(), "read " + decoder().sheet());
  return result;
}

}  // namespace heed::datasets::files
