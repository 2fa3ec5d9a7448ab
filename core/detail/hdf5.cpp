#include <sys/mman.h>

#include <heed/core/detail/hdf5.hpp>
#include <heed/core/detail/pool.hpp>
#include <new>

namespace heed::detail::hdf5 {
namespace {

/// The pages are never touched, so asking costs two system calls.
bool can_map(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

}  // namespace

void require_room(std::size_t bytes) {
  // For HDF5's caches, and to close the file after a refusal.
  constexpr std::size_t bookkeeping = std::size_t{8} << 20U;
  if (can_map(bytes + bookkeeping)) return;
  trim_pool();
  if (!can_map(bytes + bookkeeping)) throw std::bad_alloc();
}

}  // namespace heed::detail::hdf5
