#include <algorithm>
#include <cmath>
#include <heed/core/detail/json_file.hpp>
#include <heed/core/detail/placement.hpp>
#include <heed/core/detail/printable.hpp>
#include <heed/core/ranks.hpp>
#include <heed/core/threads.hpp>
#include <heed/optim/detail/reporter.hpp>

namespace heed::optim::detail {

using heed::detail::json_text;
using heed::detail::OrderedJson;

void Reporter::message(const std::string& text) {
  say(is_json_ ? json_text(OrderedJson{{"event", "message"}, {"text", text}}) : text);
}

void Reporter::describe_ranks() {
  if (rank_count() == 1) return;
  message(
      fmt::format("training on {} ranks of {} thread{}", rank_count(), threads(), threads() == 1 ? "" : "s"));
  const int unbound = heed::detail::cpus_for_each_rank();
  if (unbound >= 2 * heed::detail::own_cpus()) {
    message(fmt::format("the launcher's binding leaves CPUs idle: with --bind-to none each rank gets {}",
                        unbound));
  }
}

void Reporter::stepped(const Step& step, Index epoch, double loss, Index tokens, double seconds) {
  ++own_steps_;
  tokens_ += static_cast<double>(tokens);
  step_seconds_ += seconds;
  if (is_json_) {
    return say(json_text(OrderedJson{{"event", "step"},
                                     {"step", step.number},
                                     {"steps", steps_},
                                     {"loss", step.loss},
                                     {"gradient_norm", step.gradient_norm},
                                     {"learning_rate", heed::detail::as_written(step.learning_rate)},
                                     {"tokens", tokens},
                                     {"seconds", seconds}}));
  }
  if (!is_due()) return;
  const std::string figures = fmt::format("  loss {:.4f}  {}", loss, pace(step.number));
  show(step.number, steps_, fmt::format("epoch {}/{}{}", epoch, epochs_, figures),
       position(epoch, step.number) + figures);
}

void Reporter::evaluated(const History& history) {
  const Index step = history.step.back();
  const bool best = history.best + 1 == std::ssize(history.step);
  if (is_json_) {
    OrderedJson row{{"event", "evaluation"},
                    {"step", step},
                    {"epoch", history.epoch.back()},
                    {"loss", history.loss.back()},
                    {"best", best}};
    if (!history.dev_score.empty()) row["dev_score"] = history.dev_score.back();
    for (const auto& [name, means] : history.metrics) row["metrics"][name] = means.back();
    return say(json_text(row));
  }
  const auto epoch = static_cast<Index>(std::ceil(history.epoch.back()));
  std::string score;
  if (!history.dev_score.empty()) {
    score = fmt::format("  dev {:.4f}{}", history.dev_score.back(), best ? "*" : " ");
  }
  for (const auto& [name, means] : history.metrics) {
    if (!std::isnan(means.back())) score += fmt::format("  {} {:.4g}", name, means.back());
  }
  say(fmt::format("{}  loss {:.4f}{}  {}", position(epoch, step), history.loss.back(), score, pace(step)));
}

std::string Reporter::position(Index epoch, Index step) const {
  const auto of = [](Index part, Index whole) {
    return fmt::format("{:{}}/{}", part, std::to_string(whole).size(), whole);
  };
  return fmt::format("epoch {}  step {}", of(epoch, epochs_), of(step, steps_));
}

std::string Reporter::pace(Index step) const {
  if (own_steps_ == 0) return "";
  const double left =
      since_start_.seconds() * static_cast<double>(steps_ - step) / static_cast<double>(own_steps_);
  return fmt::format("{:.0f} tokens/s  {} left", tokens_ / std::max(step_seconds_, 1e-9), clock_time(left));
}

}  // namespace heed::optim::detail
