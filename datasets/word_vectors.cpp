#include <cmath>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/io/line_splitter.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/word_vectors.hpp>
#include <limits>

namespace heed::datasets {
namespace {

void split_vector_row(std::string_view line, std::vector<std::string_view>& fields) {
  fields.clear();
  std::size_t begin = 0;
  for (std::size_t end = 0; end <= line.size() && fields.size() <= limits::columns; ++end) {
    if (end < line.size() && line[end] != ' ' && line[end] != '\t') continue;
    if (end > begin) fields.push_back(line.substr(begin, end - begin));
    begin = end + 1;
  }
}

/// The width that a line of two whole numbers declares. The count is not checked: `head` leaves it wrong.
std::optional<std::size_t> declared_vector_width(const std::vector<std::string_view>& fields) {
  if (fields.size() != 2 || !files::whole_number(fields[0])) return std::nullopt;
  return files::whole_number(fields[1]);
}

}  // namespace

WordVectors read_word_vectors(const std::string& path, const detail::WordVectorOptions& options) {
  files::LineSplitter lines(std::make_unique<files::ByteSource>(path), options.encoding);
  const std::string name = lines.decoder.source().name();
  const auto error = [&](const std::string& cause) {
    return Error("{}:{}: {}", name, lines.line_number, cause);
  };
  WordVectors result;
  std::vector<float> values;
  std::vector<std::string_view> fields;
  std::size_t width = 0;
  Index row = 0;
  for (std::string line; lines.next(line);) {
    split_vector_row(line, fields);
    if (fields.empty()) continue;
    if (width == 0) {
      const auto declared = declared_vector_width(fields);
      width = declared.value_or(fields.size() - 1);
      if (width == 0 || width >= limits::columns) throw error("this is not a file of word vectors as text");
      if (declared) continue;
    }
    // Some of GloVe's words hold spaces, so the numbers are counted from the end.
    if (fields.size() <= width ||
        (fields.size() > width + 1 && files::parse_number<double>(fields[fields.size() - width - 1]))) {
      throw error(fmt::format("a word and {} numbers were expected, not {}", width, fields.size() - 1));
    }
    const std::size_t first = fields.size() - width;
    const std::string_view word(fields.front().begin(), fields[first - 1].end());
    if (options.keep && !options.keep(word, row++)) continue;

    result.words.emplace_back(word);
    for (std::size_t i = first; i < fields.size(); ++i) {
      const auto value = files::parse_number<double>(fields[i]);
      if (!value || !std::isfinite(*value) || std::abs(*value) > std::numeric_limits<float>::max()) {
        throw error(fmt::format("value {} of the vector is not a finite number", i - first + 1));
      }
      values.push_back(static_cast<float>(*value));
    }
  }
  if (row == 0 && result.words.empty()) throw Error("{}: it holds no word vectors", name);
  result.values = Tensor({std::ssize(result.words), static_cast<Index>(width)}, values);
  return result;
}

}  // namespace heed::datasets
