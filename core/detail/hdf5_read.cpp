#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <heed/core/detail/hdf5_dataset.hpp>
#include <heed/core/detail/text_rows.hpp>
#include <system_error>

namespace heed::detail::hdf5 {
namespace {

Handle open_for_reading(const std::string& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || access(file.c_str(), R_OK) != 0) {
    throw Error("cannot be read: {}", std::generic_category().message(errno));
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error("not a Heed checkpoint: it is {}",
                S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
  }
  const Handle properties(H5Pcreate(H5P_FILE_ACCESS));
  // HDF5 shares a file that is open twice through one driver, and refuses if the locking differs. So this is
  // not the usual driver, with which the program around Heed may hold the file.
  check(H5Pset_fapl_stdio(properties));
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
  // Heed never writes a file in place, and the file systems of many clusters have no locks.
  check(H5Pset_file_locking(properties, false, true));
#endif
  const hid_t id = H5Fopen(file.c_str(), H5F_ACC_RDONLY, properties);
  if (id >= 0) return Handle(id);
  if (H5Fis_hdf5(file.c_str()) > 0)
    throw Error("the file is cut short or damaged, or a program has it open for writing");
  throw Error("not a Heed checkpoint: it is {}", status.st_size == 0 ? "empty" : "not an HDF5 file");
}

/// For reading chunks directly; -1 if the file starts with a user block. Some versions of HDF5 count a
/// chunk's address from the end of that block and others from its start, so such a file is left to HDF5.
int descriptor_of(hid_t file) {
  hsize_t user_block = 0;
  check(H5Pget_userblock(Handle(H5Fget_create_plist(file)), &user_block));
  if (user_block > 0) return -1;
  void* handle = nullptr;
  check(H5Fget_vfd_handle(file, H5P_DEFAULT, &handle));
  return fileno(*static_cast<FILE**>(handle));
}

Index size_of(hid_t file) {
  hsize_t bytes = 0;
  check(H5Fget_filesize(file, &bytes));
  return static_cast<Index>(bytes);
}

std::string read_text_attribute(hid_t attribute, hid_t type) {
  if (check(H5Tis_variable_str(type)) > 0) {  // as h5py writes a str
    char* stored = nullptr;
    check(H5Aread(attribute, type, static_cast<void*>(&stored)));
    const std::unique_ptr<char, decltype(&H5free_memory)> owner(stored, H5free_memory);
    return stored == nullptr ? "" : unescape_text(stored);
  }
  std::string stored(H5Tget_size(type), '\0');
  check(H5Aread(attribute, type, stored.data()));
  return unescape_text(stored);
}

Archive::Value read_attribute(hid_t group, const std::string& name, ReadBudget& budget) {
  const Handle attribute(H5Aopen(group, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  budget.spend(static_cast<double>(H5Tget_size(type)));
  const bool is_single = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) == 1;
  const H5T_class_t kind = H5Tget_class(type);
  if (is_single && kind == H5T_STRING) return read_text_attribute(attribute, type);
  if (is_single && (kind == H5T_INTEGER || kind == H5T_ENUM)) {  // h5py's bool is an enum
    std::int64_t value = 0;
    check(H5Aread(attribute, H5T_NATIVE_INT64, &value));
    return value;
  }
  if (is_single && kind == H5T_FLOAT) {
    double value = 0;
    check(H5Aread(attribute, H5T_NATIVE_DOUBLE, &value));
    return value;
  }
  throw Error("is an attribute that is neither one number nor one string");
}

// These list in the file's own order. To sort, HDF5 1.10 builds a table, and it crashes freeing one that
// damage has left half filled.

std::vector<std::string> attribute_names(hid_t group) {
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
    static_cast<decltype(names)*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note, &names));
  return names;
}

std::vector<std::pair<std::string, H5L_type_t>> links_of(hid_t group) {
  std::vector<std::pair<std::string, H5L_type_t>> links;
  const auto note = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    static_cast<decltype(links)*>(list)->emplace_back(name, link->type);
    return 0;
  };
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note, &links));
  return links;
}

/// HDF5 leaks a little when a header fails its checksum, and at exit would print "infinite loop closing
/// library" unless its errors are off. This handler is registered after HDF5's own, so it runs first.
void silence_at_exit() {
  [[maybe_unused]] static const int once = std::atexit([] { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); });
}

class FileReader {
 public:
  explicit FileReader(const std::string& file)
      : file_(open_for_reading(file)), descriptor_(descriptor_of(file_)), budget_(size_of(file_)) {}

  Archive read() {
    check_format();
    try {
      read_group(file_, "", 0);
      for (auto& [path, matrix] : unscaled_) add_with_scales(path, std::move(matrix));
    } catch (const Failure&) {
      throw Error("/{} is damaged", shown(current_));
    } catch (const Error& error) {
      throw Error("/{} {}", shown(current_), error.what());
    }
    return std::move(archive_);
  }

 private:
  /// Comes first, since a foreign or newer file may hold anything.
  void check_format() {
    const auto root_attribute = [&](const char* name) -> Archive::Value {
      try {
        if (check(H5Aexists(file_, name)) > 0) return read_attribute(file_, name, budget_);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): one of another kind is as good as none
      }
      return {};
    };
    const Archive::Value format = root_attribute("format");
    if (const auto* name = std::get_if<std::string>(&format); name == nullptr || *name != "heed") {
      throw Error(R"(not a Heed checkpoint: it is an HDF5 file without the attribute format = "heed")");
    }
    const Archive::Value stored_version = root_attribute("format_version");
    const auto* version = std::get_if<std::int64_t>(&stored_version);
    if (version == nullptr || *version < 1)
      throw Error("not a Heed checkpoint: it has no valid format_version");
    if (*version > format_version) {
      throw Error("its format version is {}, and this Heed reads up to {}: use a newer Heed", *version,
                  format_version);
    }
  }

  void read_group(hid_t group, const std::string& path, int depth) {
    if (depth == max_path_depth) throw Error("lies too deep, or in a loop of groups");
    const auto links = links_of(group);
    for (const std::string& name : attribute_names(group)) {
      if (path.empty() && (name == "format" || name == "format_version")) continue;
      move_to(path, name);
      add(read_attribute(group, name, budget_));
    }
    for (const auto& [name, kind] : links) {
      move_to(path, name);
      // HDF5 would take a name with a slash as a path, and follow the links on it.
      if (kind != H5L_TYPE_HARD || name.find('/') != std::string::npos) {
        throw Error("is a link, which a checkpoint may not hold");
      }
      const Handle object(H5Oopen(group, name.c_str(), H5P_DEFAULT));
      if (H5Iget_type(object) == H5I_GROUP) {
        read_group(object, join_path(path, name), depth + 1);
      } else if (Dataset dataset = read_dataset(object, descriptor_, budget_); dataset.index() == 0) {
        add(std::get<Archive::Value>(std::move(dataset)));
      } else {
        unscaled_.emplace_back(current_, std::get<kernels::Int8Matrix>(std::move(dataset)));
      }
    }
  }

  void add_with_scales(const std::string& path, kernels::Int8Matrix matrix) {
    current_ = path;
    const std::string scales_path = join_path(scales_group, path);
    const auto entry = archive_.entries().find(scales_path);
    const Tensor* scales = entry == archive_.entries().end() ? nullptr : std::get_if<Tensor>(&entry->second);
    if (scales == nullptr || scales->shape() != Shape{matrix.rows}) {
      throw Error("is an int8 matrix without a float32 scale for each row in /{}", scales_group);
    }
    matrix.scales.assign(scales->values().begin(), scales->values().end());
    archive_.erase(scales_path);
    add(kernels::tensor_of(std::move(matrix)));
  }

  void move_to(const std::string& group, const std::string& name) {
    constexpr std::size_t bytes_per_entry = 256;
    require_room();
    current_ = join_path(group, name);
    budget_.spend(static_cast<double>(current_.size() + bytes_per_entry));
  }

  void add(Archive::Value value) {
    if (archive_.entries().contains(current_)) throw Error("is both an attribute and a dataset");
    archive_.set(current_, std::move(value));
  }

  Handle file_;
  int descriptor_;
  ReadBudget budget_;
  Archive archive_;
  std::vector<std::pair<std::string, kernels::Int8Matrix>> unscaled_;  // by path
  std::string current_;                                                // the path being read
};

}  // namespace
}  // namespace heed::detail::hdf5

namespace heed::detail {

Archive decode_archive(const std::string& file) {
  const hdf5::LibraryLock lock;
  hdf5::silence_at_exit();
  try {
    return hdf5::FileReader(file).read();
  } catch (const hdf5::Failure&) {
    throw Error("the file is damaged");
  }
}

}  // namespace heed::detail
