#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <heed/core/detail/atomic_file.hpp>
#include <heed/core/detail/placement.hpp>
#include <heed/core/error.hpp>
#include <heed/optim/detail/output_lock.hpp>

namespace heed::optim::detail {

OutputLock::OutputLock(const std::string& out) : path_(out + ".heed-lock") {
  using heed::detail::LockResult;
  while ((descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) >= 0) {
    const LockResult result = heed::detail::try_lock(descriptor_, LOCK_EX);
    if (result == LockResult::locked) return;
    close(descriptor_);
    if (result == LockResult::unlinked) continue;  // a run that was ending has removed this file
    throw Error("{}: another run is writing to it; stop that one, or choose another output{}", out,
                heed::detail::placement().is_srun_task
                    ? "; to train one model on all tasks, use HEED_MPI_JOB=1 srun --mpi=pmix"
                    : "");
  }
}

OutputLock::~OutputLock() {
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace heed::optim::detail
