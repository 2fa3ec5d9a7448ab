#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace heed::datasets {

/// Input past one of these is refused with an Error, before it can exhaust memory.
namespace limits {
inline constexpr std::size_t line_bytes = 16U << 20U;           ///< of a line, a CSV row or a sentence
inline constexpr std::size_t tokens = 1'000'000;                ///< of one example
inline constexpr std::size_t columns = 100'000;                 ///< of a row, or values in a line of JSON
inline constexpr std::size_t depth = 1'000;                     ///< nesting of JSON and of trees
inline constexpr std::size_t decompressed_bytes = 256U << 20U;  ///< of gzip that has also grown a hundredfold
inline constexpr std::size_t example_bytes = 512U << 20U;  ///< memory for one file's examples, by default
}  // namespace limits

/// Lines of UTF-8 from a file or a pipe, in constant memory. Undoes gzip, encodings and byte-order marks, and
/// ends lines at LF, CRLF or CR. Bytes that are not text in the encoding throw an Error with file:line.
class LineReader {
 public:
  /// The path "-" is standard input. `encoding` is any name that iconv knows; without one it is UTF-8,
  /// UTF-16, GB18030 or Windows-1252, whichever the bytes suggest.
  explicit LineReader(const std::string& path, const std::string& encoding = {});
  LineReader(LineReader&&) noexcept;
  LineReader& operator=(LineReader&&) noexcept;
  ~LineReader();

  /// Gives the next line without its line end, as soon as it has arrived. False at the end of the input.
  bool next(std::string& line);
  /// Whether next() would return without waiting for a pipe or a terminal.
  bool ready();

  /// The path, or "standard input".
  const std::string& name() const;
  /// Of the last line given, counting from 1.
  std::size_t line_number() const;
  /// The encoding of what has been read so far: a file that begins in ASCII counts as UTF-8 until it shows
  /// otherwise.
  const std::string& encoding() const;
  /// Whether the encoding is a guess, which the user should be told. UTF-8 and marked encodings are not
  /// guesses.
  bool encoding_guessed() const;
  bool gzipped() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace heed::datasets
