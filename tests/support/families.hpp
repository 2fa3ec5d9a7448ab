#pragma once

#include <heed/core/tensor.hpp>
#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace heed::test {

/// The tiny models of tests/fixtures/families, and what `transformers` says that they answer.
struct Families {
  nlohmann::json expected =
      nlohmann::json::parse(read_file(source_path("tests/fixtures/families/expected.json")));
  std::string sentence = expected["sentence"];
  std::string other = expected["other"];

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const auto& family : expected["answers"].items()) all.push_back(family.key());
    return all;
  }

  static std::string folder(const std::string& family, const std::string& head = "classifier") {
    return source_path("tests/fixtures/families/" + family + "/" + head);
  }

  const nlohmann::json& answers(const std::string& family, const std::string& head = "classifier") const {
    return expected["answers"][family][head];
  }

  Tensor tensor(const std::string& family, const std::string& head, const char* name) const {
    const std::vector<float> values = answers(family, head)[name];
    return {{std::ssize(values)}, values};
  }
};

}  // namespace heed::test
