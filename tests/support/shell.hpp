#pragma once

#include <fmt/format.h>
#include <boost/test/unit_test.hpp>

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/support.hpp"

namespace heed::test {

inline std::vector<std::string> split(const std::string& text, char separator = '\n') {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

/// A folder with the settings of a tiny model in tiny.toml, and a shell there that finds `heed`.
struct Shell {
  Shell() {
    folder.write(
        "tiny.toml",
        "width = 16\nheads = 2\nlayers = 1\nbatch-tokens = 150\nlearning-rate = 0.01\ndropout = 0\n");
  }

  Outcome shell(const std::string& script) const {
    return run(fmt::format("cd '{}'; export OMP_NUM_THREADS=1 PATH='{}':\"$PATH\"\n{}",
                           folder.path().string(), build_path(""), script));
  }
  std::string output(const std::string& script) const {
    const Outcome outcome = shell(script);
    BOOST_REQUIRE_MESSAGE(outcome.status == 0, script << '\n' << outcome.err);
    return outcome.out;
  }
  nlohmann::json json(const std::string& script) const {
    return nlohmann::json::parse(output(script + " --json"));
  }
  void refuses(const std::string& script, std::string_view message, int status = 1) const {
    const Outcome outcome = shell(script);
    BOOST_TEST(outcome.status == status, script);
    BOOST_TEST(contains(outcome.err, message), "no '" << message << "' in: " << outcome.err);
  }

  TemporaryFolder folder;
};

}  // namespace heed::test
