#pragma once

namespace heed::optim::detail {

/// While any exists, SIGINT, SIGTERM and SIGHUP are noted instead of ending the process, and a log whose
/// reader has gone does not end it either. The last to go puts the program's own handlers back.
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
