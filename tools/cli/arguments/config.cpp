#include <algorithm>

#include "parser.hpp"

// No library reads all of this format. TOML has no bare words. inih cuts a line at 200 bytes and at " ;",
// even inside quotes, and only Debian's build can be told not to. CLI11 does not give an error's line.
namespace heed::cli {
namespace {

using datasets::files::trim;

/// A comment starts at a '#' that is not inside a word.
std::string_view without_comment(std::string_view text) {
  return trim(text.substr(0, text.starts_with('#') ? 0 : std::min(text.find(" #"), text.find("\t#"))));
}

/// What follows the equals sign, less its quotes and comment.
std::string value_in(std::string_view text, const std::string& origin) {
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    if (without_comment(text).empty()) throw UsageError("{}the value is missing", origin);
    return std::string(without_comment(text));
  }
  const std::size_t end = text.find(text.front(), 1);
  if (end == std::string_view::npos) throw UsageError("{}the quote is never closed", origin);
  if (!without_comment(text.substr(end + 1)).empty()) throw UsageError("{}text follows the quote", origin);
  return std::string(text.substr(1, end - 1));
}

std::string key_of(const Flag& flag) {
  return flag.name.substr(flag.name.find_first_not_of('-'));
}

const Flag& flag_for(std::string_view key, const Command& command, const std::string& origin) {
  Names keys;
  for (const Flag& flag : command.flags) {
    keys.push_back(key_of(flag));
    if (keys.back() == normal_spelling(key)) return flag;
  }
  throw UsageError("{}'{}' is not a setting of heed {}{}", origin, key, command.name, suggestion(key, keys));
}

}  // namespace

Arguments read_config(const std::string& file, const Command& command, const std::vector<Command>& commands) {
  const Names all_commands = names_of(commands);
  datasets::LineReader reader(file);
  Arguments arguments;
  std::string heading;
  int number = 0;
  for (std::string line; reader.next(line);) {
    const std::string origin = fmt::format("{}:{}: ", file, ++number);
    const std::string_view content = without_comment(line);
    if (content.empty()) continue;
    if (content.starts_with('[') && content.ends_with(']')) {
      heading = trim(content.substr(1, content.size() - 2));
      if (std::ranges::count(all_commands, heading) > 0) continue;
      throw UsageError("{}'{}' is not a command{}", origin, heading, suggestion(heading, all_commands));
    }
    if (content.find('=') == std::string_view::npos) {
      throw UsageError("{}expected 'name = value' or '[command]'", origin);
    }
    if (!heading.empty() && heading != command.name) continue;

    const std::string_view whole = line;
    const std::size_t equals = whole.find('=');
    const std::string_view key = trim(whole.substr(0, equals));
    const auto has_key = [&](const Command& any) {
      return std::ranges::count(any.flags, normal_spelling(key), key_of) > 0;
    };
    if (heading.empty() && !has_key(command) && std::ranges::any_of(commands, has_key)) continue;
    const Flag& flag = flag_for(key, command, origin);
    if (std::ranges::count(arguments, &flag, &Argument::flag) > 0) {
      throw UsageError("{}{} is set twice", origin, flag.name);
    }
    arguments.push_back({&flag, value_in(trim(whole.substr(equals + 1)), origin), origin});
  }
  return arguments;
}

}  // namespace heed::cli
