#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <heed/core/detail/printable.hpp>
#include <heed/core/host.hpp>
#include <heed/optim/detail/status_line.hpp>
#include <string_view>
#include <utility>

namespace heed::optim::detail {
namespace {

constexpr double seconds_between_bars = 0.1;
constexpr double seconds_between_lines = 15;
constexpr Index widest_bar = 30;

bool is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

Index terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string clock_time(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

StatusLine::StatusLine(Progress progress)
    : quiet_(progress == Progress::quiet), has_bar_(progress == Progress::automatic && is_terminal()) {}

bool StatusLine::is_due() const {
  if (has_bar_) return !bar_shown_ || since_output_.seconds() >= seconds_between_bars;
  return since_output_.seconds() >= seconds_between_lines;
}

void StatusLine::show(Index done, Index total, const std::string& caption, const std::string& line) {
  if (!has_bar_) return say(line);
  const Index room = terminal_columns() - 1;  // a line that wraps cannot be drawn over
  std::string bar = fmt::format("{:3}%  {}", 100 * done / total, caption);
  if (const Index width = std::min(widest_bar, room - std::ssize(bar) - 3); width >= 5) {
    bar = fmt::format("[{:<{}}] {}", std::string(width * done / total, '='), width, bar);
  }
  heed::detail::write_progress('\r' + bar.substr(0, room) + "\x1b[K");
  bar_shown_ = true;
  since_output_ = {};
}

void StatusLine::say(const std::string& line) {
  wipe();
  if (!quiet_) heed::detail::write_progress(heed::detail::printable(line) + '\n');
  since_output_ = {};
}

void StatusLine::wipe() {
  if (std::exchange(bar_shown_, false)) heed::detail::write_progress("\r\x1b[K");
}

}  // namespace heed::optim::detail
