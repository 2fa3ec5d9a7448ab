#include <heed/datasets/detail/io/line_splitter.hpp>
#include <heed/datasets/lines.hpp>

namespace heed::datasets::detail {

class LineStream::State : public files::LineSplitter {
  using LineSplitter::LineSplitter;
};

LineStream::LineStream(const std::string& path, const std::string& encoding)
    : state_(std::make_unique<State>(std::make_unique<files::ByteSource>(path), encoding)) {}
LineStream::LineStream(LineStream&&) noexcept = default;
LineStream& LineStream::operator=(LineStream&&) noexcept = default;
LineStream::~LineStream() = default;

bool LineStream::next(std::string& line) {
  return state_->next(line);
}

bool LineStream::ready() {
  return state_->ready();
}

const std::string& LineStream::name() const {
  return state_->decoder.source().name();
}

std::size_t LineStream::line_number() const {
  return state_->line_number;
}

std::string_view LineStream::line_break() const {
  return state_->line_break;
}

const std::string& LineStream::encoding() const {
  return state_->decoder.encoding();
}

bool LineStream::gzipped() const {
  return state_->decoder.source().gzipped();
}

}  // namespace heed::datasets::detail
