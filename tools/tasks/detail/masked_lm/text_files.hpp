#pragma once

#include <functional>
#include <heed/tasks/detail/files/reading.hpp>

// The plain text of a masked-lm, where a `path` is a file or a folder of them.
namespace heed::tasks::detail {

using TakeLine = std::function<void(const std::string&)>;

/// The file itself, or those of a folder in the order of their names, without hidden ones and subfolders.
Names text_files(const std::string& path);

/// Gives `take` each line that is not blank, says what was read, and returns the number of those lines.
std::size_t read_text(const Request& request, const std::string& path, const TakeLine& take);
/// The same, but throws if there is no such line.
void survey_text(const Request& request, const std::string& path, const TakeLine& take);

bool is_pipe(const std::string& path);
void refuse_pipe(const std::string& path);

/// Throws UsageError if `output` would become one of the files of `path`.
void check_outside(const std::string& path, const std::string& output);

}  // namespace heed::tasks::detail
