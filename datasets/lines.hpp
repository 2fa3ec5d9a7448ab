#pragma once

#include <heed/core/error.hpp>
#include <memory>
#include <string>

namespace heed::datasets {
namespace files {
class LineSplitter;
}
namespace detail {

/// A line holds bytes that are not text in its encoding. Reading can go on with the next line.
class EncodingError : public Error {
 public:
  using Error::Error;
};

/// A LineReader with the further calls that the ready-made tasks need.
class LineStream {
 public:
  explicit LineStream(const std::string& path, const std::string& encoding = {});
  LineStream(LineStream&&) noexcept;
  LineStream& operator=(LineStream&&) noexcept;
  ~LineStream();

  bool next(std::string& line);
  /// Whether next() would return without waiting for a pipe or a terminal.
  bool ready();

  /// The path, or "standard input".
  const std::string& name() const;
  /// Known once a line has been read.
  const std::string& encoding() const;
  bool gzipped() const;

 private:
  std::unique_ptr<files::LineSplitter> splitter_;
};

}  // namespace detail

/// Lines of UTF-8 from a file or a pipe, in constant memory. Undoes gzip, encodings and byte-order marks,
/// and ends lines at LF, CRLF or CR.
class LineReader : detail::LineStream {
 public:
  /// The path "-" is standard input. `encoding` is any name that iconv knows; without one, and without a
  /// byte-order mark, the text must be UTF-8.
  explicit LineReader(const std::string& path, const std::string& encoding = {})
      : LineStream(path, encoding) {}

  /// Gives the next line without its line end, as soon as it has arrived. False at the end of the input.
  /// Throws with file:line if it is not text in its encoding, or is past a limit (docs/data.md).
  bool next(std::string& line) { return LineStream::next(line); }
};

}  // namespace heed::datasets
