#pragma once

#include <functional>
#include <heed/core/error.hpp>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// A command is plain data, so that only main.cpp has to compile the parser. To add one, write a function that
// returns a Command, declare it at the end of this file and list it in main.cpp.
namespace heed::cli {

/// "--name" is an option, or a switch if its target is a bool. A name without dashes is a positional
/// argument. A flag that is not given leaves its target alone.
struct Flag {
  std::string name;
  std::variant<bool*, int*, std::string*, std::optional<int>*, std::optional<float>*> target;
  std::string help;
  std::string value{};  // what the help calls the value, like "FILE"
  bool required = false;
  std::vector<std::string> choices{};                    // for a string
  double least = std::numeric_limits<double>::lowest();  // for a number
  double most = std::numeric_limits<double>::max();
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Flag> flags;
  /// Returns the exit status, and owns what the flags point to. An exception gives status 1.
  std::function<int()> run;
};

/// Flags that make no sense together. Gives exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// `--threads N`, for `set_threads`; 0 stays the default.
inline Flag threads_flag(int& threads) {
  return {.name = "--threads",
          .target = &threads,
          .help = "Threads to use (default: the CPUs available)",
          .least = 1,
          .most = 1024};
}

inline Flag json_flag(bool& json) {
  return {.name = "--json", .target = &json, .help = "Print JSON"};
}

Command train_command();
Command eval_command();
Command predict_command();
Command data_command();
Command inspect_command();
Command attention_command();
Command bench_command();

}  // namespace heed::cli
