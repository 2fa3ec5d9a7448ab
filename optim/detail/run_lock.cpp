#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <heed/core/detail/launcher.hpp>
#include <heed/core/error.hpp>
#include <heed/optim/detail/run_lock.hpp>

namespace heed::optim::detail {

RunLock::RunLock(const std::string& out) : path_(out + ".heed-lock") {
  while ((descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) >= 0) {
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor_);
      throw Error("{}: another run is writing to it; stop that one, or choose another output{}", out,
                  heed::detail::placement().is_srun_task
                      ? "; to train one model on all tasks, use HEED_MPI_JOB=1 srun --mpi=pmix"
                      : "");
    }
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || status.st_nlink > 0) return;
    close(descriptor_);  // a run that was ending has removed this file
  }
}

RunLock::~RunLock() {
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace heed::optim::detail
