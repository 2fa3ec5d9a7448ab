#include <algorithm>
#include <filesystem>
#include <heed/datasets/detail/formats/folders.hpp>
#include <heed/datasets/detail/guess/detect.hpp>
#include <heed/datasets/detail/io/encoding.hpp>
#include <heed/datasets/detail/io/input.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/io/line_splitter.hpp>
#include <set>
#include <utility>

namespace heed::datasets::files {
namespace {

using Paths = std::vector<std::string>;

std::string name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

class ClassReader {
 public:
  ClassReader(const std::string& path, const ReadOptions& options, Members* archive)
      : options_(options), archive_(archive), data_{.summary = {.path = path, .format = Format::folders}} {}

  Dataset<LabelledText> read() {
    const std::string& path = data_.summary.path;
    Paths classes = folders_in(path.ends_with('/') ? path.substr(0, path.size() - 1) : path);
    // Data sets come wrapped in a folder or two, often beside a README.
    const auto holds_folders = [&](const std::string& folder) {
      return std::ranges::any_of(entries_of(folder), [&](const auto& entry) { return is_subfolder(entry); });
    };
    for (int depth = 0; depth < limits::folder_depth && classes.size() == 1 && holds_folders(classes.front());
         ++depth) {
      data_.summary.columns = "classes in " + printable(classes.front());
      classes = folders_in(classes.front());
    }
    if (classes.empty()) {
      throw Error("{}: is {}, but holds no folder for each class", path,
                  archive_ == nullptr ? "a folder" : "an archive of several files");
    }
    for (const std::string& folder : classes) read_class(folder);
    decode();
    const std::size_t empty =
        std::erase_if(data_.examples, [](const auto& example) { return example.text.empty(); });
    if (empty > invalid_) count_skipped(data_.summary, "an empty file", 0, empty - invalid_);
    if (data_.summary.encoding.empty()) data_.summary.encoding = utf8_name;
    return std::move(data_);
  }

  Dataset<LabelledText> read_every_file() {
    const std::string& path = data_.summary.path;
    const std::string root = path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
    add_files(root, root.size() + 1, 0);
    decode();
    return std::move(data_);
  }

 private:
  void add_files(const std::string& folder, std::size_t root_size, int depth) {
    if (depth > limits::folder_depth)
      throw Error("{}: is nested past the limit of {} folders", printable(folder), limits::folder_depth);
    for (const std::string& entry : entries_of(folder, &data_.summary)) {
      if (!is_subfolder(entry)) {
        add_file(entry, printable(entry.substr(root_size)));
      } else if (std::error_code ignored;
                 archive_ == nullptr && std::filesystem::is_symlink(entry, ignored)) {
        count_skipped(data_.summary, "a link to a folder", 0);
      } else {
        add_files(entry, root_size, depth + 1);
      }
    }
  }

  void add_file(const std::string& file, const std::string& label) {
    files_.push_back(printable(file));
    unless_invalid([&] { load(file, data_.examples.emplace_back(LabelledText{.label = label}).text); });
  }

  /// An archive's members are named as if it were a folder.
  std::string member_at(const std::string& path) const { return path.substr(data_.summary.path.size() + 1); }

  bool is_subfolder(const std::string& path) const {
    return archive_ == nullptr ? is_folder(path) : !archive_->contains(member_at(path));
  }

  /// Sorted. Hidden ones are counted in `summary`, if there is one.
  Paths entries_of(const std::string& folder, ReadSummary* summary = nullptr) const {
    std::set<std::string> names;
    if (archive_ != nullptr) {
      const std::string inside = member_at(folder + '/');
      for (auto at = archive_->lower_bound(inside); at != archive_->end() && at->first.starts_with(inside);
           ++at)
        names.insert(at->first.substr(inside.size(), at->first.find('/', inside.size()) - inside.size()));
    } else {
      std::error_code error;
      for (std::filesystem::directory_iterator at(folder, error), end; !error && at != end;
           at.increment(error))
        names.insert(at->path().filename());
      if (error) throw Error("{}: cannot read: {}", printable(folder), error.message());
    }
    Paths entries;
    for (const std::string& name : names) {
      if (!is_hidden(name)) {
        entries.push_back(fmt::format("{}/{}", folder, name));
      } else if (summary != nullptr) {
        count_skipped(*summary, "a hidden or system file", 0);
      }
    }
    return entries;
  }

  Paths folders_in(const std::string& folder) {
    Paths entries = entries_of(folder, &data_.summary);
    const std::size_t files = std::erase_if(entries, [&](const auto& entry) { return !is_subfolder(entry); });
    if (files > 0) count_skipped(data_.summary, "a file outside the classes' folders", 0, files);
    return entries;
  }

  void read_class(const std::string& folder) {
    const Paths texts = entries_of(folder, &data_.summary);
    const std::string label = name_of(folder);
    if (label == "unsup")
      return count_skipped(data_.summary, "in unsup/, IMDb's unlabelled texts", 0, texts.size());
    if (find_invalid_utf8(label) != std::string::npos)
      throw Error("{}: the name is not UTF-8", printable(folder));
    if (texts.empty()) count_skipped(data_.summary, "an empty folder", 0);
    for (const std::string& file : texts) {
      if (is_subfolder(file)) {
        throw Error(
            "{}: is a folder where a text should be; {}name the folder that holds the classes, perhaps {}",
            printable(file), archive_ == nullptr ? "" : "unpack the archive and ",
            printable(archive_ == nullptr ? folder : member_at(folder)));
      }
      if (texts.size() == 1 && format_by_extension(fold(file)) != Format::text) {
        throw Error("{}: is a data file, not one text of the class {}; {}name that file itself",
                    printable(file), shown(label), archive_ == nullptr ? "" : "unpack the archive and ");
      }
      add_file(file, label);
    }
  }

  /// The files that need a guess share one: a single short text says too little.
  void decode() {
    const std::string guess = guess_encoding(sample_);
    for (std::size_t i = 0; i < files_.size(); ++i) {
      std::string& text = data_.examples[i].text;
      const bool guessed = guess != utf8_name && needs_guess(text);
      if (!text.empty())
        unless_invalid(
            [&] { text = decoded(files_[i], std::exchange(text, {}), guessed ? guess : options_.encoding); });
      data_.summary.encoding_guessed |= guessed;
    }
  }

  void unless_invalid(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error&) {
      if (!options_.skip_invalid) throw;
      ++invalid_;
      count_skipped(data_.summary, "a file that cannot be read as text", 0);
    }
  }

  bool needs_guess(std::string_view bytes) const {
    return options_.encoding.empty() && find_invalid_utf8(bytes) != std::string_view::npos &&
           marked_encoding(bytes).empty() && encoding_of_line_ends(bytes).empty() &&
           binary_kind(bytes).empty();
  }

  void load(const std::string& file, std::string& text) {
    std::string bytes;
    if (archive_ != nullptr) {
      bytes = std::move(archive_->at(member_at(file)));
    } else if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) {
      ByteSource source(file);
      while (bytes.size() <= limits::line_bytes && source.read(bytes))
        data_.summary.gzipped |= source.gzipped();
    } else {
      throw Error("{}: is not a file", printable(file));
    }
    if (bytes.size() > limits::line_bytes) {
      throw Error("{}: the text is longer than the limit of {} MiB", printable(file),
                  limits::line_bytes >> 20U);
    }
    if (sample_.size() < encoding_sample_bytes && needs_guess(bytes)) sample_.append(bytes) += '\n';
    text = std::move(bytes);
  }

  std::string decoded(const std::string& file, std::string bytes, const std::string& encoding) {
    LineSplitter lines(std::make_unique<ByteSource>(file, std::move(bytes)), encoding);
    std::string text;
    for (std::string line; lines.next(line);) text.append(line) += '\n';
    if (text.size() > limits::tokens && split_words(text).size() > limits::tokens) {
      throw Error("{}: the text is past the limit of {} tokens", file, limits::tokens);
    }
    std::string& all = data_.summary.encoding;
    if (all.find(lines.decoder.encoding()) == std::string::npos)
      all += (all.empty() ? "" : " and ") + lines.decoder.encoding();
    data_.summary.encoding_guessed |= lines.decoder.guessed();
    return std::string(trim(text));
  }

  const ReadOptions& options_;
  Members* archive_;
  Dataset<LabelledText> data_;  // its texts are bytes until they are decoded
  Paths files_;                 // of each example
  std::string sample_;
  std::size_t invalid_ = 0;
};

}  // namespace

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_directory(path, ignored);
}

Dataset<LabelledText> read_folders(const std::string& path, const ReadOptions& options, Members* archive) {
  return ClassReader(path, options, archive).read();
}

Dataset<LabelledText> read_every_file(const std::string& path, const ReadOptions& options, Members* archive) {
  return ClassReader(path, options, archive).read_every_file();
}

}  // namespace heed::datasets::files
