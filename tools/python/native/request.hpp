#pragma once

#include <nanobind/nanobind.h>

#include <heed/tasks/task.hpp>

namespace heed::python {

/// A str as UTF-8, or bytes as they are. `name` is for the error.
std::string text_of(nanobind::handle value, std::string_view name);

/// The request that the command's flags would give, from their names with underscores. A value of None is
/// left out. Throws for a name that the task's `command` does not take, or a value of the wrong type.
tasks::Request request_of(const nanobind::dict& flags, const tasks::detail::BuiltInTask* task,
                          std::string_view command);

}  // namespace heed::python
