#include <algorithm>
#include <filesystem>
#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/io/limits.hpp>

namespace heed::datasets::files {
namespace {

struct FolderEntry {
  std::string path;
  bool is_folder = false;
};

class ClassReader {
 public:
  ClassReader(const std::string& path, const ReadOptions& options, Members* archive)
      : options_(options), archive_(archive), data_{.summary = {{.path = path}, Format::folders}} {}

  Dataset<TextExample> read() {
    const std::string& path = data_.summary.path;
    std::vector<std::string> classes = folders_in(root());
    // Data sets come wrapped in a folder or two, often beside a README.
    const auto holds_folders = [&](const std::string& folder) {
      return std::ranges::any_of(entries_of(folder), &FolderEntry::is_folder);
    };
    for (int depth = 0; depth < limits::folder_depth && classes.size() == 1 && holds_folders(classes.front());
         ++depth) {
      data_.summary.columns = "classes in " + printable(classes.front());
      classes = folders_in(classes.front());
    }
    if (classes.empty()) {
      throw Error("{}: holds no folder for each class; {}name one data file", path, unpack_first());
    }
    for (const std::string& folder : classes) read_class(folder);
    const std::size_t empty =
        std::erase_if(data_.examples, [](const auto& example) { return example.text.empty(); });
    if (empty > invalid_) count_skipped(data_.summary, "an empty file", 0, empty - invalid_);
    if (data_.summary.encoding.empty()) data_.summary.encoding = "UTF-8";
    return std::move(data_);
  }

  Dataset<TextExample> read_every_file() {
    add_files(root(), 0);
    return std::move(data_);
  }

 private:
  std::string root() const {
    return data_.summary.path.substr(0, data_.summary.path.find_last_not_of('/') + 1);
  }

  void add_files(const std::string& folder, int depth) {
    if (depth > limits::folder_depth)
      throw Error("{}: is nested past the limit of {} folders", printable(folder), limits::folder_depth);
    for (const auto& [entry, is_subfolder] : entries_of(folder)) {
      if (!is_subfolder) {
        add_file(entry, printable(entry.substr(root().size() + 1)));
      } else if (std::error_code ignored;
                 archive_ == nullptr && std::filesystem::is_symlink(entry, ignored)) {
        count_skipped(data_.summary, "a link to a folder", 0);
      } else {
        add_files(entry, depth + 1);
      }
    }
  }

  void add_file(const std::string& file, const std::string& label) {
    data_.examples.push_back({.labels = {label}, .file = printable(file)});
    try {
      data_.examples.back().text = decoded(printable(file), bytes_of(file), options_.encoding);
    } catch (const Error&) {
      if (!options_.skip_invalid) throw;
      ++invalid_;
      count_skipped(data_.summary, "a file that cannot be read as text", 0);
    }
  }

  const char* unpack_first() const { return archive_ == nullptr ? "" : "unpack the archive and "; }

  /// An archive's members are named as if it were a folder.
  std::string member_at(const std::string& path) const { return path.substr(data_.summary.path.size() + 1); }

  /// Sorted by name. Hidden ones are left out and counted. A folder is listed only the first time.
  const std::vector<FolderEntry>& entries_of(const std::string& folder) {
    const auto [listing, is_new] = listings_.try_emplace(folder);
    if (!is_new) return listing->second;
    for (const auto& [name, is_subfolder] : names_in(folder)) {
      if (is_hidden(name)) {
        count_skipped(data_.summary, "a hidden or system file", 0);
      } else {
        listing->second.push_back({fmt::format("{}/{}", folder, name), is_subfolder});
      }
    }
    return listing->second;
  }

  /// For each name, whether it is that of a folder.
  std::map<std::string, bool> names_in(const std::string& folder) const {
    std::map<std::string, bool> names;
    if (archive_ != nullptr) {
      const std::string inside = member_at(folder + '/');
      for (auto at = archive_->lower_bound(inside); at != archive_->end() && at->first.starts_with(inside);
           ++at) {
        const std::size_t slash = at->first.find('/', inside.size());
        names.emplace(at->first.substr(inside.size(), slash - inside.size()), slash != std::string::npos);
      }
      return names;
    }
    std::error_code error;
    std::error_code ignored;
    for (std::filesystem::directory_iterator at(folder, error), end; !error && at != end; at.increment(error))
      names.emplace(at->path().filename(), at->is_directory(ignored));
    if (error) throw Error("{}: cannot read: {}", printable(folder), error.message());
    return names;
  }

  std::vector<std::string> folders_in(const std::string& folder) {
    std::vector<std::string> folders;
    for (const auto& [path, is_subfolder] : entries_of(folder)) {
      is_subfolder ? folders.push_back(path)
                   : count_skipped(data_.summary, "a file outside the classes' folders", 0);
    }
    return folders;
  }

  void read_class(const std::string& folder) {
    const std::vector<FolderEntry>& texts = entries_of(folder);
    std::string label = folder.substr(folder.rfind('/') + 1);
    if (label == "unsup")
      return count_skipped(data_.summary, "in unsup/, IMDb's unlabelled texts", 0, texts.size());
    if (find_invalid_utf8(label) != std::string::npos) {  // zip's own encoding of names is CP437
      label = decoded(printable(folder), label,
                      archive_ != nullptr && options_.encoding.empty() ? "CP437" : options_.encoding);
    }
    if (texts.empty()) count_skipped(data_.summary, "an empty folder", 0);
    for (const auto& [file, is_subfolder] : texts) {
      if (is_subfolder) {
        throw Error(
            "{}: is a folder where a text should be; {}name the folder that holds the classes, perhaps {}",
            printable(file), unpack_first(), printable(archive_ == nullptr ? folder : member_at(folder)));
      }
      if (texts.size() == 1 && format_by_extension(fold(file)) != Format::text) {
        throw Error("{}: is a data file, not one text of the class {}; {}name that file itself",
                    printable(file), shown(label), unpack_first());
      }
      add_file(file, label);
    }
  }

  std::string bytes_of(const std::string& file) {
    std::string bytes = archive_ == nullptr ? "" : std::move(archive_->at(member_at(file)));
    if (std::error_code ignored; archive_ == nullptr) {
      if (!std::filesystem::is_regular_file(file, ignored)) throw Error("{}: is not a file", printable(file));
      for (ByteSource source(file); bytes.size() <= limits::line_bytes && source.read(bytes);)
        data_.summary.gzipped |= source.gzipped();
    }
    if (bytes.size() > limits::line_bytes) {
      throw Error("{}: the text is longer than the limit of {} MiB", printable(file),
                  limits::line_bytes >> 20U);
    }
    return bytes;
  }

  std::string decoded(const std::string& file, std::string bytes, const std::string& encoding) {
    LineSplitter lines(std::make_unique<ByteSource>(file, std::move(bytes)), encoding);
    std::string text;
    for (std::string line; lines.next(line);) text.append(line) += '\n';
    if (has_too_many_tokens(text)) {
      throw Error("{}: the text is past the limit of {} tokens", file, limits::tokens);
    }
    std::string& all = data_.summary.encoding;
    if (all.find(lines.decoder.encoding()) == std::string::npos)
      all += (all.empty() ? "" : " and ") + lines.decoder.encoding();
    return std::string(trim(text));
  }

  const ReadOptions& options_;
  Members* archive_;
  Dataset<TextExample> data_;
  std::map<std::string, std::vector<FolderEntry>> listings_;
  std::size_t invalid_ = 0;
};

}  // namespace

Dataset<TextExample> read_folders(const std::string& path, const ReadOptions& options, Members* archive) {
  return ClassReader(path, options, archive).read();
}

Dataset<TextExample> read_every_file(const std::string& path, const ReadOptions& options, Members* archive) {
  return ClassReader(path, options, archive).read_every_file();
}

}  // namespace heed::datasets::files
