#pragma once

#include <exception>
#include <heed/datasets/detail/io/text_decoder.hpp>
#include <optional>

namespace heed::datasets::files {

/// What detail::LineStream does, for any source of bytes.
class LineSplitter {
 public:
  LineSplitter(std::unique_ptr<ByteSource> source, const std::string& encoding, const std::string& sheet = {})
      : decoder(std::move(source), encoding, sheet) {}

  bool next(std::string& line);
  bool ready() { return fill(false); }

  TextDecoder decoder;
  /// For files that are aligned with another by line number. Where lines end at LF, a lone CR is then read as
  /// a space. To be set before the first line is read.
  bool keeps_line_numbers = false;
  /// Whether a one-line JSON array that is past the limit comes in parts, with no `line_break` between.
  bool cuts_json = false;
  std::size_t line_number = 0;
  std::string_view line_break;

 private:
  bool fill(bool wait);
  bool find_line_end();

  std::string text_;
  std::size_t start_ = 0;   // of the next line in text_
  std::size_t length_ = 0;  // of that line, as far as it has been scanned
  std::string_view last_end_;
  std::optional<bool> ends_at_lf_;
  bool is_cut_ = false;  // the next line is a part of a long JSON array
  bool was_cut_ = false;
  bool after_cr_ = false;
  bool ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace heed::datasets::files
