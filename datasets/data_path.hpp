#pragma once

#include <string>

namespace heed::datasets {

/// Where tools/fetch-data puts `file` of a data set: under HEED_DATA, or else under data/. With no file, the
/// set's folder. Failing that, the same under /usr/share/datasets, where Debian's packages of data put
/// theirs. Throws, saying how to get the set, if it is in neither place.
std::string data_path(const std::string& set, const std::string& file = {});

}  // namespace heed::datasets
