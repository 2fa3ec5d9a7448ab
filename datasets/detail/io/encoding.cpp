#include <uchardet.h>

#include <algorithm>
#include <array>
#include <heed/datasets/detail/io/archive.hpp>
#include <heed/datasets/detail/io/encoding.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <memory>
#include <utility>

namespace heed::datasets::files {

using namespace std::string_view_literals;

std::string_view marked_encoding(std::string_view start) {
  if (start.starts_with(byte_order_mark)) return utf8_name;
  if (start.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (start.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (start.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (start.starts_with("\x84\x31\x95\x33")) return "GB18030";
  return {};
}

std::string_view encoding_of_line_ends(std::string_view start) {
  start = start.substr(0, start.find("\0\0\0"sv));  // padding
  for (const auto& [line_end, name] : {std::pair("\n\0"sv, "UTF-16LE"), std::pair("\0\n"sv, "UTF-16BE")}) {
    std::ptrdiff_t found = 0;
    for (std::size_t at = 0; at < start.size(); at += 2) found += start.substr(at, 2) == line_end ? 1 : 0;
    if (2 * found > std::ranges::count(start, '\n')) return name;
  }
  return {};
}

std::string_view binary_kind(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> marks{{
      {"\xD0\xCF\x11\xE0", "an Excel workbook of the old kind, or one with a password; save it as CSV"},
      {"PAR1\x15", "a Parquet file; save it as CSV or JSON Lines"},
      {"\x1F\x8B", "compressed twice; unpack it"},
      {"\x89HDF", "an HDF5 file, such as a model, and not text"},
  }};
  for (const auto& [mark, kind] : marks) {
    if (start.starts_with(mark)) return kind;
  }
  if (is_archive(start)) return "an archive within a folder or an archive; unpack it";
  const auto controls = std::ranges::count_if(start, [](char c) { return c > 0 && c < '\t'; });
  const bool binary = controls >= 8 && 50 * controls > std::ssize(start);
  return binary && find_invalid_utf8(start) != std::string_view::npos ? "not a text file" : "";
}

std::string guess_encoding(std::string_view sample) {
  // UTF-8 with a damaged line is to be reported with that line, and not read as something else.
  std::ptrdiff_t utf8_lead = 0;
  for (std::size_t start = 0, end = 0; start < sample.size(); start = end + 1) {
    end = std::min(sample.find_first_of("\r\n", start), sample.size());
    const std::string_view line = sample.substr(start, end - start);
    if (!std::ranges::all_of(line, is_ascii))
      utf8_lead += find_invalid_utf8(line) == std::string::npos ? 1 : -1;
  }
  if (utf8_lead >= 0) return std::string(utf8_name);

  const std::unique_ptr<uchardet, void (*)(uchardet_t)> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), sample.data(), sample.size());
  uchardet_data_end(detector.get());
  const std::string_view name = uchardet_get_charset(detector.get());

  // uchardet names standards, but people save Windows' code pages, which have more characters. Its other
  // Latin answers are what it gives for English with a few accents or curly quotes.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> code_pages{{
      {"Windows-1252",
       "ISO-8859-1 ISO-8859-2 ISO-8859-3 ISO-8859-4 ISO-8859-10 ISO-8859-13 ISO-8859-15 ISO-8859-16 "
       "MAC-CENTRALEUROPE IBM852 IBM865 VISCII WINDOWS-1252"},
      {"Windows-1251", "MAC-CYRILLIC WINDOWS-1251"},
      {"Windows-1253", "ISO-8859-7"},
      {"Windows-1254", "ISO-8859-9"},
      {"Windows-1255", "ISO-8859-8"},
      {"CP932", "SHIFT_JIS"},
      {"CP949", "EUC-KR UHC"},
      {"Big5", "BIG5"},
  }};
  const auto* page =
      std::ranges::find_if(code_pages, [&](const auto& row) { return is_one_of(name, row.second); });
  return std::string(page != code_pages.end() ? page->first : name);
}

}  // namespace heed::datasets::files
