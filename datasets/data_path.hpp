#pragma once

#include <string>

namespace heed::datasets {

/// Where tools/fetch-data puts `file` of a data set: under HEED_DATA, or else under data/. With no file, the
/// set's folder. Throws, saying how to get the set, if nothing is there.
std::string data_path(const std::string& set, const std::string& file = {});

}  // namespace heed::datasets
