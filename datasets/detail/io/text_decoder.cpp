#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <functional>
#include <heed/datasets/detail/io/archive.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/io/text_decoder.hpp>
#include <ranges>

namespace heed::datasets::files {
namespace {

using namespace std::string_view_literals;
using Signature = std::pair<std::string_view, std::string_view>;  // a file's first bytes, and what they mean

constexpr auto byte_order_marks = std::to_array<Signature>({{byte_order_mark, "UTF-8"},
                                                            {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                            {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                            {"\xFF\xFE", "UTF-16LE"},
                                                            {"\xFE\xFF", "UTF-16BE"},
                                                            {"\x84\x31\x95\x33", "GB18030"}});
constexpr auto binary_signatures = std::to_array<Signature>({
    {"\xD0\xCF\x11\xE0", "an Excel workbook of the old kind, or one with a password; save it as CSV"},
    {"PAR1\x15", "a Parquet file; save it as CSV or JSON Lines"},
    {"\x1F\x8B", "compressed twice; unpack it"},
    {"\x89HDF", "an HDF5 file, such as a model, and not text"},
});

/// For a file that is not text in UTF-8, what it is and what to do about it. Otherwise empty.
std::string_view binary_kind(std::string_view start) {
  for (const auto& [signature, kind] : binary_signatures) {
    if (start.starts_with(signature)) return kind;
  }
  if (is_archive(start)) return "an archive within a folder or an archive; unpack it";
  // In UTF-16, every other byte of an alphabet's text is a control, which is valid UTF-8 too.
  const std::string_view unpadded = start.substr(0, start.find("\0\0\0\0"sv));
  const auto low = std::ranges::count_if(unpadded, [](unsigned char c) { return c < ' '; });
  if (unpadded.find('\0') != std::string_view::npos && 5 * low > 2 * std::ssize(unpadded))
    return "not UTF-8 from line 1; save it as UTF-8, or give --encoding, such as UTF-16LE";
  const auto controls = std::ranges::count_if(start, [](char c) { return c > 0 && c < '\t'; });
  const bool binary = controls >= 8 && 50 * controls > std::ssize(start);
  return binary && find_invalid_utf8(start) != std::string_view::npos ? "not a text file" : "";
}

/// Whether a file in an archive only describes the data.
bool is_documentation(std::string_view path) {
  const std::string name = fold(path.substr(path.rfind('/') + 1));
  return is_one_of(name.substr(0, name.find('.')), "readme license licence copying") ||
         name.ends_with(".pdf");
}

}  // namespace

TextDecoder::TextDecoder(std::unique_ptr<ByteSource> source, const std::string& encoding, std::string sheet)
    : source_(std::move(source)), wanted_sheet_(std::move(sheet)) {
  if (!encoding.empty()) use(is_one_of(fold(encoding), "utf-8 utf8 utf-8-sig") ? "UTF-8" : encoding);
}

bool TextDecoder::read(std::string& out) {
  if (ended_ && bytes_.empty()) return false;
  ended_ = ended_ || !source_->read(bytes_);
  if (!started_) {
    if (!gather_start()) return true;
    if (is_archive(bytes_) && !source_->in_memory()) open_archive();
    detect_encoding();
  }
  convert(out);
  return true;
}

/// Reads what has arrived, and says whether it is enough to detect the encoding. One line must do, since a
/// pipe's writer may be waiting for the answer to it.
bool TextDecoder::gather_start() {
  constexpr std::size_t enough = 4096;
  while (!ended_ && bytes_.size() < enough && source_->ready()) ended_ = !source_->read(bytes_);
  return ended_ || bytes_.size() >= enough || bytes_.find_first_of("\r\n") != std::string::npos;
}

/// Switches the source to a workbook's sheet, or to the archive's one file.
void TextDecoder::open_archive() {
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
  if (std::ranges::count_if(std::views::keys(members), std::not_fn(is_documentation)) == 1)
    std::erase_if(members, [](const auto& member) { return is_documentation(member.first); });
  if (members.size() != 1) throw SeveralFiles(source_->name(), std::move(members));
  member_ = members.begin()->first;
  source_ = std::make_unique<ByteSource>(source_->name(), std::move(members.begin()->second));
  ended_ = false;
  gather_start();
}

void TextDecoder::detect_encoding() {
  started_ = true;
  for (const auto& [signature, encoding] : byte_order_marks) {
    has_byte_order_mark_ = bytes_.starts_with(signature);
    if (has_byte_order_mark_) return use(encoding);
  }
  if (!encoding_.empty()) return;
  if (const auto kind = binary_kind(bytes_); !kind.empty()) throw Error("{}: is {}", source_->name(), kind);
  use("UTF-8");
}

void TextDecoder::use(std::string_view encoding) {
  encoding_ = encoding;
  converter_.reset();
  if (encoding == "UTF-8") return;
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error("{}: the encoding {} is unknown; `iconv -l` lists those that --encoding takes",
                source_->name(), shown(encoding));
  }
  converter_.reset(converter);
}

std::string TextDecoder::error_message() const {
  return fmt::format(
      "the line is not valid {}; save the file as UTF-8, or give its encoding with --encoding, such as "
      "Windows-1252, Windows-1250, Windows-1251, GB18030, CP932 or CP949",
      encoding_);
}

void TextDecoder::convert(std::string& out) {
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
  for (bool is_done = false; !is_done;) {
    char* to = chunk.data();
    std::size_t room = chunk.size();
    is_done = left == 0;  // then flush: CP1255 and CP1258 buffer a letter in case accents follow
    const auto result = iconv(converter_.get(), is_done && ended_ ? nullptr : &from, &left, &to, &room);
    const int reason = result == static_cast<std::size_t>(-1) ? errno : 0;
    out.append(chunk.data(), to);
    if (reason == EINVAL && !ended_) break;  // the rest of this character is yet to come
    if (reason == 0 || reason == E2BIG) continue;
    out += '\xFF';
    from += std::min(unit, left);
    left -= std::min(unit, left);
  }
  bytes_.erase(0, bytes_.size() - left);
}

}  // namespace heed::datasets::files
