#pragma once

#include <string>

namespace heed::datasets {

/// Where tools/fetch-data puts `file` of a data set: under HEED_DATA, or else under data/. With no file, the
/// set's folder. Failing that, the same under /usr/share/datasets, where Debian's packages of data put
/// theirs. Throws, saying how to get the set, if neither folder has it.
std::string data_path(const std::string& set, const std::string& file = {});

/// The folder of a published model, by a name like "sentence-transformers/all-MiniLM-L6-v2": under models/ in
/// the data folder, or else in Hugging Face's cache. A path that exists is returned as it is. Nothing is
/// downloaded: it throws, with the command that fetches the model.
std::string model_path(const std::string& name);

}  // namespace heed::datasets
