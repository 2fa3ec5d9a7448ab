#pragma once

#include <exception>
#include <heed/core/detail/atomic_file.hpp>
#include <heed/core/detail/hdf5.hpp>

namespace heed::detail::hdf5 {

/// Lets HDF5 write to an AtomicFile, and hides a failure from it: after one, 1.10 cannot close the file, and
/// may crash when the program ends.
struct Sink {
  const AtomicFile& output;
  std::exception_ptr failure{};  // the first; nothing is written after it

  /// Properties of file access that lead here. One Sink at a time may use them, under an LibraryLock.
  Handle access();
  void rethrow_failure() const {
    if (failure) std::rethrow_exception(failure);
  }
};

}  // namespace heed::detail::hdf5
