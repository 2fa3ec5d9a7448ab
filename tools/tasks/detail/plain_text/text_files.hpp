#pragma once

#include <heed/tasks/detail/files/reading.hpp>

// The plain text that language models learn from, where a `path` is a file or a folder of them.
namespace heed::tasks::detail {

/// The file itself, or those of a folder in the order of their names, without hidden ones and subfolders.
Names text_files(const std::string& path);

/// Throws if the file is named as a table, JSON or a treebank.
void refuse_structured(const std::string& file);
void refuse_pipe(const std::string& path);

/// Reads every text of a run once, to say what it is and to find its faults before any long work. It warns of
/// lines to score that are also learned, among those of at least `least_bytes`.
void survey_texts(const Request& request, std::size_t least_bytes = 0);

/// The `text_files` of `request.data`, after the same checks.
Names files_to_score(const Request& request);

/// Writes each line that is not blank.
void write_text_as_json(const Request& request);

}  // namespace heed::tasks::detail
