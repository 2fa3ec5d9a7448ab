#pragma once

#include <cstddef>
#include <memory>
#include <string>

struct z_stream_s;

namespace heed::datasets::files {

/// The bytes of a file or a pipe, decompressed if they are gzip. zlib's own gzread would not do: it waits
/// to fill its buffer, and a pipe's lines are wanted as they arrive.
class ByteSource {
 public:
  /// "-" is standard input.
  explicit ByteSource(const std::string& path);
  /// Of bytes that are in memory already. They are not unpacked again, which would multiply the limit.
  ByteSource(std::string name, std::string bytes);
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ~ByteSource();

  /// Appends some bytes, perhaps none, after at most one read of the file. False at the end.
  bool read(std::string& out);
  /// Whether read() would return without waiting.
  bool ready() const;
  std::string read_all();
  /// Throws if unpacking what has been read to `bytes` is past the limit, as with a zip bomb.
  void check_expansion(std::size_t bytes) const;

  const std::string& name() const { return name_; }
  bool in_memory() const { return file_ < 0; }
  bool gzipped() const { return gzip_ != nullptr; }

 private:
  void read_raw();
  void inflate_raw(std::string& out);

  std::string name_;
  int file_ = -1;
  std::string memory_;
  std::string raw_;  // read, but not yet passed on
  bool started_ = false;
  bool ended_ = false;
  std::unique_ptr<z_stream_s> gzip_;
  bool inside_member_ = false;  // gzip files may be joined end to end
  bool output_waiting_ = false;
  std::size_t bytes_read_ = 0;
  std::size_t decompressed_ = 0;
};

bool is_folder(const std::string& path);

}  // namespace heed::datasets::files
