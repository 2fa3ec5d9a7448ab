#pragma once

#include <heed/core/archive.hpp>
#include <heed/core/detail/archive_file.hpp>
#include <heed/core/detail/hdf5.hpp>
#include <heed/core/kernels/int8_matrix.hpp>

namespace heed::detail::hdf5 {

/// Limits the bytes read from a file, since it can declare any size, and hard links can repeat an object any
/// number of times. The limit leaves room for a file that a user has compressed.
class ReadBudget {
 public:
  explicit ReadBudget(Index file_bytes)
      : left_((16 * static_cast<double>(file_bytes)) + spare_unpacked_bytes) {}

  /// A double, since a declared size can overflow any integer.
  void spend(double bytes) {
    left_ -= bytes;
    if (left_ < 0) throw Error("declares far more data than the file holds");
  }

 private:
  double left_;
};

/// An int8 matrix comes without its scales, which are a dataset of their own.
using Dataset = std::variant<Archive::Value, kernels::Int8Matrix>;

/// Reads and verifies a dataset of the file open as `descriptor`. Errors lack a subject, as in "is damaged".
Dataset read_dataset(hid_t dataset, int descriptor, ReadBudget& budget);

}  // namespace heed::detail::hdf5
