#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <heed/core/detail/cpu_limit.hpp>
#include <heed/core/ranks.hpp>
#include <heed/core/threads.hpp>
#include <heed/optim/detail/reporter.hpp>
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

/// Unlike fmt::print it does not throw: a log that cannot be written is no reason to lose a run.
void show(const std::string& text) {
  std::fputs(text.c_str(), stderr);
}

std::string clock_time(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

Reporter::Reporter(Progress progress, Index epochs, Index steps)
    : quiet_(progress == Progress::quiet),
      bar_(progress == Progress::automatic && is_terminal()),
      epochs_(epochs),
      steps_(steps) {}

Reporter::~Reporter() {
  wipe();
}

void Reporter::describe_ranks() {
  if (rank_count() == 1) return;
  say(fmt::format("training on {} ranks of {} thread{}", rank_count(), threads(), threads() == 1 ? "" : "s"));
  const int unbound = heed::detail::cpus_for_each_rank();
  if (unbound >= 2 * heed::detail::own_cpus()) {
    say(fmt::format("the launcher's binding leaves CPUs idle: with --bind-to none each rank gets {}",
                    unbound));
  }
}

void Reporter::stepped(Index step, Index epoch, double loss, Index tokens, double seconds) {
  step_ = step;
  epoch_ = epoch;
  ++own_steps_;
  tokens_ += static_cast<double>(tokens);
  step_seconds_ += seconds;
  if (bar_ && (!bar_shown_ || since_output_.seconds() >= seconds_between_bars)) {
    draw_bar(fmt::format("epoch {}/{}  loss {:.4f}  {}", epoch_, epochs_, loss, pace()));
  } else if (!bar_ && since_output_.seconds() >= seconds_between_lines) {
    say(fmt::format("{}  loss {:.4f}  {}", position(), loss, pace()));
  }
}

void Reporter::evaluated(const History& history) {
  std::string score;
  if (!history.dev_score.empty()) {
    const bool best = history.best + 1 == std::ssize(history.step);
    score = fmt::format("  dev {:.4f}{}", history.dev_score.back(), best ? "*" : " ");
  }
  say(fmt::format("{}  loss {:.4f}{}  {}", position(), history.loss.back(), score, pace()));
}

void Reporter::say(const std::string& line) {
  wipe();
  if (!quiet_) show(line + '\n');
  since_output_ = {};
}

void Reporter::wipe() {
  if (std::exchange(bar_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

std::string Reporter::position() const {
  const auto of = [](Index part, Index whole) {
    return fmt::format("{:{}}/{}", part, std::to_string(whole).size(), whole);
  };
  return fmt::format("epoch {}  step {}", of(epoch_, epochs_), of(step_, steps_));
}

std::string Reporter::pace() const {
  const double left =
      since_start_.seconds() * static_cast<double>(steps_ - step_) / static_cast<double>(own_steps_);
  return fmt::format("{:.0f} tokens/s  {} left", tokens_ / std::max(step_seconds_, 1e-9), clock_time(left));
}

void Reporter::draw_bar(const std::string& text) {
  const Index room = terminal_columns() - 1;  // a line that wraps cannot be drawn over
  std::string line = fmt::format("{:3}%  {}", 100 * step_ / steps_, text);
  if (const Index width = std::min(widest_bar, room - std::ssize(line) - 3); width >= 5) {
    line = fmt::format("[{:<{}}] {}", std::string(width * step_ / steps_, '='), width, line);
  }
  show('\r' + line.substr(0, room) + "\x1b[K");
  bar_shown_ = true;
  since_output_ = {};
}

}  // namespace heed::optim::detail
