#pragma once

#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace heed::test {

/// The tiny models of tests/fixtures/published, and what `transformers` says that they answer.
struct Published {
  nlohmann::json expected = nlohmann::json::parse(read_file(folder("expected.json")));
  nlohmann::json answers = expected["answers"];
  std::string sentence = expected["sentence"];
  TemporaryFolder work;

  static std::string folder(const std::string& name) {
    return source_path("tests/fixtures/published/" + name);
  }
  static nlohmann::json json_in(const std::string& file) { return nlohmann::json::parse(read_file(file)); }

  /// A copy of the folder `source`, with members of one JSON file set. The next copy replaces it.
  std::string edited(const std::string& source, const std::string& file, const char* changes) const {
    const std::string copy = work / "edited";
    std::filesystem::remove_all(copy);
    std::filesystem::copy(source, copy, std::filesystem::copy_options::recursive);
    const std::string path = copy + "/" + file;
    nlohmann::json contents = std::filesystem::exists(path) ? json_in(path) : nlohmann::json::object();
    contents.merge_patch(nlohmann::json::parse(changes));
    work.write("edited/" + file, contents.dump());
    return work / "edited";
  }
};

}  // namespace heed::test
