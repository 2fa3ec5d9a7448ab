#include <filesystem>
#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/tasks/detail/plain_text/text_files.hpp>
#include <heed/tasks/detail/report/report_data.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <unordered_map>

namespace heed::tasks::detail {
namespace {

using TakeLine = std::function<void(const std::string&)>;

bool is_hidden(const std::filesystem::path& path) {
  return path.filename().string().starts_with('.');
}

datasets::ReadSummary read_text_file(const std::string& file, const std::string& encoding,
                                     const TakeLine& take) {
  refuse_structured(file);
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

/// Gives `take` each line that is not blank, says what was read, and returns the number of those lines.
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

/// Throws UsageError if `output` would become one of the files of `path`.
void check_outside(const std::string& path, const std::string& output) {
  if (output.empty() || is_hidden(output)) return;
  std::error_code missing;
  if (std::filesystem::equivalent(std::filesystem::absolute(output).parent_path(), path, missing)) {
    throw UsageError("{} would lie in the folder {}, and be read as text next time: put it elsewhere", output,
                     path);
  }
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

void refuse_structured(const std::string& file) {
  using enum datasets::Format;
  const auto format = datasets::files::format_by_extension(file);
  if (format != csv && format != tsv && format != jsonl && format != conllu) return;
  throw Error(
      "{}: a language model reads plain text, and would take in this format's syntax too; save the texts "
      "alone as a .txt file, or rename it if the syntax is what you want",
      file);
}

void refuse_pipe(const std::string& path) {
  if (is_pipe(path))
    throw Error("{}: training reads its text more than once, so it needs a file, not a pipe", path);
}

void survey_texts(const Request& request, std::size_t least_bytes) {
  for (const std::string& path : {request.data.file, request.dev.file, request.test.file}) {
    refuse_pipe(path);
    check_outside(path, request.training.out);
    check_outside(path, request.command.page);
  }
  // Lines go by their hashes, and only those to score are kept: the training text may be larger than memory.
  const std::hash<std::string> hash;
  std::unordered_map<std::size_t, bool> is_learned;
  const auto lines_to_score = [&](const std::string& path) {
    std::vector<std::size_t> lines;
    if (!path.empty())
      survey_text(request, path, [&](const std::string& line) {
        if (line.size() >= least_bytes) lines.push_back(hash(line));
      });
    for (const std::size_t line : lines) is_learned[line] = false;
    return lines;
  };
  const auto dev = lines_to_score(request.dev.file);
  const auto test = lines_to_score(request.test.file);
  survey_text(request, request.data.file, [&](const std::string& line) {
    if (const auto found = is_learned.find(hash(line)); found != is_learned.end()) found->second = true;
  });
  const auto learned = [&](std::size_t line) { return is_learned.at(line); };
  warn_of_overlap(request.training, "dev", dev.size(), std::ranges::count_if(dev, learned));
  warn_of_overlap(request.training, "test", test.size(), std::ranges::count_if(test, learned));
}

Names files_to_score(const Request& request) {
  const std::string& path = request.data.file;
  check_outside(path, request.command.page);
  if (!is_pipe(path)) survey_text(request, path, [](const std::string&) {});
  return text_files(path);
}

void write_text_as_json(const Request& request) {
  read_text(request, request.data.file,
            [&](const std::string& line) { write(request, json_line({{"text", line}})); });
}

}  // namespace heed::tasks::detail
