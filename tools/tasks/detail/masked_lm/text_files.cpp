#include <filesystem>
#include <heed/tasks/detail/masked_lm/text_files.hpp>

namespace heed::tasks::detail {
namespace {

bool is_hidden(const std::filesystem::path& path) {
  return path.filename().string().starts_with('.');
}

datasets::ReadSummary read_text_file(const std::string& file, const std::string& encoding,
                                     const TakeLine& take) {
  datasets::detail::LineStream reader(file, encoding);
  datasets::ReadSummary summary{{.path = reader.name()}, datasets::Format::text};
  for (std::string line; reader.next(line);) {
    if (datasets::files::is_blank(line)) continue;
    take(line);
    ++summary.examples;
  }
  summary.encoding = reader.encoding();
  summary.gzipped = reader.gzipped();
  return summary;
}

void warn_of_subfolders(const Request& request, const std::string& folder) {
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_directory() && !is_hidden(entry.path())) names.push_back(entry.path().filename());
  }
  if (names.empty()) return;
  warn(request, fmt::format("{}: subfolders are not read; it has {}, such as '{}'", folder, names.size(),
                            std::ranges::min(names)));
}

}  // namespace

Names text_files(const std::string& path) {
  if (path.empty()) return {};
  if (!std::filesystem::is_directory(path)) return {path};
  Names files;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (entry.is_regular_file() && !is_hidden(entry.path())) files.push_back(entry.path());
  }
  if (files.empty()) throw Error("{}: this folder holds no files", path);
  std::ranges::sort(files);
  return files;
}

std::size_t read_text(const Request& request, const std::string& path, const TakeLine& take) {
  const bool is_folder = std::filesystem::is_directory(path);
  if (is_folder) warn_of_subfolders(request, path);
  const Names files = text_files(path);
  std::size_t lines = 0;
  for (const std::string& file : files) {
    const datasets::ReadSummary summary = read_text_file(file, request.reading.encoding, take);
    if (!is_folder) announce(request, summary);  // a folder may hold thousands
    lines += summary.examples;
  }
  if (is_folder)
    note(request, fmt::format("{}: {} examples (text; files read: {})", path, lines, files.size()));
  return lines;
}

void survey_text(const Request& request, const std::string& path, const TakeLine& take) {
  if (read_text(request, path, take) == 0) throw Error("{}: there is no text in it", path);
}

bool is_pipe(const std::string& path) {
  std::error_code missing;
  return path == "-" || std::filesystem::is_other(path, missing);
}

void refuse_pipe(const std::string& path) {
  if (is_pipe(path))
    throw Error("{}: pre-training reads its text more than once, so it needs a file, not a pipe", path);
}

void check_outside(const std::string& path, const std::string& output) {
  if (output.empty() || is_hidden(output)) return;
  std::error_code missing;
  if (std::filesystem::equivalent(std::filesystem::absolute(output).parent_path(), path, missing)) {
    throw UsageError("{} would lie in the folder {}, and be read as text next time: put it elsewhere", output,
                     path);
  }
}

}  // namespace heed::tasks::detail
