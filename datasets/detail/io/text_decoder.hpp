#pragma once

#include <iconv.h>

#include <heed/datasets/detail/io/bytes.hpp>
#include <string_view>
#include <type_traits>

namespace heed::datasets::files {

/// Turns a source's bytes into UTF-8, from what a byte-order mark or else `encoding` says. What cannot be
/// decoded comes out as invalid UTF-8, for the caller to report with its line.
/// The encoding is never guessed: no detector can tell Polish "słaby" from "s³aby".
class TextDecoder {
 public:
  TextDecoder(std::unique_ptr<ByteSource> source, const std::string& encoding, std::string sheet);

  /// Appends some text, perhaps none, after waiting for the source at most once. False at the end.
  bool read(std::string& out);

  const ByteSource& source() const { return *source_; }
  const std::string& encoding() const { return encoding_; }
  /// Whether the text began with a byte-order mark.
  bool has_byte_order_mark() const { return has_byte_order_mark_; }
  /// What to say of a line that could not be decoded.
  std::string error_message() const;
  /// If the source is an archive of one file, that file's name.
  const std::string& member() const { return member_; }
  /// If the source is a workbook, which sheet is being read as CSV.
  const std::string& sheet() const { return sheet_; }

 private:
  bool gather_start();
  void open_archive();
  void detect_encoding();
  void use(std::string_view encoding);
  void convert(std::string& out);

  std::unique_ptr<ByteSource> source_;
  std::string bytes_;  // not yet decoded
  bool ended_ = false;
  bool started_ = false;
  bool has_byte_order_mark_ = false;
  std::string encoding_;  // empty until it is known
  std::string wanted_sheet_;
  std::string sheet_;
  std::string member_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_{nullptr, iconv_close};
};

}  // namespace heed::datasets::files
