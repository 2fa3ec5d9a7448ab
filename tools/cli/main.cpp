#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <csignal>
#include <heed/core/runtime.hpp>
#include <new>

#include "command.hpp"
#include "output.hpp"

namespace heed::cli {
namespace {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(train_command());
  commands.push_back(eval_command());
  commands.push_back(predict_command());

  commands.push_back(data_command());

  commands.push_back(inspect_command());

  commands.push_back(attention_command());

  commands.push_back(bench_command());
  return commands;
}

void print_version() {
  const Runtime in_use = runtime();
  print(fmt::format("heed {}\nBLIS {}, {} kernels\nvector target: {}\nthreads: {}\n", in_use.version,
                    in_use.blis_version, in_use.blis_kernels, in_use.vector_target, in_use.threads));
  if (in_use.blis_kernels == "generic" && in_use.vector_target.starts_with("AVX")) {
    warn("BLIS does not know this CPU and runs its slow generic kernels; install a newer BLIS");
  }
}

template <class Number>
Number parse_number(const Flag& flag, const std::string& text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(number)) {
    throw UsageError("{} takes a {}number, not '{}'", flag.name, std::is_integral_v<Number> ? "whole " : "",
                     text);
  }
  if (number < flag.least) throw UsageError("{} must be at least {}", flag.name, flag.least);
  if (number > flag.most) throw UsageError("{} must be at most {}", flag.name, flag.most);
  return number;
}

std::string choices_of(const Flag& flag) {
  std::string list;
  for (const auto& choice : flag.choices) list += (list.empty() ? "" : "|") + choice;
  return list;
}

void store(const Flag& flag, const std::string& text) {
  if (!flag.choices.empty() && std::ranges::find(flag.choices, text) == flag.choices.end()) {
    throw UsageError("{} takes {}, not '{}'", flag.name, choices_of(flag), text);
  }
  if (auto* const* target = std::get_if<std::string*>(&flag.target)) **target = text;
  if (auto* const* target = std::get_if<int*>(&flag.target)) **target = parse_number<int>(flag, text);
  if (auto* const* target = std::get_if<std::optional<int>*>(&flag.target)) {
    **target = parse_number<int>(flag, text);
  }
  if (auto* const* target = std::get_if<std::optional<float>*>(&flag.target)) {
    **target = parse_number<float>(flag, text);
  }
}

std::string value_name(const Flag& flag) {
  if (!flag.value.empty()) return flag.value;
  if (!flag.choices.empty()) return choices_of(flag);
  if (std::holds_alternative<std::string*>(flag.target)) return "TEXT";
  return std::holds_alternative<std::optional<float>*>(flag.target) ? "X" : "N";
}

void declare(CLI::App& parser, const Flag& flag) {
  if (bool* const* target = std::get_if<bool*>(&flag.target)) {
    parser.add_flag_callback(flag.name, [on = *target] { *on = true; }, flag.help);
    return;
  }
  const CLI::callback_t keep = [&flag](const CLI::results_t& values) {
    store(flag, values.front());
    return true;
  };
  parser.add_option(flag.name, keep, flag.help)->type_name(value_name(flag))->required(flag.required);
}

int run_command_line(int count, const char* const* arguments) {
  const std::vector<Command> commands = all_commands();
  CLI::App parser("Heed trains self-attention models on CPUs.", "heed");
  bool version = false;
  const Flag version_flag{"--version", &version, "Print the version, and the kernels and threads in use"};
  declare(parser, version_flag);
  parser.require_subcommand(0, 1);
  for (const auto& command : commands) {
    CLI::App& subparser = *parser.add_subcommand(command.name, command.summary);
    subparser.footer("Example:\n  " + command.example);
    for (const auto& flag : command.flags) declare(subparser, flag);
  }
  parser.footer("'heed COMMAND --help' lists the flags of a command.");

  try {
    parser.parse(count, arguments);
  } catch (const CLI::CallForHelp&) {
    print(parser.help());
    return 0;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (version) {
    print_version();
    return 0;
  }
  for (const auto& command : commands) {
    if (parser.got_subcommand(command.name)) return command.run();
  }
  std::fputs(parser.help().c_str(), stderr);
  return 2;
}

}  // namespace
}  // namespace heed::cli

int main(int count, char** arguments) {
  using namespace heed::cli;
  // A closed pipe or a file-size limit then shows as a failed write, which is handled.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = run_command_line(count, arguments);
    flush();
    return status;
  } catch (const OutputClosed&) {
    return 0;
  } catch (const UsageError& error) {
    note(fmt::format("heed: {} (see --help)", error.what()));
    return 2;
  } catch (const std::bad_alloc&) {
    std::fputs("heed: out of memory\n", stderr);
    return 1;
  } catch (const std::exception& error) {
    note(fmt::format("heed: {}", error.what()));
    return 1;
  }
}
