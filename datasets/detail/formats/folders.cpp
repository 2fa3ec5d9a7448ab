#include <algorithm>
#include <filesystem>
#include <heed/datasets/detail/formats/folders.hpp>
#include <heed/datasets/detail/io/bytes.hpp>
#include <heed/datasets/detail/io/encoding.hpp>
#include <heed/datasets/detail/io/input.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <set>

namespace heed::datasets::files {
namespace {

using Path = std::filesystem::path;

constexpr std::string_view unlabelled_class = "unsup";

/// What the folder holds, sorted, less what operating systems leave behind.
std::vector<Path> entries_of(const Path& folder, ReadSummary& summary) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    const std::string name = at->path().filename();
    if (name.starts_with('.') || is_one_of(name, "Thumbs.db desktop.ini __MACOSX")) {
      count_skipped(summary, "a hidden or system file", 0);
    } else {
      entries.push_back(at->path());
    }
  }
  if (error) throw Error("{}: cannot read: {}", folder.string(), error.message());
  std::ranges::sort(entries);
  return entries;
}

/// The start of a file, if that is text in none of the Unicode encodings.
std::string start_unless_unicode(const Path& file) {
  std::string start;
  try {
    ByteSource source(file);
    while (source.read(start) && start.size() < encoding_sample_bytes) {
    }
  } catch (const Error&) {
    return {};  // it is reported when the text is read
  }
  // A sample must not end inside a character.
  if (start.size() >= encoding_sample_bytes) start.erase(start.find_last_of("\r\n ") + 1);
  const bool is_other = find_invalid_utf8(start) != std::string::npos && marked_encoding(start).empty() &&
                        unmarked_utf16(start).empty() && binary_kind(start).empty();
  return is_other ? start : std::string();
}

/// One guess for all the files that are not Unicode: a single short text says too little.
struct SharedEncoding {
  std::set<Path> files;
  std::string name;

  SharedEncoding() = default;
  explicit SharedEncoding(const std::vector<Path>& classes) {
    std::string sample;
    for (const Path& folder : classes) {
      if (!is_folder(folder) || folder.filename() == unlabelled_class) continue;
      ReadSummary uncounted;
      for (const Path& file : entries_of(folder, uncounted)) {
        if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) continue;
        const std::string start = start_unless_unicode(file);
        if (start.empty()) continue;
        files.insert(file);
        if (sample.size() < encoding_sample_bytes) sample.append(start) += '\n';
      }
    }
    name = likeliest_encoding(sample);
    if (name.empty() || name == utf8_name) files.clear();
  }
};

std::string read_text(const Path& file, const ReadOptions& options, const SharedEncoding& shared,
                      ReadSummary& summary) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) throw Error("{}: is not a file", file.string());
  const bool shares_guess = shared.files.contains(file);
  LineReader reader(file, shares_guess ? shared.name : options.encoding);
  std::string text;
  for (std::string line; reader.next(line);) {
    text.append(line) += '\n';
    if (text.size() > limits::line_bytes) {
      throw Error("{}: the text is longer than the limit of {} MiB", file.string(),
                  limits::line_bytes >> 20U);
    }
  }
  if (text.size() > limits::tokens && split_words(text).size() > limits::tokens) {
    throw Error("{}: the text is past the limit of {} tokens", file.string(), limits::tokens);
  }
  if (summary.encoding.find(reader.encoding()) == std::string::npos) {
    summary.encoding += (summary.encoding.empty() ? "" : " and ") + reader.encoding();
  }
  summary.encoding_guessed = summary.encoding_guessed || shares_guess || reader.encoding_guessed();
  summary.gzipped = summary.gzipped || reader.gzipped();
  return std::string(trim(text));
}

void read_class(const Path& folder, const ReadOptions& options, const SharedEncoding& shared,
                Dataset<LabelledText>& data) {
  const std::vector<Path> texts = entries_of(folder, data.summary);
  const std::string label = folder.filename();
  if (label == unlabelled_class)
    return count_skipped(data.summary, "in unsup/, IMDb's unlabelled texts", 0, texts.size());
  if (find_invalid_utf8(label) != std::string::npos)
    throw Error("{}: the name is not UTF-8", printable(folder.string()));
  if (texts.empty()) count_skipped(data.summary, "an empty folder", 0);
  for (const Path& file : texts) {
    if (is_folder(file)) {
      throw Error(
          "{}: is a folder where a text should be; name the folder that holds the classes, perhaps {}",
          file.string(), folder.string());
    }
    try {
      if (std::string text = read_text(file, options, shared, data.summary); text.empty()) {
        count_skipped(data.summary, "an empty file", 0);
      } else {
        data.examples.push_back({.text = std::move(text), .label = label});
      }
    } catch (const Error&) {
      if (!options.skip_invalid) throw;
      count_skipped(data.summary, "a file that cannot be read as text", 0);
    }
  }
}

}  // namespace

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_directory(path, ignored);
}

Dataset<LabelledText> read_folders(const std::string& path, const ReadOptions& options) {
  Dataset<LabelledText> data{.summary = {.path = path, .format = Format::folders}};
  const std::vector<Path> entries = entries_of(path, data.summary);
  if (std::ranges::none_of(entries, [](const Path& entry) { return is_folder(entry); })) {
    throw Error("{}: is a folder, but holds no folder for each class", path);
  }
  const SharedEncoding shared = options.encoding.empty() ? SharedEncoding(entries) : SharedEncoding();
  for (const Path& entry : entries) {
    if (is_folder(entry)) {
      read_class(entry, options, shared, data);
    } else {
      count_skipped(data.summary, "a file outside the classes' folders", 0);
    }
  }
  if (data.summary.encoding.empty()) data.summary.encoding = utf8_name;
  return data;
}

}  // namespace heed::datasets::files
