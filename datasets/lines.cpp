#include <heed/datasets/detail/io/line_splitter.hpp>
#include <heed/datasets/lines.hpp>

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

const std::string& LineStream::encoding() const {
  return splitter_->decoder.encoding();
}

bool LineStream::gzipped() const {
  return splitter_->decoder.source().gzipped();
}

}  // namespace heed::datasets::detail
