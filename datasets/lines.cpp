#include <cstring>
#include <exception>
#include <heed/datasets/detail/io/decoder.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/lines.hpp>
#include <utility>

namespace heed::datasets {

class LineReader::State {
 public:
  State(const std::string& path, const std::string& encoding) : decoder(path, encoding) {}

  /// Reads until take() has an answer: a line, the end or a failure. False if it would have to wait.
  bool fill(bool wait) {
    try {
      while (!failure_ && !find_line_end() && !ended_) {
        if (!wait && !decoder.source().ready()) return false;
        text_.erase(0, start_);
        start_ = 0;
        ended_ = !decoder.read(text_);
      }
    } catch (const Error&) {
      failure_ = std::current_exception();  // kept for take(), so that ready() never throws it
    }
    return true;
  }

  bool take(std::string& line) {
    if (failure_) std::rethrow_exception(failure_);
    if (start_ == text_.size()) return false;
    line.assign(text_, start_, length_);
    start_ += std::exchange(length_, 0);
    line_break = last_end_;
    if (start_ < text_.size()) {
      after_cr_ = text_[start_++] == '\r';
      last_end_ = after_cr_ ? "\r" : "\n";
    }
    ++line_number;
    return true;
  }

  files::Decoder decoder;
  std::size_t line_number = 0;
  std::string_view line_break;

 private:
  bool find_line_end() {
    // A line is handed over at its CR, so the LF is dealt with here. CR CR LF is CRLF converted once too
    // often.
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
    while ((end += std::strcspn(end, "\r\n")) != last && *end == '\0') ++end;  // a NUL stops it too
    length_ = static_cast<std::size_t>(end - first);
    if (length_ > limits::line_bytes) {
      throw Error("{}:{}: the line is longer than the limit of {} MiB", decoder.source().name(),
                  line_number + 1, limits::line_bytes >> 20U);
    }
    return end != last;
  }

  std::string text_;
  std::size_t start_ = 0;   // of the next line in text_
  std::size_t length_ = 0;  // of that line, as far as it has been scanned
  std::string_view last_end_;
  bool after_cr_ = false;
  bool ended_ = false;
  std::exception_ptr failure_;
};

LineReader::LineReader(const std::string& path, const std::string& encoding)
    : state_(std::make_unique<State>(path, encoding)) {}
LineReader::LineReader(LineReader&&) noexcept = default;
LineReader& LineReader::operator=(LineReader&&) noexcept = default;
LineReader::~LineReader() = default;

bool LineReader::next(std::string& line) {
  state_->fill(true);
  if (!state_->take(line)) return false;
  // Files joined with cat have a byte-order mark on later lines too. Standing alone there, it is a token.
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  if (line.starts_with(mark) && (line_number() == 1 || line.find_first_of("\t ") != mark.size())) {
    line.erase(0, mark.size());
  }
  if (files::find_invalid_utf8(line) != std::string::npos) {
    throw EncodingError(
        "{}:{}: the line is not valid {}; if the file has another encoding, name it with --encoding", name(),
        line_number(), encoding());
  }
  return true;
}

bool LineReader::ready() {
  return state_->fill(false);
}

const std::string& LineReader::name() const {
  return state_->decoder.source().name();
}

std::size_t LineReader::line_number() const {
  return state_->line_number;
}

std::string_view LineReader::line_break() const {
  return state_->line_break;
}

const std::string& LineReader::encoding() const {
  return state_->decoder.encoding();
}

bool LineReader::encoding_guessed() const {
  return state_->decoder.guessed();
}

bool LineReader::gzipped() const {
  return state_->decoder.source().gzipped();
}

}  // namespace heed::datasets
