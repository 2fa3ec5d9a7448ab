// The one file that names MPI. Its errors keep their default handler, which ends the job with a message.
#include <heed/core/detail/collectives.hpp>
#include <heed/core/error.hpp>
#include <heed/core/ranks.hpp>

#if HEED_WITH_MPI

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <heed/core/random.hpp>
#include <thread>

namespace heed::detail::collective {
namespace {

MPI_Comm all_ranks = MPI_COMM_NULL;  // a copy of MPI_COMM_WORLD, apart from a script's own messages
pid_t joined_process = 0;

/// MPI counts in ints, so longer arrays go in slices.
constexpr std::size_t max_slice = std::size_t{1} << 28U;
/// From this many floats on, a sum is worth MPI's blocking form, which is the better tuned.
constexpr std::size_t long_sum = std::size_t{1} << 14U;

/// What a rank is about to do. The last two mean that it has stopped.
enum class Operation : std::int64_t { barrier, sum, gather, concatenate, broadcast, give_up, exit };

/// What each rank sends in a handshake.
struct Message {
  Operation operation;
  std::size_t count = 0;  // on which all must agree
  Numbers numbers{};
};

/// Starts a nonblocking call and sleeps until it ends. MPI's own waiting spins, and so takes a core that a
/// slower rank may need to save or to score.
template <class Call, class... Arguments>
void call_and_wait(Call call, Arguments... arguments) {
  using namespace std::chrono_literals;
  MPI_Request request = MPI_REQUEST_NULL;
  call(arguments..., all_ranks, &request);
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    if (std::chrono::steady_clock::now() - start > 100us) std::this_thread::sleep_for(20us);
  }
}

bool has_stopped(const Message& message) {
  return message.operation >= Operation::give_up;
}

/// Precedes every collective operation. Its form is fixed, so a rank that has stopped can take part without
/// knowing what the others do. On any other rank, it throws unless all have the same operation and count.
std::vector<Message> handshake(const Message& own, const std::string& reason = "") {
  constexpr int size = sizeof own;
  std::vector<Message> all(rank_count());
  call_and_wait(MPI_Iallgather, &own, size, MPI_BYTE, all.data(), size, MPI_BYTE);

  const auto first_stopped = static_cast<int>(std::ranges::find_if(all, has_stopped) - all.begin());
  if (first_stopped < rank_count() && !std::ranges::all_of(all, has_stopped)) {
    std::array<char, 2048> text{};
    reason.copy(text.data(), text.size() - 1);
    call_and_wait(MPI_Ibcast, text.data(), static_cast<int>(text.size()), MPI_CHAR, first_stopped);
    if (!has_stopped(own)) throw Error("rank {}: {}", first_stopped, text.data());
  }
  const auto agrees = [&](const Message& other) {
    return other.operation == own.operation && other.count == own.count;
  };
  if (!has_stopped(own) && !std::ranges::all_of(all, agrees)) {
    throw Error("train: the ranks are out of step; all must run the same program with the same settings");
  }
  return all;
}

void finalize_at_exit() {
  if (getpid() != joined_process) return;  // a forked child is no rank
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized != 0) return;
  std::fflush(nullptr);  // once one rank has exited with a failure, the launcher kills the rest
  const auto exits = [](const Message& message) { return message.operation == Operation::exit; };
  while (!std::ranges::all_of(
      handshake({Operation::exit}, "its program ended while the others were training"), exits)) {
  }
  MPI_Finalize();
}

void discard_standard_output() {
  std::fflush(stdout);
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (nowhere < 0) return;
  dup2(nowhere, STDOUT_FILENO);
  close(nowhere);
}

std::vector<Message> begin_operation(const Message& own) {
  join();
  return handshake(own);
}

}  // namespace

void require_support() {}

void join() {
  if (rank_count() == 1 || all_ranks != MPI_COMM_NULL) return;
  int started_by_script = 0;
  MPI_Initialized(&started_by_script);
  if (started_by_script == 0) {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
  }
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != rank_count()) {
    throw Error(
        "train: the launcher started {} ranks, but MPI finds {}; use the mpirun of the MPI that Heed was "
        "built with",
        rank_count(), ranks);
  }
  MPI_Comm_dup(MPI_COMM_WORLD, &all_ranks);
  joined_process = getpid();
  if (started_by_script == 0) std::atexit(finalize_at_exit);
  if (this_rank() != 0) discard_standard_output();
}

void give_up(const std::string& reason) {
  if (all_ranks == MPI_COMM_NULL) return;
  while (!std::ranges::all_of(handshake({Operation::give_up}, reason), has_stopped)) {
  }
}

void barrier(std::size_t number) {
  if (rank_count() > 1) begin_operation({Operation::barrier, number});
}

std::vector<Numbers> gather(const Numbers& own) {
  if (rank_count() == 1) return {own};
  std::vector<Numbers> all;
  for (const Message& message : begin_operation({.operation = Operation::gather, .numbers = own}))
    all.push_back(message.numbers);
  return all;
}

void sum(std::span<float> values) {
  if (rank_count() == 1) return;
  begin_operation({Operation::sum, values.size()});
  for (std::size_t at = 0; at < values.size(); at += max_slice) {
    const auto count = static_cast<int>(std::min(max_slice, values.size() - at));
    if (values.size() < long_sum) {
      call_and_wait(MPI_Iallreduce, MPI_IN_PLACE, values.data(), count, MPI_FLOAT, MPI_SUM);
    } else {
      MPI_Allreduce(MPI_IN_PLACE, values.data() + at, count, MPI_FLOAT, MPI_SUM, all_ranks);
    }
  }
}

std::vector<Id> concatenate(const std::vector<Id>& own) {
  if (rank_count() == 1) return own;
  std::vector<int> counts;
  std::vector<int> starts;
  double total = 0;
  for (const Message& message :
       begin_operation({.operation = Operation::concatenate, .numbers = {static_cast<double>(own.size())}})) {
    if (total + message.numbers[0] > INT_MAX)
      throw Error("train: one step touched too many rows for MPI to count");
    starts.push_back(static_cast<int>(total));
    counts.push_back(static_cast<int>(message.numbers[0]));
    total += counts.back();
  }
  std::vector<Id> all(static_cast<std::size_t>(total));
  barrier();  // the allocation may have failed somewhere
  call_and_wait(MPI_Iallgatherv, own.data(), counts[this_rank()], MPI_INT32_T, all.data(), counts.data(),
                starts.data(), MPI_INT32_T);
  return all;
}

void broadcast(const std::vector<std::span<std::byte>>& pieces) {
  if (rank_count() == 1) return;
  std::size_t sizes = 0;  // a hash of them
  for (const auto piece : pieces) sizes = Random(sizes ^ piece.size()).next();
  begin_operation({Operation::broadcast, sizes});
  for (const auto piece : pieces) {
    for (std::size_t at = 0; at < piece.size(); at += max_slice) {
      const auto count = static_cast<int>(std::min(max_slice, piece.size() - at));
      call_and_wait(MPI_Ibcast, piece.data() + at, count, MPI_BYTE, 0);
    }
  }
}

}  // namespace heed::detail::collective

#else

namespace heed::detail::collective {

void require_support() {
  if (rank_count() == 1) return;
  throw Error(
      "train: started as one of {} ranks, but this build has no MPI; install libopenmpi-dev and build with "
      "-DHEED_MPI=ON",
      rank_count());
}

void join() {
  require_support();
}

// Past `join` there is one rank, which has nothing to exchange.
void give_up(const std::string& /*reason*/) {}
void barrier(std::size_t /*number*/) {}
void sum(std::span<float> /*values*/) {}
void broadcast(const std::vector<std::span<std::byte>>& /*pieces*/) {}

std::vector<Numbers> gather(const Numbers& own) {
  return {own};
}

std::vector<Id> concatenate(const std::vector<Id>& own) {
  return own;
}

}  // namespace heed::detail::collective

#endif
