#pragma once

#include <hdf5.h>

#include <heed/core/detail/atomic_file.hpp>
#include <heed/core/error.hpp>
#include <mutex>
#include <utility>

// Wrappers of HDF5's C interface. Heed uses only calls that are the same in 1.10 and 1.14.

namespace heed::detail::hdf5 {

/// The most chunks in a dataset that Heed writes: HDF5 tells where one is by walking through them all.
inline constexpr hsize_t max_chunks = 256;

/// A call into HDF5 failed. A caller that knows the context catches this and throws an Error.
class Failure : public std::exception {};

template <class Status>
Status check(Status status) {
  if (status < 0) throw Failure();
  return status;
}

/// HDF5 does not survive an allocation that fails: it crashes then, or at exit. So before each piece of its
/// work, this throws std::bad_alloc unless there is room for `bytes` and for HDF5's own bookkeeping.
void require_room(std::size_t bytes = 0);

/// Owns an identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor): it stands in for the id

 private:
  hid_t id_;
};

/// Held around every use of HDF5, which is often built without thread safety. Meanwhile HDF5 does not print
/// its error stack; the program's own handler comes back afterwards.
class LibraryLock {
 public:
  LibraryLock() {
    require_room();
    H5Eget_auto2(H5E_DEFAULT, &handler_, &handler_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  ~LibraryLock() { H5Eset_auto2(H5E_DEFAULT, handler_, handler_data_); }

 private:
  static inline std::mutex mutex_;
  std::scoped_lock<std::mutex> lock_{mutex_};
  H5E_auto2_t handler_ = nullptr;
  void* handler_data_ = nullptr;
};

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
