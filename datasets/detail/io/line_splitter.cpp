#include <algorithm>
#include <cstring>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/io/line_splitter.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/lines.hpp>

namespace heed::datasets::files {

bool LineSplitter::next(std::string& line) {
  fill(true);
  if (failure_) std::rethrow_exception(failure_);
  if (start_ == text_.size()) return false;
  line.assign(text_, start_, length_);
  start_ += std::exchange(length_, 0);
  line_break = last_end_;
  const bool goes_on = std::exchange(was_cut_, is_cut_);
  if (std::exchange(is_cut_, false)) {
    last_end_ = {};
  } else if (start_ < text_.size()) {
    after_cr_ = text_[start_++] == '\r';
    last_end_ = after_cr_ ? "\r" : "\n";
  }
  if (ends_at_lf_ == true) {
    line.erase(line.find_last_not_of('\r') + 1);
    std::ranges::replace(line, '\r', ' ');
  }
  if (!goes_on) ++line_number;
  // Files joined with cat have a byte-order mark on later lines too. Standing alone there, it is a token.
  constexpr std::string_view mark = byte_order_mark;
  if (!goes_on && line.starts_with(mark) && (line_number == 1 || line.find_first_of("\t ") != mark.size())) {
    line.erase(0, mark.size());
  }
  if (find_invalid_utf8(line) != std::string::npos)
    throw detail::EncodingError("{}:{}: {}", decoder.source().name(), line_number, decoder.error_message());
  return true;
}

/// Reads until next() has an answer: a line, the end or a failure. False if it would have to wait.
bool LineSplitter::fill(bool wait) {
  try {
    while (!failure_ && !find_line_end() && !ended_) {
      if (!wait && !decoder.source().ready()) return false;
      text_.erase(0, start_);
      start_ = 0;
      ended_ = !decoder.read(text_);
      if (keeps_line_numbers && !ends_at_lf_ && text_.find_first_of("\r\n", length_) != std::string::npos)
        ends_at_lf_ = 2 * std::ranges::count(text_, '\n') >= std::ranges::count(text_, '\r');
    }
  } catch (const Error&) {
    failure_ = std::current_exception();  // kept for next(), so that ready() never throws it
  }
  return true;
}

bool LineSplitter::find_line_end() {
  if (is_cut_) return true;
  // A line is returned at its CR, so its LF is skipped here. CR CR LF is a CRLF that was converted twice.
  if (after_cr_) {
    const std::string_view rest = std::string_view(text_).substr(start_);
    if (!ended_ && (rest.empty() || rest == "\r")) return false;
    after_cr_ = false;
    if (rest.starts_with('\n') || rest.starts_with("\r\n")) {
      start_ += rest.find('\n') + 1;
      last_end_ = "\r\n";
    }
  }
  const char* first = text_.data() + start_;
  const char* last = text_.data() + text_.size();
  const char* end = first + length_;
  while ((end += std::strcspn(end, ends_at_lf_ == true ? "\n" : "\r\n")) != last && *end == '\0')
    ++end;  // a NUL stops it too
  length_ = static_cast<std::size_t>(end - first);
  if (cuts_json && length_ > (was_cut_ ? limits::line_bytes / 16 : limits::line_bytes)) {
    const std::string_view line(first, length_);
    const bool is_array =
        was_cut_ ||
        (line_number == 0 && opens_json_array(line.substr(line.starts_with(byte_order_mark) ? 3 : 0, 80)));
    if (const std::size_t comma = line.rfind(','); is_array && comma != std::string_view::npos) {
      length_ = comma + 1;
      return is_cut_ = true;
    }
  }
  if (length_ > limits::line_bytes) {
    throw Error("{}:{}: the line is longer than the limit of {} MiB", decoder.source().name(),
                line_number + 1, limits::line_bytes >> 20U);
  }
  return end != last;
}

}  // namespace heed::datasets::files

// LineStream hides a LineSplitter from the public header.
namespace heed::datasets::detail {

LineStream::LineStream(const std::string& path, const std::string& encoding)
    : splitter_(std::make_unique<files::LineSplitter>(std::make_unique<files::ByteSource>(path), encoding)) {}
LineStream::LineStream(LineStream&&) noexcept = default;
LineStream& LineStream::operator=(LineStream&&) noexcept = default;
LineStream::~LineStream() = default;

bool LineStream::next(std::string& line) {
  return splitter_->next(line);
}

bool LineStream::ready() {
  return splitter_->ready();
}

const std::string& LineStream::name() const {
  return splitter_->decoder.source().name();
}

const std::string& LineStream::encoding() const {
  return splitter_->decoder.encoding();
}

bool LineStream::gzipped() const {
  return splitter_->decoder.source().gzipped();
}

}  // namespace heed::datasets::detail
