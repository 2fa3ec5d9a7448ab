#include <algorithm>
#include <heed/core/detail/archive_file.hpp>
#include <heed/core/detail/chunks.hpp>
#include <heed/core/detail/hdf5.hpp>
#include <heed/core/detail/text_rows.hpp>
#include <heed/core/kernels/int8_matrix.hpp>

namespace heed::detail::hdf5 {
namespace {

/// Creation properties without timestamps, so that equal archives give equal files.
Handle without_timestamps(hid_t property_class) {
  Handle properties(H5Pcreate(property_class));
  check(H5Pset_obj_track_times(properties, false));
  return properties;
}

Handle create_file(Sink& sink) {
  const Handle access = sink.access();
  // The 1.10 format is the first in which all metadata has checksums, the index of chunks included.
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  return Handle(H5Fcreate("archive", H5F_ACC_TRUNC, without_timestamps(H5P_FILE_CREATE), access));
}

Handle text_type(std::size_t width) {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, width));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

/// The rows in a chunk: about 256 KB, which stays in a core's cache while it is verified.
hsize_t rows_per_chunk(hsize_t rows, hsize_t bytes) {
  const hsize_t chunks = std::clamp<hsize_t>(bytes >> 18U, 1, max_chunks);
  return (rows + chunks - 1) / chunks;
}

/// Writes one value, of whichever kind, under a name in a group.
class ValueWriter {
 public:
  /// Datasets are compressed as long as they fit in `compressible` bytes, which they use up.
  ValueWriter(hid_t group, std::string name, Index& compressible)
      : group_(group), name_(std::move(name)), compressible_(compressible) {}

  void operator()(std::int64_t value) const { attribute(H5T_STD_I64LE, H5T_NATIVE_INT64, &value); }
  void operator()(double value) const { attribute(H5T_IEEE_F64LE, H5T_NATIVE_DOUBLE, &value); }
  void operator()(const std::string& text) const {
    const std::string stored = escape_text(text);
    if (stored.size() > max_attribute_bytes) {
      ValueWriter(text_dataset({&text, 1}), single_string_attribute, compressible_)(std::int64_t{1});
      return;
    }
    const Handle type = text_type(stored.size() + 1);
    attribute(type, type, stored.c_str());
  }
  void operator()(const Tensor& tensor) const {
    const std::vector<hsize_t> sizes(tensor.shape().begin(), tensor.shape().end());
    dataset(sizes, H5T_IEEE_F32LE, H5T_NATIVE_FLOAT, tensor.data());
  }
  void operator()(const kernels::Int8Matrix& matrix) const {
    // Only a pruned matrix gains enough to be worth unpacking at every load.
    const bool is_pruned = 4 * std::ranges::count(matrix.scales, 0) > matrix.rows;
    dataset({static_cast<hsize_t>(matrix.rows), static_cast<hsize_t>(matrix.columns)}, H5T_STD_I8LE,
            H5T_NATIVE_INT8, matrix.numbers.data(), is_pruned);
  }

  void operator()(const std::vector<std::int64_t>& list) const {
    dataset({list.size()}, H5T_STD_I64LE, H5T_NATIVE_INT64, list.data());
  }
  void operator()(const std::vector<double>& list) const {
    dataset({list.size()}, H5T_IEEE_F64LE, H5T_NATIVE_DOUBLE, list.data());
  }
  void operator()(const std::vector<std::string>& list) const { text_dataset(list); }

 private:
  void attribute(hid_t stored_type, hid_t memory_type, const void* value) const {
    const Handle scalar(H5Screate(H5S_SCALAR));
    const Handle created(H5Acreate2(group_, name_.c_str(), stored_type, scalar, H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(created, memory_type, value));
  }

  Handle text_dataset(std::span<const std::string> strings) const {
    const TextRows rows = to_rows(strings);
    const Handle type = text_type(rows.width);
    return dataset({rows.bytes.size() / rows.width}, type, type, rows.bytes.data());
  }

  Handle dataset(std::vector<hsize_t> sizes, hid_t stored_type, hid_t memory_type, const void* values,
                 bool may_compress = true) const {
    const int rank = static_cast<int>(sizes.size());
    const Handle space(H5Screate_simple(rank, sizes.data(), nullptr));
    const hsize_t bytes = check(H5Sget_simple_extent_npoints(space)) * H5Tget_size(stored_type);
    const Handle creation = without_timestamps(H5P_DATASET_CREATE);
    hsize_t plain_chunk_bytes = 0;  // if the chunks need no conversion or compression
    if (rank == 0) {
      check(H5Pset_layout(creation, H5D_COMPACT));  // in the header, under its checksum
    } else if (bytes > 0) {
      const hsize_t rows = sizes[0];
      sizes[0] = rows_per_chunk(rows, bytes);
      const hsize_t chunk_bytes = bytes / rows * sizes[0];
      require_room(4 * chunk_bytes);  // each filter makes a copy of the chunk
      check(H5Pset_chunk(creation, rank, sizes.data()));
      const bool compresses = may_compress && std::cmp_less_equal(bytes, compressible_);
      if (!compresses && H5Tequal(stored_type, memory_type) > 0) plain_chunk_bytes = chunk_bytes;
      if (compresses) compressible_ -= static_cast<Index>(bytes);
      if (compresses && H5Tget_size(stored_type) > 1) check(H5Pset_shuffle(creation));
      // Fletcher-32 passes a chunk wiped to zeros, and cannot tell 0x0000 from 0xFFFF. Deflate at level 0
      // compresses nothing, but its header and Adler-32 catch both, and every HDF5 tool maintains them.
      check(H5Pset_deflate(creation, compresses ? 6 : 0));
      check(H5Pset_fletcher32(creation));
    }
    Handle created(H5Dcreate2(group_, name_.c_str(), stored_type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    if (plain_chunk_bytes > 0) {
      std::vector<hsize_t> corner(rank);
      encode_chunks(
          {static_cast<const char*>(values), bytes}, static_cast<Index>(plain_chunk_bytes),
          [&](std::span<const unsigned char> chunk) {
            check(H5Dwrite_chunk(created, H5P_DEFAULT, 0, corner.data(), chunk.size(), chunk.data()));
            corner[0] += sizes[0];
          });
    } else if (bytes > 0) {
      check(H5Dwrite(created, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    }
    return created;
  }

  hid_t group_;
  std::string name_;
  Index& compressible_;
};

/// Writes a value at `path`, counted from `group`, and creates the groups on the way.
template <class Value>
void write_value(hid_t group, std::string_view path, const Value& value, Index& compressible) {
  const std::size_t slash = path.find('/');
  const std::string name(path.substr(0, slash));
  if (slash == std::string_view::npos) return ValueWriter(group, name, compressible)(value);
  const Handle inner(
      check(H5Lexists(group, name.c_str(), H5P_DEFAULT)) > 0
          ? H5Gopen2(group, name.c_str(), H5P_DEFAULT)
          : H5Gcreate2(group, name.c_str(), H5P_DEFAULT, without_timestamps(H5P_GROUP_CREATE), H5P_DEFAULT));
  write_value(inner, path.substr(slash + 1), value, compressible);
}

void write_entries(hid_t file, const Archive& archive, const Sink& sink) {
  const std::int64_t version = format_version_of(archive);
  // Only quantised models are compressed, and only as much of them as a reader's budget allows to unpack.
  Index compressible = version == 1 ? 0 : spare_unpacked_bytes / 4 * 3;
  const auto write = [&](std::string_view path, const auto& value) {
    write_value(file, path, value, compressible);
  };
  write("format", std::string("heed"));
  write("format_version", version);
  for (const auto& [path, value] : archive.entries()) {
    sink.rethrow_failure();
    require_room();
    try {
      const auto* tensor = std::get_if<Tensor>(&value);
      if (const auto* matrix = tensor == nullptr ? nullptr : kernels::int8_matrix_of(*tensor)) {
        write(path, *matrix);
        write(join_path(scales_group, path), Tensor({matrix->rows}, matrix->scales));
      } else {
        std::visit([&, &name = path](const auto& content) { write(name, content); }, value);
      }
    } catch (const Failure&) {
      throw Error("/{} cannot be stored: its place is taken", shown(path));
    }
  }
}

}  // namespace
}  // namespace heed::detail::hdf5

namespace heed::detail {

void encode_archive(const Archive& archive, const AtomicFile& output) {
  const hdf5::LibraryLock lock;
  hdf5::Sink sink{output};
  try {
    const hdf5::Handle file = hdf5::create_file(sink);
    hdf5::write_entries(file, archive, sink);
    hdf5::check(H5Fflush(file, H5F_SCOPE_LOCAL));
  } catch (const hdf5::Failure&) {
    sink.rethrow_failure();
    throw Error("HDF5 could not build it");
  }
  sink.rethrow_failure();
}

}  // namespace heed::detail
