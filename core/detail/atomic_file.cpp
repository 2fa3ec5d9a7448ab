#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <heed/core/detail/atomic_file.hpp>
#include <heed/core/error.hpp>
#include <system_error>

// A writer holds a lock on its temporary file, and the system drops the lock however the writer ends. So a
// temporary file that can be locked is stale. The writer's lock is shared, like the one that h5dump takes,
// because it lasts a moment beyond the rename.

namespace heed::detail {
namespace {

[[noreturn]] void throw_system_error(int code = errno) {
  throw Error(std::generic_category().message(code));
}

/// To write past `ulimit -f` would end the process by a signal.
void check_size_limit(std::size_t size) {
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
    throw_system_error(EFBIG);
}

/// With its final slash.
std::string folder_of(const std::string& file) {
  const auto slash = file.rfind('/');
  return slash == std::string::npos ? "./" : file.substr(0, slash + 1);
}

/// The file to replace: for a symbolic link, the one that it leads to, which need not exist yet.
std::string replaceable_target(std::string file) {
  if (file.empty() || file.find('\0') != std::string::npos) throw Error("that is not a file name");
  struct stat status{};
  if (stat(file.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) throw Error("it is a folder");
    if (!S_ISREG(status.st_mode)) throw Error("it is not a regular file");
    if (access(file.c_str(), W_OK) != 0) throw_system_error();
  } else if (errno != ENOENT) {
    throw_system_error();  // a loop of links among others
  }
  std::array<char, PATH_MAX> link{};
  for (ssize_t size = 0; (size = readlink(file.c_str(), link.data(), link.size())) > 0;) {
    file = (link[0] == '/' ? "" : folder_of(file)) + std::string(link.data(), size);
  }
  return file;
}

void remove_stale_files(const std::string& folder, std::string_view prefix) {
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return;
  while (const dirent* entry = readdir(listing)) {
    if (!std::string_view(entry->d_name).starts_with(prefix)) continue;
    const int file = openat(dirfd(listing), entry->d_name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) continue;
    if (flock(file, LOCK_EX | LOCK_NB) == 0) unlinkat(dirfd(listing), entry->d_name, 0);
    close(file);
  }
  closedir(listing);
}

}  // namespace

bool file_exists(const std::string& file) {
  return access(file.c_str(), F_OK) == 0;
}

LockResult try_lock(int descriptor, int mode) {
  if (flock(descriptor, mode | LOCK_NB) != 0 && errno == EWOULDBLOCK) return LockResult::busy;
  struct stat status{};
  return fstat(descriptor, &status) == 0 && status.st_nlink == 0 ? LockResult::unlinked : LockResult::locked;
}

AtomicFile::AtomicFile(const std::string& file) : target_(replaceable_target(file)) {
  constexpr std::size_t name_kept = 200;  // leaves room for the suffix within 255 bytes
  const std::string folder = folder_of(target_);
  const std::string prefix = target_.substr(target_.rfind('/') + 1, name_kept) + ".heed-tmp-";
  remove_stale_files(folder, prefix);

  static std::atomic<unsigned> count = 0;
  while (true) {
    temporary_ = fmt::format("{}{}{}-{}", folder, prefix, getpid(), count++);
    descriptor_ = open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ >= 0) {
      if (try_lock(descriptor_, LOCK_SH) == LockResult::locked) break;
      close(descriptor_);  // another writer took it for a stale file
    } else if (errno == ENOENT) {
      throw Error("the folder {} does not exist", folder);
    } else if (errno != EEXIST) {
      throw_system_error();
    }
  }
  struct stat old{};
  if (stat(target_.c_str(), &old) == 0) fchmod(descriptor_, old.st_mode & 0777U);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  close(descriptor_);
}

void AtomicFile::write(std::string_view bytes, std::size_t offset) const {
  check_size_limit(offset + bytes.size());
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) throw_system_error();
    if (written > 0) done += written;
  }
}

void AtomicFile::read(std::span<char> bytes, std::size_t offset) const {
  std::ranges::fill(bytes, 0);
  if (pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)) < 0) throw_system_error();
}

void AtomicFile::resize(std::size_t size) const {
  check_size_limit(size);
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) throw_system_error();
}

void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || std::rename(temporary_.c_str(), target_.c_str()) != 0) throw_system_error();
  temporary_.clear();
  // The new name is part of the folder. Some file systems cannot sync one, and say EINVAL.
  const int folder = open(folder_of(target_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  const int failure = fsync(folder) == 0 ? 0 : errno;
  close(folder);
  if (failure != 0 && failure != EINVAL) throw_system_error(failure);
}

}  // namespace heed::detail
