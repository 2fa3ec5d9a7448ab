#include "flags.hpp"

#include <algorithm>
#include <cmath>

namespace heed::cli {
namespace {

template <class Number>
Number number_in(const Argument& argument) {
  const auto& [flag, text, origin] = argument;
  const std::string name = origin + flag->name;
  Number number{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec == std::errc::result_out_of_range) throw UsageError("{} cannot be {}", name, text);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(number)) {
    throw UsageError("{} takes a {}number, not '{}'", name, std::is_integral_v<Number> ? "whole " : "", text);
  }
  const auto refuse = [&](double end, const char* beyond, const char* up_to) {
    throw UsageError("{} must be {} {}", name, flag->except == end ? beyond : up_to, end);
  };
  const auto value = static_cast<double>(number);
  const bool excepted = flag->except == value;
  if (value < flag->least || (excepted && value == flag->least)) refuse(flag->least, "above", "at least");
  if (value > flag->most || excepted) refuse(flag->most, "below", "at most");
  return number;
}

/// The text itself, if the flag takes any.
std::string choice_in(const Argument& argument, const Names& choices) {
  if (choices.empty()) return argument.text;
  const auto choice = std::ranges::find(choices, normal_spelling(argument.text));
  if (choice != choices.end()) return *choice;
  throw UsageError("{}{} takes {}, not '{}'{}", argument.origin, argument.flag->name, join(choices, "|"),
                   argument.text, suggestion(argument.text, choices));
}

}  // namespace

void store(const Argument& argument) {
  const auto& target = argument.flag->target;
  if (argument.text.empty()) throw UsageError("{}{} is empty", argument.origin, argument.flag->name);
  if (auto* const* on = std::get_if<bool*>(&target)) {
    **on = choice_in(argument, {"true", "false"}) == "true";
  } else if (auto* const* text = std::get_if<std::string*>(&target)) {
    **text = choice_in(argument, argument.flag->choices);
  } else if (auto* const* count = std::get_if<int*>(&target)) {
    **count = number_in<int>(argument);
  } else if (auto* const* real = std::get_if<float*>(&target)) {
    **real = number_in<float>(argument);
  } else if (auto* const* whole = std::get_if<std::optional<int>*>(&target)) {
    **whole = number_in<int>(argument);
  } else {
    *std::get<std::optional<float>*>(target) = number_in<float>(argument);
  }
}

void check_apply(const Arguments& arguments, std::string_view task) {
  for (const Argument& argument : arguments) {
    const Names& tasks = argument.flag->tasks;
    if (tasks.empty() || std::ranges::find(tasks, task) != tasks.end()) continue;
    if (!argument.flag->name.starts_with('-')) {
      throw UsageError("{}'{}' is one argument too many for a {}", argument.origin, argument.text, task);
    }
    throw UsageError("{}{} does not apply to a {}, only to a {}", argument.origin, argument.flag->name, task,
                     join(tasks, " or a "));
  }
}

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Flags under(const std::string& heading, Flags flags) {
  for (Flag& flag : flags) flag.heading = heading;
  return flags;
}

Flag needing(std::string other, Flag flag) {
  flag.needs = std::move(other);
  return flag;
}

Flag opposing(std::string other, Flag flag) {
  flag.opposite = std::move(other);
  return flag;
}

Flag choice_flag(std::string name, std::string* target, std::string help, Names choices, bool required) {
  return {std::move(name), target, std::move(help), "", required, std::move(choices)};
}

Flag number_flag(std::string name, decltype(Flag::target) target, std::string help, double least, double most,
                 std::optional<double> except) {
  return {std::move(name), target, std::move(help), "", false, {}, least, most, except};
}

Flag threads_flag(int& threads) {
  return number_flag("--threads", &threads, "Threads to use (default: the CPUs available)", 1, 1024);
}

Flag json_flag(bool& json) {
  return {"--json", &json, "Print JSON"};
}

}  // namespace heed::cli
