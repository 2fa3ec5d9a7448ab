#pragma once

#include <functional>
#include <heed/datasets/records.hpp>

#include "../arguments/request.hpp"
#include "../output/predictions.hpp"

// How `predict` reads and writes, whatever the task.
namespace heed::cli {

using Records = std::vector<datasets::detail::SourceRecord>;

class Answers {
 public:
  explicit Answers(const Request& request, bool keep_words = false);

  /// Prints what `answer` returns for the records of the input. It gets them many at a time, but without
  /// waiting for more while there are some. `columns` are the names that a table's header gains;
  /// without any, the header is not printed.
  void stream(const Names& columns, const std::function<std::string(const Records&)>& answer);

  /// The row or JSON object with the fields added. For other formats, a line of their values between tabs.
  /// They are left empty if the record has no text.
  std::string with_fields(const datasets::detail::SourceRecord& record,
                          std::vector<datasets::detail::Field> fields) const;

  /// For an `answer` that has to print a part of its lines early.
  static void print(std::string_view lines);

  /// Whether an answer is a line of its own, rather than a row or an object of the input.
  bool is_plain() const;
  const datasets::detail::RecordStream& reader() const { return reader_; }

 private:
  datasets::detail::RecordStream reader_;
  bool json_;
};

Names texts_of(const Records& records);

}  // namespace heed::cli
