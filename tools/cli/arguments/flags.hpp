#pragma once

#include <heed/datasets/detail/io/strings.hpp>
#include <heed/tasks/task.hpp>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace heed::cli {

using Names = std::vector<std::string>;
using datasets::files::join;
using tasks::detail::UsageError;

/// "--name" is an option, or a switch if its target is a bool. A name without dashes is a positional
/// argument. A flag that is not given leaves its target alone.
struct Flag {
  std::string name;
  std::variant<bool*, int*, float*, std::string*, std::optional<int>*, std::optional<float>*> target;
  std::string help;
  std::string value{};  // what the help calls the value, like "FILE"
  bool required = false;
  Names choices{};                                       // for a string
  double least = std::numeric_limits<double>::lowest();  // for a number
  double most = std::numeric_limits<double>::max();
  std::optional<double> except{};   // an end of that range that is not allowed itself
  Names tasks{};                    // the only ones that it applies to; empty for all
  std::string opposite{};           // a flag that contradicts this one, or replaces a required one
  std::string needs{};              // without which this one means nothing, like "--a" or "--a or --b"
  std::string heading = "Options";  // in the help
};
using Flags = std::vector<Flag>;

/// A flag as the user gave it.
struct Argument {
  const Flag* flag;
  std::string text;
  std::string origin{};  // like "run.toml:3: "; empty for the command line
};
using Arguments = std::vector<Argument>;

/// Puts the value in the flag's target. Throws UsageError if the flag does not take it.
void store(const Argument& argument);

/// Throws UsageError for the first argument that does not apply to `task`.
void check_apply(const Arguments& arguments, std::string_view task);

Flags operator+(Flags first, const Flags& second);
Flags under(const std::string& heading, Flags flags);
Flag needing(std::string other, Flag flag);
Flag opposing(std::string other, Flag flag);
Flag choice_flag(std::string name, std::string* target, std::string help, Names choices,
                 bool required = false);
Flag number_flag(std::string name, decltype(Flag::target) target, std::string help, double least,
                 double most = 1e9, std::optional<double> except = {});
/// `--threads N`, for `set_threads`; 0 stays the default.
Flag threads_flag(int& threads);
Flag json_flag(bool& json);

/// In lower case, with dashes for underscores.
std::string normal_spelling(std::string_view word);

/// "; did you mean 'NAME'?" for the one of `names` that `word` is most like, or nothing if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& names);

}  // namespace heed::cli
