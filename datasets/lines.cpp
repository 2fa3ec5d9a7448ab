#include <heed/datasets/detail/io/line_splitter.hpp>
#include <heed/datasets/lines.hpp>

namespace heed::datasets {

class LineReader::State : public files::LineSplitter {
  using LineSplitter::LineSplitter;
};

LineReader::LineReader(const std::string& path, const std::string& encoding)
    : state_(std::make_unique<State>(std::make_unique<files::ByteSource>(path), encoding)) {}
LineReader::LineReader(LineReader&&) noexcept = default;
LineReader& LineReader::operator=(LineReader&&) noexcept = default;
LineReader::~LineReader() = default;

bool LineReader::next(std::string& line) {
  return state_->next(line);
}

bool LineReader::ready() {
  return state_->ready();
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

bool LineReader::gzipped() const {
  return state_->decoder.source().gzipped();
}

}  // namespace heed::datasets
