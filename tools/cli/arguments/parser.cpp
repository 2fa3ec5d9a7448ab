#include "parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include "options.hpp"

// CLI11 splits the words and writes the help. Values are checked afterwards, those of a file in the same way.
namespace heed::cli {
namespace {

std::string value_name(const Flag& flag) {
  if (!flag.value.empty()) return flag.value;
  if (!flag.choices.empty()) return join(flag.choices, "|");
  if (std::holds_alternative<std::string*>(flag.target)) return "TEXT";
  const bool whole =
      std::holds_alternative<int*>(flag.target) || std::holds_alternative<std::optional<int>*>(flag.target);
  return whole ? "N" : "X";
}

void declare(CLI::App& heed, const Command& command) {
  CLI::App& parser = *heed.add_subcommand(command.name, command.summary);
  parser.footer(fmt::format("Example{}:\n  {}", command.examples.size() > 1 ? "s" : "",
                            join(command.examples, "\n  ")));
  parser
      .add_option("--config", CLI::callback_t(), "Read 'name = value' lines; the command line wins over them")
      ->type_name("FILE");
  for (const Flag& flag : command.flags) {
    const std::string help = flag.help + (flag.tasks.empty() ? "" : " [" + join(flag.tasks, ", ") + "]");
    if (std::holds_alternative<bool*>(flag.target)) {
      parser.add_flag_callback(flag.name, [] {}, help)->group(flag.heading);
    } else {
      parser.add_option(flag.name, CLI::callback_t(), help)->type_name(value_name(flag))->group(flag.heading);
    }
  }
}

/// Flags are marked as required only for the help, since a config file may give them too.
std::string help_of(CLI::App& heed, const std::vector<Command>& commands) {
  for (const Command& command : commands) {
    for (const Flag& flag : command.flags) {
      heed.get_subcommand(command.name)->get_option(flag.name)->required(flag.required);
    }
  }
  return heed.help();
}

/// For `heed train TASK --help`: the command with only that task's flags and example.
Command for_task(Command command, const std::string& task) {
  std::erase_if(command.flags, [&](const Flag& flag) {
    return !flag.tasks.empty() && std::ranges::count(flag.tasks, task) == 0;
  });
  for (Flag& flag : command.flags) {
    flag.tasks.clear();
    if (flag.name == "task") flag.choices = {task};
  }
  std::erase_if(command.examples, [&](const std::string& example) {
    return example.find(" TASK ") == std::string::npos &&
           !example.starts_with(fmt::format("heed {} {} ", command.name, task));
  });
  return command;
}

Names leftovers_of(const CLI::App& parser) {
  Names words = parser.remaining();
  std::erase(words, "--");
  return words;
}

/// Refuses the words that a command's `parser` had no use for. `flags` are those that it knows.
void check_leftovers(const CLI::App& parser, const Names& flags) {
  const Names words = leftovers_of(parser);
  // Flags are checked first, since an unknown flag's value is taken for a positional argument.
  for (const std::string& word : words) {
    if (!word.starts_with('-')) continue;
    const std::string name = word.substr(0, word.find('='));
    const bool is_text = name.find(' ') != std::string::npos;
    throw UsageError(
        "'{}' is not a flag of heed {}{}", name, parser.get_name(),
        is_text ? "; a text that starts with a dash goes last, after --" : suggestion(name, flags));
  }
  if (words.empty()) return;
  const bool takes_text = parser.get_option_no_throw("text") != nullptr;
  throw UsageError("'{}' is one argument too many{}", words.front(),
                   takes_text ? "; put the text in quotes" : "");
}

bool is_overridden(const Flag& flag, const Arguments& arguments) {
  return std::ranges::any_of(arguments, [&](const Argument& argument) {
    return argument.flag == &flag || argument.flag->opposite == flag.name ||
           flag.opposite == argument.flag->name;
  });
}

void check_combination(const Command& command, const Arguments& arguments) {
  const auto given = [&](const std::string& name) {
    return std::ranges::any_of(arguments, [&](const Argument& argument) {
      const auto* const* on = std::get_if<bool*>(&argument.flag->target);
      return argument.flag->name == name && (on == nullptr || **on);
    });
  };
  for (const auto& [flag, text, origin] : arguments) {
    if (!given(flag->name)) continue;
    if (given(flag->opposite))
      throw UsageError("{}{} does not go with {}", origin, flag->name, flag->opposite);
    const auto is_given = [&](std::string_view name) { return given(std::string(name)); };
    if (flag->needs.empty() || std::ranges::any_of(datasets::files::split_words(flag->needs), is_given))
      continue;
    throw UsageError("{}{} needs {}", origin, flag->name, flag->needs);
  }
  for (const Flag& flag : command.flags) {
    if (!flag.required || given(flag.name) || given(flag.opposite)) continue;
    throw UsageError("{} needs {}{}", command.name, flag.name.starts_with('-') ? flag.name + " " : "",
                     value_name(flag));
  }
}

Arguments arguments_of(const CLI::App& parser, const Command& command, const std::vector<Command>& commands) {
  Names names{"--help", "--config"};
  Arguments typed;
  for (const Flag& flag : command.flags) {
    if (flag.name.starts_with('-')) names.push_back(flag.name);
    const CLI::Option& option = *parser.get_option(flag.name);
    if (option.count() > 1) throw UsageError("{} is given twice", flag.name);
    if (option.count() == 0) continue;
    const std::string& text = option.results().back();
    // CLI11 takes the next word for the value, even if it is a flag.
    if (flag.name.starts_with('-') && text.starts_with("--")) throw UsageError("{} needs a value", flag.name);
    typed.push_back({&flag, text});
  }
  check_leftovers(parser, names);

  Arguments arguments = typed;
  for (const std::string& file : parser.get_option("--config")->results()) {
    for (const Argument& argument : read_config(file, command, commands)) {
      if (!is_overridden(*argument.flag, typed)) arguments.push_back(argument);
    }
  }
  for (const Argument& argument : arguments) store(argument);
  check_combination(command, arguments);
  return arguments;
}

}  // namespace

Invocation parse(const std::vector<Command>& commands, int count, const char* const* words) {
  Invocation invocation;
  CLI::App heed("Heed trains self-attention models on CPUs.", "heed");
  heed.allow_extras()->require_subcommand(0, 1);
  heed.get_formatter()->column_width(32);
  heed.option_defaults()->take_all();
  heed.add_flag_callback(
      "--version", [&] { invocation.version = true; },
      "Print the version, the kernels and the optional parts");
  for (const Command& command : commands) declare(heed, command);
  heed.footer(
      "'heed COMMAND --help' lists the flags of a command, and 'heed train TASK --help' those of a "
      "task.\n\nExample:\n  " +
      commands.front().examples.front());
  try {
    heed.parse(count, words);
  } catch (const CLI::CallForHelp&) {
    for (const Command& command : commands) {
      const CLI::Option* task = heed.get_subcommand(command.name)->get_option_no_throw("task");
      if (task == nullptr || task->count() == 0) continue;
      const BuiltInTask* named = built_in_task(normal_spelling(task->results().front()));
      const std::array asking{words[0], command.name.c_str(), "--help"};
      if (named != nullptr) return parse({for_task(command, named->name)}, asking.size(), asking.data());
    }
    return {.help = help_of(heed, commands)};
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();  // like "--out: 1 required FILE missing"
    throw UsageError("{} needs a value", message.substr(0, message.find(':')));
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }

  Names names = names_of(commands);
  names.insert(names.end(), {"--help", "--version"});
  if (const Names stray = leftovers_of(heed); !stray.empty()) {
    if (!heed.get_subcommands().empty()) throw UsageError("'{}' is one argument too many", stray.front());
    throw UsageError("'{}' is not a command of heed{}", stray.front(), suggestion(stray.front(), names));
  }
  for (const Command& command : commands) {
    if (invocation.version || !heed.got_subcommand(command.name)) continue;
    return {&command, arguments_of(*heed.get_subcommand(command.name), command, commands)};
  }
  if (invocation.version) return invocation;
  throw UsageError("name a command: {}", join(names_of(commands), ", "));
}

}  // namespace heed::cli
