#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <heed/datasets/detail/io/archive.hpp>
#include <heed/datasets/detail/io/strings.hpp>

namespace heed::datasets::files {
namespace {

bool is_compressed(std::string_view start) {
  return start.starts_with("\xFD\x37zXZ") || start.starts_with("\x28\xB5\x2F\xFD") ||
         start.starts_with("\x50\x2A\x4D\x18") ||
         (start.starts_with("BZh") && start.substr(3).find("1AY&SY") == 1);
}

std::string member_path(const char* name) {
  std::string path;
  for (const std::string_view part : split_at(name == nullptr ? "" : name, '/')) {
    if (!part.empty() && part != "." && part != "..") path.append(path.empty() ? "" : "/").append(part);
  }
  return path;
}

}  // namespace

bool is_archive(std::string_view start) {
  return is_compressed(start) || start.starts_with("PK\x03\x04") ||
         (start.size() >= 512 && start.substr(257, 5) == "ustar" && start.substr(0, 257).ends_with('\0'));
}

bool is_hidden(std::string_view path) {
  return std::ranges::any_of(split_at(path, '/'), [](std::string_view part) {
    return part.starts_with('.') || is_one_of(part, "Thumbs.db desktop.ini __MACOSX");
  });
}

Members unpack(const std::string& path) {
  ByteSource source(path);  // it undoes gzip, whose checksum libarchive would not check
  return unpack(source, {});
}

Members unpack(ByteSource& source, std::string start) try {
  const std::string bytes = std::move(start) + source.read_all();
  // libarchive gives names in the thread's locale.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const std::unique_ptr<std::remove_pointer_t<locale_t>, locale_t (*)(locale_t)> locale(uselocale(utf8),
                                                                                        uselocale);
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  for (const auto support :
       {archive_read_support_format_tar, archive_read_support_format_zip, archive_read_support_filter_xz,
        archive_read_support_filter_bzip2, archive_read_support_filter_zstd}) {
    support(reader.get());
  }
  if (is_compressed(bytes)) archive_read_support_format_raw(reader.get());
  const auto require = [&](bool holds) {
    if (holds) return;
    const char* cause = archive_error_string(reader.get());
    throw Error("{}: is not a tar or zip archive, or is damaged or cut short ({})", source.name(),
                printable(trim(cause == nullptr ? "unreadable" : cause)));
  };
  require(archive_read_open_memory(reader.get(), bytes.data(), bytes.size()) == ARCHIVE_OK);

  Members members;
  std::size_t total = 0;
  std::array<char, 1U << 16U> chunk;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    require(status == ARCHIVE_OK || status == ARCHIVE_WARN);
    const std::string name = member_path(archive_entry_pathname(entry));
    const char* link = archive_entry_hardlink(entry);
    const auto linked = link == nullptr ? members.end() : members.find(member_path(link));
    std::string content = linked == members.end() ? "" : linked->second;
    source.check_expansion(total += 512 + name.size() + content.size());
    for (la_ssize_t count = 0; (count = archive_read_data(reader.get(), chunk.data(), chunk.size())) != 0;) {
      require(count > 0);
      source.check_expansion(total += count);
      content.append(chunk.data(), count);
    }
    if (!name.empty() && (linked != members.end() || archive_entry_filetype(entry) == AE_IFREG))
      members[name] = std::move(content);
  }
  return members;
} catch (const std::bad_alloc&) {
  throw Error("{}: there is not enough memory to unpack it", source.name());
}

}  // namespace heed::datasets::files
