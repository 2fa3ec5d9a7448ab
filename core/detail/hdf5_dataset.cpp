#include <algorithm>
#include <heed/core/detail/chunks.hpp>
#include <heed/core/detail/hdf5_dataset.hpp>
#include <heed/core/detail/text_rows.hpp>
#include <numeric>

namespace heed::detail::hdf5 {
namespace {

/// Refuses a dataset that would make HDF5 open another file or load a plug-in. Gives its filters.
std::vector<H5Z_filter_t> check_self_contained(hid_t creation) {
  if (check(H5Pget_layout(creation)) == H5D_VIRTUAL || check(H5Pget_external_count(creation)) > 0) {
    throw Error("keeps its values in another file, which a checkpoint may not do");
  }
  std::vector<H5Z_filter_t> filters(check(H5Pget_nfilters(creation)));
  for (unsigned i = 0; i < filters.size(); ++i) {
    filters[i] = check(H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
    if (filters[i] != H5Z_FILTER_DEFLATE && filters[i] != H5Z_FILTER_SHUFFLE &&
        filters[i] != H5Z_FILTER_FLETCHER32) {
      throw Error("needs the HDF5 filter {}, which Heed does not read", filters[i]);
    }
  }
  return filters;
}

class DatasetReader {
 public:
  /// Checks all that the dataset declares, before anything is allocated for it.
  DatasetReader(hid_t dataset, int descriptor, ReadBudget& budget)
      : dataset_(dataset),
        descriptor_(descriptor),
        creation_(H5Dget_create_plist(dataset)),
        filters_(check_self_contained(creation_)),  // first: to ask a virtual dataset's shape opens its files
        type_(H5Dget_type(dataset)),
        space_(H5Dget_space(dataset)),
        sizes_(check(H5Sget_simple_extent_ndims(space_))) {
    if (H5Sget_simple_extent_type(space_) == H5S_NULL) throw Error("has no shape");
    check(H5Sget_simple_extent_dims(space_, sizes_.data(), nullptr));
    if (H5Pget_layout(creation_) == H5D_CHUNKED) {
      chunk_.resize(sizes_.size());
      check(H5Pget_chunk(creation_, static_cast<int>(chunk_.size()), chunk_.data()));
      if (chunk_.empty() || std::ranges::count(chunk_, 0) > 0) throw Failure();
    }
    budget.spend(std::max(bytes_of(sizes_), bytes_of(chunk_)));
    if (bytes_of(sizes_) > 0 && !is_all_stored()) throw Error("is damaged: some of its values are missing");
  }

  Dataset value() const {
    if (sizes_.size() == 2 && H5Tequal(type_, H5T_STD_I8LE) > 0) return int8_matrix();
    const H5T_class_t kind = H5Tget_class(type_);
    if (kind == H5T_FLOAT && H5Tget_size(type_) == sizeof(float)) return tensor();
    if (sizes_.size() == 1) {
      if (kind == H5T_FLOAT) return list<double>(H5T_NATIVE_DOUBLE);
      if (kind == H5T_INTEGER) return list<std::int64_t>(H5T_NATIVE_INT64);
      if (kind == H5T_STRING && H5Tis_variable_str(type_) == 0) return text();
    }
    throw Error(
        "is neither a float32 tensor, an int8 matrix nor a list of numbers or of fixed-length strings");
  }

 private:
  kernels::Int8Matrix int8_matrix() const {
    if (bytes_of(sizes_) == 0) throw Error("is an empty int8 matrix");
    kernels::Int8Matrix matrix{static_cast<Index>(sizes_[0]),
                               static_cast<Index>(sizes_[1]),
                               std::vector<std::int8_t>(sizes_[0] * sizes_[1]),
                               {}};
    read(H5T_NATIVE_INT8, matrix.numbers.data());
    if (!matrix.cannot_overflow())
      throw Error("has int8 weights whose sums would overflow; quantize the float32 model anew");
    return matrix;
  }

  double bytes_of(const std::vector<hsize_t>& sizes) const {
    const auto times = [](double bytes, hsize_t size) { return bytes * static_cast<double>(size); };
    return std::accumulate(sizes.begin(), sizes.end(), static_cast<double>(H5Tget_size(type_)), times);
  }

  /// HDF5 would give zeros for what was never written.
  bool is_all_stored() const {
    if (chunk_.empty()) return static_cast<double>(H5Dget_storage_size(dataset_)) >= bytes_of(sizes_);
    hsize_t needed = 1;
    for (std::size_t axis = 0; axis < sizes_.size(); ++axis)
      needed *= ((sizes_[axis] - 1) / chunk_[axis]) + 1;
    hsize_t stored = 0;
    check(H5Dget_num_chunks(dataset_, space_, &stored));
    return stored == needed;
  }

  Tensor tensor() const {
    if (sizes_.size() > max_rank) throw Error("has more than {} axes", max_rank);
    Tensor result = Tensor::empty(Shape(std::vector<Index>(sizes_.begin(), sizes_.end())));
    read(H5T_NATIVE_FLOAT, result.mutable_data());
    return result;
  }

  template <class Number>
  std::vector<Number> list(hid_t memory_type) const {
    std::vector<Number> result(sizes_[0]);
    read(memory_type, result.data());
    return result;
  }

  Archive::Value text() const {
    TextRows rows{.width = H5Tget_size(type_)};
    if (rows.width == 0) throw Failure();
    rows.bytes.resize(sizes_[0] * rows.width);
    read(type_, rows.bytes.data());
    std::vector<std::string> strings = from_rows(rows);
    if (strings.size() == 1 && check(H5Aexists(dataset_, single_string_attribute)) > 0)
      return std::move(strings[0]);
    return strings;
  }

  void read(hid_t memory_type, void* target) const {
    const auto bytes = static_cast<std::size_t>(bytes_of(sizes_));
    if (bytes == 0) return;
    require_room();
    const std::vector<StoredChunk> chunks = chunks_as_written(memory_type);
    if (chunks.empty()) require_room(4 * static_cast<std::size_t>(bytes_of(chunk_)));
    const bool intact = chunks.empty()
                            ? H5Dread(dataset_, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, target) >= 0
                            : read_chunks(descriptor_, chunks, static_cast<Index>(bytes_of(chunk_)),
                                          {static_cast<char*>(target), bytes});
    if (!intact) throw Error("is damaged: its values fail their checksum");
  }

  /// The chunks, if they are in the form that Heed writes. Any other form is left to HDF5.
  std::vector<StoredChunk> chunks_as_written(hid_t memory_type) const {
    if (descriptor_ < 0 || chunk_.empty() ||
        !std::equal(chunk_.begin() + 1, chunk_.end(), sizes_.begin() + 1) ||
        filters_ != std::vector<H5Z_filter_t>{H5Z_FILTER_DEFLATE, H5Z_FILTER_FLETCHER32} ||
        H5Tequal(type_, memory_type) <= 0 || sizes_[0] / chunk_[0] > max_chunks) {
      return {};
    }
    std::vector<StoredChunk> chunks;
    for (std::vector<hsize_t> corner(sizes_.size()); corner[0] < sizes_[0]; corner[0] += chunk_[0]) {
      unsigned skipped_filters = 0;
      haddr_t offset = 0;
      hsize_t bytes = 0;
      check(H5Dget_chunk_info_by_coord(dataset_, corner.data(), &skipped_filters, &offset, &bytes));
      if (offset == HADDR_UNDEF || static_cast<double>(bytes) > (2 * bytes_of(chunk_)) + 64) throw Failure();
      if (skipped_filters != 0) return {};
      chunks.push_back({.offset = static_cast<Index>(offset), .bytes = static_cast<Index>(bytes)});
    }
    return chunks;
  }

  hid_t dataset_;
  int descriptor_;
  Handle creation_;
  std::vector<H5Z_filter_t> filters_;
  Handle type_;
  Handle space_;
  std::vector<hsize_t> sizes_;
  std::vector<hsize_t> chunk_;  // empty unless it is stored in chunks
};

}  // namespace

Dataset read_dataset(hid_t dataset, int descriptor, ReadBudget& budget) {
  return DatasetReader(dataset, descriptor, budget).value();
}

}  // namespace heed::detail::hdf5
