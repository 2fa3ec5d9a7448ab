#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/io/archive.hpp>
#include <heed/datasets/detail/io/decoder.hpp>
#include <heed/datasets/detail/io/encoding.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/io/workbook.hpp>
#include <utility>

namespace heed::datasets::files {

Decoder::Decoder(std::unique_ptr<ByteSource> source, const std::string& encoding, std::string sheet)
    : source_(std::move(source)), encoding_(utf8_name), wanted_sheet_(std::move(sheet)) {
  if (!encoding.empty()) use(is_one_of(fold(encoding), "utf-8 utf8 utf-8-sig") ? utf8_name : encoding);
}

bool Decoder::read(std::string& out) {
  if (ended_ && bytes_.empty()) return false;
  ended_ = ended_ || !source_->read(bytes_);
  if (!started_) {
    if (!gather_sample()) return true;
    if (is_archive(bytes_) && !source_->in_memory()) open_archive();
    judge_start();
  }
  if (!settled_) {
    const auto other = std::ranges::find_if_not(bytes_, is_ascii);
    out.append(bytes_.begin(), other);
    bytes_.erase(bytes_.begin(), other);
    if (bytes_.empty() || !gather_sample()) return true;
    judge_sample();
  }
  convert(out);
  return true;
}

/// Takes what has arrived. A whole line is enough to judge, since its writer may be waiting for our answer.
bool Decoder::gather_sample() {
  while (!ended_ && bytes_.size() < encoding_sample_bytes && source_->ready())
    ended_ = !source_->read(bytes_);
  return ended_ || bytes_.size() >= encoding_sample_bytes ||
         bytes_.find_first_of("\r\n") != std::string::npos;
}

/// Goes on with a workbook's sheet, or with the one file inside.
void Decoder::open_archive() {
  Members members = unpack(*source_, std::exchange(bytes_, {}));
  if (is_workbook(members)) {
    Sheet sheet = read_sheet(members, wanted_sheet_, *source_);
    sheet_ = sheet.description;
    members.clear();
    members["sheet.csv"] = std::move(sheet.csv);
  } else if (members.contains("[Content_Types].xml") || members.contains("META-INF/manifest.xml")) {
    throw Error("{}: is an office document, but no .xlsx workbook; save it as that, as CSV or as text",
                source_->name());
  }
  std::erase_if(members, [](const auto& member) { return is_hidden(member.first); });
  if (members.size() != 1) throw SeveralFiles(source_->name(), std::move(members));
  member_ = members.begin()->first;
  source_ = std::make_unique<ByteSource>(source_->name(), std::move(members.begin()->second));
  ended_ = false;
  gather_sample();
}

void Decoder::judge_start() {
  started_ = true;
  if (const auto marked = marked_encoding(bytes_); !marked.empty()) {
    use(marked);
    marked_ = true;
  } else if (settled_) {
    return;
  } else if (const auto wide = encoding_of_line_ends(bytes_); !wide.empty() && !is_archive(bytes_)) {
    use(wide);
    guessed_ = true;
  } else if (const auto kind = binary_kind(bytes_); !kind.empty()) {
    throw Error("{}: is {}", source_->name(), kind);
  }
}

void Decoder::judge_sample() {
  std::string_view sample = bytes_;
  const std::size_t last_line_end = sample.find_last_of("\r\n");
  if (!ended_) sample = sample.substr(0, last_line_end);  // the sample may end inside a character
  const std::string encoding = guess_encoding(sample);
  if (encoding.empty()) {
    throw Error("{}: is not UTF-8, and its encoding cannot be guessed; name it with --encoding",
                source_->name());
  }
  use(encoding);
  guessed_ = encoding != utf8_name;
}

void Decoder::use(std::string_view encoding) {
  encoding_ = encoding;
  settled_ = true;
  converter_.reset();
  if (encoding == utf8_name) return;
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error("{}: the encoding {} is unknown; `iconv -l` lists those that --encoding takes",
                source_->name(), shown(encoding));
  }
  converter_.reset(converter);
}

void Decoder::convert(std::string& out) {
  if (!converter_) {
    out += bytes_;
    bytes_.clear();
    return;
  }
  const std::string name = fold(encoding_);
  const std::size_t unit = name.starts_with("utf-32") ? 4 : name.starts_with("utf-16") ? 2 : 1;
  char* from = bytes_.data();
  std::size_t left = bytes_.size();
  std::array<char, 4096> chunk;
  while (left > 0) {
    char* to = chunk.data();
    std::size_t room = chunk.size();
    const bool stopped = iconv(converter_.get(), &from, &left, &to, &room) == static_cast<std::size_t>(-1);
    const int reason = stopped ? errno : 0;
    out.append(chunk.data(), to);
    if (reason == EINVAL && !ended_) break;  // the rest of this character is yet to come
    if (reason != 0 && reason != E2BIG) {
      const bool is_euro = name == "gb18030" && *from == '\x80';  // on Windows, though not in the standard
      out += is_euro ? "€" : "\xFF";
      from += std::min(unit, left);
      left -= std::min(unit, left);
    }
  }
  bytes_.erase(0, bytes_.size() - left);
  if (!ended_) return;
  char* to = chunk.data();
  std::size_t room = chunk.size();
  // CP1255 and CP1258 hold a letter back for its marks.
  iconv(converter_.get(), nullptr, nullptr, &to, &room);
  out.append(chunk.data(), to);
}

}  // namespace heed::datasets::files
