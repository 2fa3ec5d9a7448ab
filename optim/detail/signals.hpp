#pragma once

namespace heed::optim::detail {

/// While any exists, SIGINT, SIGTERM and SIGHUP are recorded instead of ending the process, and SIGPIPE is
/// ignored. The last one to be destroyed restores the program's own handlers.
class SignalCatcher {
 public:
  SignalCatcher();
  ~SignalCatcher();
  SignalCatcher(const SignalCatcher&) = delete;
  SignalCatcher& operator=(const SignalCatcher&) = delete;

  /// The signal that came, or 0.
  static int caught();
};

}  // namespace heed::optim::detail
