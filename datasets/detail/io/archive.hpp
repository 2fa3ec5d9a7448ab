#pragma once

#include <heed/core/error.hpp>
#include <heed/datasets/detail/io/bytes.hpp>
#include <map>
#include <string_view>

namespace heed::datasets::files {

/// The bytes of each regular file in an archive, by its path there.
using Members = std::map<std::string, std::string>;

/// Whether these are the first bytes of tar, zip, xz, bzip2 or zstd.
bool is_archive(std::string_view start);

/// Reads an archive, gzipped or not, into memory. A hard link is its file; a symbolic one is left out. A file
/// that is only compressed gives one member. Throws if it is damaged or unpacks past the limit.
Members unpack(const std::string& path);
/// The same, where `start` has been read from `source` already.
Members unpack(ByteSource& source, std::string start);

/// Whether a part of this path is hidden, or is what operating systems leave behind.
bool is_hidden(std::string_view path);

/// An archive that is not one data file. It may still be a folder of classes.
class SeveralFiles : public Error {
 public:
  SeveralFiles(const std::string& name, Members members)
      : Error("{}: is an archive of {} files; unpack it and name one", name, members.size()),
        members(std::make_shared<Members>(std::move(members))) {}
  std::shared_ptr<Members> members;
};

// Excel's .xlsx (ECMA-376) is a zip archive of XML files. workbook.cpp reads the cells' stored values, and
// writes dates as in ISO 8601.

bool is_workbook(const Members& members);

struct Sheet {
  std::string description;
  std::string csv;  // with a byte-order mark, and a row for each of the sheet's
};

/// The sheet with this name or number, or else the first that is not hidden. `source` is the workbook's file,
/// whose limit on unpacking also holds for the result.
Sheet read_sheet(const Members& workbook, const std::string& wanted, const ByteSource& source);

}  // namespace heed::datasets::files
