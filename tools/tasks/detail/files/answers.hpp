#pragma once

#include <functional>
#include <heed/datasets/records.hpp>
#include <heed/tasks/detail/files/reading.hpp>
#include <heed/tasks/detail/report/report_data.hpp>

// How `predict` reads and writes, whatever the task.
namespace heed::tasks::detail {

using Record = datasets::detail::SourceRecord;
using Records = std::vector<Record>;
using datasets::detail::Field;

class Answers {
 public:
  explicit Answers(const Request& request, bool keep_words = false);

  /// Writes what `answer` returns for the records of the input. It gets them in batches, but never waits for
  /// a batch to fill. `columns` are the names that a table's header gains; without any, no header is written.
  void stream(const Names& columns, const std::function<std::string(const Records&)>& answer);

  /// The row or JSON object with the fields added. For other formats, a line of their values between tabs.
  /// They are left empty if the record has no text.
  std::string with_fields(const Record& record, std::vector<Field> fields) const;

  /// Writes the lines as they are, but for a terminal spells out their control characters.
  void write(std::string_view lines) const;

  /// Whether an answer is a line of its own, rather than a row or an object of the input.
  bool is_plain() const;
  const datasets::detail::RecordStream& reader() const { return reader_; }

 private:
  datasets::detail::RecordStream reader_;
  const Request& request_;
};

Names texts_of(const Records& records);

/// The second text of each record; or nothing, if none has one.
Names second_texts_of(const Records& records);

/// The N of --top.
std::optional<int> top_of(const Request& request);
TaskFlag top_flag();

/// Like [{"label": "good", "probability": 0.9}] for the key "label".
Json as_json(const char* key, const std::vector<Prediction>& predictions);

/// A line of JSON for each of the `answers`.
std::string json_lines(const auto& answers, const auto& to_json) {
  std::string lines;
  for (const auto& answer : answers) lines += json_line(std::invoke(to_json, answer));
  return lines;
}

/// Makes records of a caller's texts as the command would read them, and passes those to `lines`.
Predictor predictor_of(const Archive& checkpoint, bool takes_pairs,
                       const std::function<std::string(const Records&)>& lines, bool keeps_spaces = false);

}  // namespace heed::tasks::detail
