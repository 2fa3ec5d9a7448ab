#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <heed/core/error.hpp>
#include <heed/core/host.hpp>
#include <heed/datasets/detail/io/bytes.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <system_error>

namespace heed::datasets::files {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{64} << 10U;

bool has_input(int file, int timeout_ms) {
  pollfd request{.fd = file, .events = POLLIN, .revents = 0};
  return poll(&request, 1, timeout_ms) > 0;
}

}  // namespace

ByteSource::ByteSource(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (file_ < 0) throw Error("{}: cannot open: {}", name_, std::generic_category().message(errno));
}

ByteSource::ByteSource(std::string name, std::string bytes)
    : name_(std::move(name)), memory_(std::move(bytes)) {}

ByteSource::~ByteSource() {
  if (gzip_) inflateEnd(gzip_.get());
  if (file_ >= 0) close(file_);
}

bool ByteSource::ready() const {
  return ended_ || file_ < 0 || output_waiting_ || (started_ && !raw_.empty()) || has_input(file_, 0);
}

bool ByteSource::read(std::string& out) {
  if (!started_ || (raw_.empty() && !output_waiting_)) read_raw();
  if (!started_) {
    if (raw_ == "\x1F" && !ended_) return true;  // half of gzip's signature
    started_ = true;
    if (raw_.starts_with("\x1F\x8B") && !in_memory()) {
      gzip_ = std::make_unique<z_stream>();
      if (inflateInit2(gzip_.get(), MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
    }
  }
  if (raw_.empty() && !output_waiting_) {
    if (inside_member_) throw Error("{}: the gzip data is cut short", name_);
    return false;
  }
  if (gzip_) {
    inflate_raw(out);
  } else {
    out += raw_;
    raw_.clear();
  }
  return true;
}

void ByteSource::read_raw() {
  std::array<char, chunk_bytes> chunk;
  while (!ended_) {
    heed::detail::poll_host();
    const ssize_t count = file_ < 0
                              ? static_cast<ssize_t>(memory_.copy(chunk.data(), chunk.size(), bytes_read_))
                              : ::read(file_, chunk.data(), chunk.size());
    if (count >= 0) {
      bytes_read_ += count;
      raw_.append(chunk.data(), static_cast<std::size_t>(count));
      ended_ = count == 0;
      return;
    }
    if (errno == EAGAIN) {
      has_input(file_, -1);  // whoever made the pipe left it non-blocking
    } else if (errno != EINTR) {
      throw Error("{}: cannot read: {}", name_, std::generic_category().message(errno));
    }
  }
}

void ByteSource::inflate_raw(std::string& out) {
  if (!inside_member_) {
    raw_.erase(0, raw_.find_first_not_of('\0'));  // archivers pad with zeros
    if (raw_.empty()) return;
    inflateReset(gzip_.get());
  }
  std::array<char, chunk_bytes> chunk;
  gzip_->next_in = reinterpret_cast<Bytef*>(raw_.data());
  gzip_->avail_in = static_cast<uInt>(raw_.size());
  gzip_->next_out = reinterpret_cast<Bytef*>(chunk.data());
  gzip_->avail_out = chunk_bytes;
  const int status = inflate(gzip_.get(), Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
    throw Error("{}: the gzip data is damaged ({})", name_,
                gzip_->msg != nullptr ? gzip_->msg : zError(status));
  }
  inside_member_ = status != Z_STREAM_END;
  output_waiting_ = inside_member_ && gzip_->avail_out == 0;

  const std::size_t made = chunk_bytes - gzip_->avail_out;
  check_expansion(decompressed_ += made);
  raw_.erase(0, raw_.size() - gzip_->avail_in);
  out.append(chunk.data(), made);
}

void ByteSource::check_expansion(std::size_t bytes) const {
  if (bytes <= std::max(limits::unpacked_bytes, limits::unpacked_ratio * bytes_read_)) return;
  throw Error(
      "{}: decompresses past the limit of {} MiB and {} times its size; if it is real data, unpack it", name_,
      limits::unpacked_bytes >> 20U, limits::unpacked_ratio);
}

std::string ByteSource::read_all() try {
  std::string bytes;
  while (read(bytes)) {
  }
  return bytes;
} catch (const std::bad_alloc&) {
  throw Error("{}: there is not enough memory to hold it", name_);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_directory(path, ignored);
}

}  // namespace heed::datasets::files
