#pragma once

#include <string_view>

namespace heed::detail {

/// An interpreter that Heed runs inside. While one exists, it stands in for the process on its thread: it
/// takes what would go to standard error, and decides when a long call stops.
class Host {
 public:
  Host();
  virtual ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  /// That of this thread, or null.
  static Host* current();

  virtual void say(std::string_view text) = 0;
  /// Called very often during long work, where an exception loses nothing that is saved. It may throw to stop
  /// that.
  virtual void poll() = 0;

  int threads = 0;               // if positive, in place of `set_threads`
  bool handles_signals = false;  // so a training run must not catch them

 private:
  Host* outer_;
};

inline void poll_host() {
  if (Host* host = Host::current()) host->poll();
}

/// Writes to the host, or else to standard error.
void write_progress(std::string_view text);

}  // namespace heed::detail
