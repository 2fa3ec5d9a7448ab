#include <atomic>
#include <csignal>
#include <heed/optim/detail/signals.hpp>
#include <mutex>

namespace heed::optim::detail {
namespace {

std::atomic<int> caught_signal = 0;
static_assert(std::atomic<int>::is_always_lock_free, "a signal handler may take no lock");

std::mutex catchers_mutex;
int catchers = 0;
struct sigaction own_interrupt_action;
struct sigaction own_terminate_action;
struct sigaction own_hangup_action;
struct sigaction own_pipe_action;

}  // namespace

SignalCatcher::SignalCatcher() {
  const std::scoped_lock lock(catchers_mutex);
  if (catchers++ > 0) return;
  // A second signal is no more urgent than the first: timeout(1) and job schedulers send two.
  struct sigaction action{};
  action.sa_handler = [](int signal) { caught_signal = signal; };
  action.sa_flags = SA_RESTART;
  sigemptyset(&action.sa_mask);
  sigaction(SIGINT, &action, &own_interrupt_action);
  sigaction(SIGTERM, &action, &own_terminate_action);
  sigaction(SIGHUP, nullptr, &own_hangup_action);
  if (own_hangup_action.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup means "go on"
  // Not SIG_IGN, which the programs that a script starts would inherit.
  action.sa_handler = [](int /*signal*/) {};
  sigaction(SIGPIPE, &action, &own_pipe_action);
}

SignalCatcher::~SignalCatcher() {
  const std::scoped_lock lock(catchers_mutex);
  if (--catchers > 0) return;
  sigaction(SIGINT, &own_interrupt_action, nullptr);
  sigaction(SIGTERM, &own_terminate_action, nullptr);
  sigaction(SIGHUP, &own_hangup_action, nullptr);
  sigaction(SIGPIPE, &own_pipe_action, nullptr);
  caught_signal = 0;
}

int SignalCatcher::caught() {
  return caught_signal;
}

}  // namespace heed::optim::detail
