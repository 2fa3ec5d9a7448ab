#include <algorithm>
#include <cmath>
#include <heed/core/detail/columns.hpp>
#include <heed/core/random.hpp>
#include <heed/tasks/detail/report/html.hpp>
#include <heed/tasks/detail/strings.hpp>
#include <set>

namespace heed::tasks::detail::html {
namespace {

constexpr int shade_levels = 40;
constexpr int nan_level = shade_levels + 1;

std::string svg(int width, int height, int left, int top, std::string_view body) {
  return fmt::format(R"(<svg width="{0}" height="{1}" viewBox="{2} {3} {0} {1}">{4}</svg>)", width, height,
                     -left, -top, body) +
         '\n';
}

int level_of(double shade) {
  if (std::isnan(shade)) return nan_level;
  return static_cast<int>(std::lround(std::clamp(shade, -1.0, 1.0) * shade_levels));
}

// One path for all the cells of a shade, not an element for each: a large map stays small and quick to draw.
class Grid {
 public:
  explicit Grid(int cell_pixels) : pixels_(cell_pixels) {}

  void add(Index row, Index column, const Cell& cell) {
    const int level = level_of(cell.shade);
    if (level != 0) paths_[level] += fmt::format("M{} {}h1v1h-1z", column, row);
    if (cell.value.empty()) return;
    const Index x = column * pixels_;
    const Index y = row * pixels_;
    if (pixels_ >= roomy_cell) {
      values_ += fmt::format(R"(<text x="{}" y="{}"{}>{}</text>)", x + pixels_ / 2, y + pixels_ / 2,
                             std::abs(level) > 0.65 * shade_levels ? R"( class="on-dark")" : "", cell.value);
    } else {
      values_ += fmt::format(R"(<path d="M{0} {1}h{2}v{2}H{0}z" opacity="0"><title>{3}</title></path>)", x, y,
                             pixels_, cell.value);
    }
  }

  std::string str(Index rows, Index columns) const {
    std::string cells;
    for (const auto& [level, path] : paths_) {
      const char* colour = level < 0 ? "below" : "above";
      cells +=
          fmt::format(R"(<path class="{}" opacity="{:.3f}" d="{}"/>)", level == nan_level ? "nan" : colour,
                      std::min(1.0, std::abs(level) / double{shade_levels}), path);
    }
    return fmt::format(
        R"svg(<rect class="rule" width="{}" height="{}"/>)svg"
        R"svg(<g class="cells" transform="scale({})">{}</g><g font-size="{}" class="values">{}</g>)svg",
        columns * pixels_, rows * pixels_, pixels_, cells, pixels_ < 44 ? 10 : 13, values_);
  }

 private:
  int pixels_;
  std::map<int, std::string> paths_;
  std::string values_;
};

/// Round values that enclose a range, and the mapping of that range to pixels.
class Axis {
 public:
  Axis(double least, double most, double smallest_step, int pixels) : pixels_(pixels) {
    const double rough = std::max({(most - least) / 6, std::abs(most) / 1e4, smallest_step});
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    double step = 10 * decade;
    for (const double factor : {5, 2, 1}) {
      if (factor * decade >= rough) step = factor * decade;
    }
    const double first = std::floor(least / step);
    const int steps = std::max(1, static_cast<int>(std::ceil(most / step) - first));
    for (int i = 0; i <= steps; ++i) ticks_.push_back((first + i) * step);
  }

  const std::vector<double>& ticks() const { return ticks_; }
  double at(double value) const {
    return (value - ticks_.front()) / (ticks_.back() - ticks_.front()) * pixels_;
  }

 private:
  int pixels_;
  std::vector<double> ticks_;
};

}  // namespace

std::string heat_map(std::span<const std::string> row_names, std::span<const std::string> column_names,
                     int cell_pixels, const std::function<Cell(Index row, Index column)>& cell_at,
                     int label_columns) {
  const std::vector<std::string> rows = shortened(row_names, label_columns);
  const std::vector<std::string> columns = shortened(column_names, label_columns);
  const int height = static_cast<int>(rows.size());
  const int width = static_cast<int>(columns.size());
  Grid grid(cell_pixels);
  for (Index row = 0; row < height; ++row) {
    for (Index column = 0; column < width; ++column) grid.add(row, column, cell_at(row, column));
  }

  // There is no measuring of text here, so leave room for capitals.
  const int font = std::min(12, cell_pixels - 1);
  const auto reach_of = [&](std::span<const std::string> labels) {
    int longest = 0;
    for (const auto& label : labels) longest = std::max(longest, fit(label).columns);
    return longest * font * 3 / 4;
  };
  const bool upright = reach_of(columns) <= cell_pixels + 2;

  std::string beside;
  for (int i = 0; i < height; ++i) {
    beside +=
        fmt::format(R"(<text x="-6" y="{}">{}</text>)", i * cell_pixels + cell_pixels / 2, escaped(rows[i]));
  }
  std::string above;
  for (int i = 0; i < width; ++i) {
    above += fmt::format(R"(<text x="{}" y="{}">{}</text>)", i * cell_pixels + cell_pixels / 2,
                         upright ? -11 : -6, escaped(columns[i]));
  }
  const int left = reach_of(rows) + 8;
  const int top = upright ? 22 : reach_of(columns) + 8;
  return svg(left + width * cell_pixels + 1, top + height * cell_pixels + 1, left, top,
             fmt::format(R"({}<g font-size="{}" text-anchor="end"><g>{}</g><g class="{}">{}</g></g>)",
                         grid.str(height, width), font, beside, upright ? "across" : "down", above));
}

std::string legend(std::span<const Cell> samples) {
  constexpr int pixels = 30;
  const int count = static_cast<int>(samples.size());
  Grid grid(pixels);
  for (int i = 0; i < count; ++i) grid.add(0, i, samples[i]);
  return svg(count * pixels + 2, pixels + 2, 1, 1, grid.str(1, count));
}

std::string curve(std::span<const Index> steps, std::span<const double> values, std::string_view step_name) {
  constexpr int width = 490;
  constexpr int height = 190;
  std::vector<double> xs;
  std::vector<double> ys;
  for (std::size_t i = 0; i < std::min(steps.size(), values.size()); ++i) {
    if (!std::isfinite(static_cast<float>(values[i]))) continue;
    xs.push_back(static_cast<double>(steps[i]));
    ys.push_back(values[i]);
  }
  if (xs.empty()) return "";
  const Axis across(0, std::ranges::max(xs), 1, width);
  const Axis up(std::ranges::min(ys), std::ranges::max(ys), 1e-4, height);

  std::string axes;
  for (const double tick : up.ticks()) {
    axes += fmt::format(R"(<path class="rule" d="M0 {0:.1f}H{1}"/>)"
                        R"(<text x="-8" y="{0:.1f}" text-anchor="end">{2:g}</text>)",
                        height - up.at(tick), width, tick);
  }
  for (const double tick : across.ticks()) {
    axes += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{:.0f}</text>)", across.at(tick),
                        height + 16, tick);
  }
  std::string line;
  std::string dots;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const double x = across.at(xs[i]);
    const double y = height - up.at(ys[i]);
    line += fmt::format("{:.1f},{:.1f} ", x, y);
    if (xs.size() > 100) continue;
    dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"><title>{} {:.0f}: {:.4g}</title></circle>)",
                        x, y, step_name, xs[i], ys[i]);
  }
  return svg(
      width + 76, height + 40, 52, 14,
      fmt::format(R"(<g class="axis">{}</g><polyline class="curve" points="{}"/><g class="above">{}</g>)",
                  axes, line, dots));
}

std::string scatter(std::span<const double> expected, std::span<const double> predicted) {
  constexpr int side = 440;
  const double least = std::min(std::ranges::min(expected), std::ranges::min(predicted));
  const double most = std::max(std::ranges::max(expected), std::ranges::max(predicted));
  const Axis axis(least, most, 1e-300, side);
  std::string axes;
  for (const double tick : axis.ticks()) {
    axes += fmt::format(
        R"(<path class="rule" d="M0 {1:.1f}H{2}M{0:.1f} 0V{2}"/><text x="-12" y="{1:.1f}" text-anchor="end">{3:g}</text>)"
        R"(<text x="{0:.1f}" y="{4}" text-anchor="middle">{3:g}</text>)",
        axis.at(tick), side - axis.at(tick), side, tick, side + 16);
  }
  axes +=
      fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">expected</text><text y="-16">predicted</text>)",
                  side / 2, side + 36);
  const float spread = std::set(expected.begin(), expected.end()).size() <= 12 ? 18 : 0;
  Random random(1);
  std::string dots;
  for (std::size_t k = 0, count = std::min<std::size_t>(expected.size(), 3000); k < count; ++k) {
    const std::size_t i = k * expected.size() / count;
    dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"/>)",
                        axis.at(expected[i]) + (spread * (random.uniform() - 0.5F)),
                        side - axis.at(predicted[i]));
  }
  return svg(
      side + 110, side + 76, 76, 28,
      fmt::format(
          R"(<g class="axis">{0}</g><g class="above" fill-opacity="0.35">{1}</g><path d="M0 {2}L{2} 0" stroke="#888"/>)",
          axes, dots, side));
}

}  // namespace heed::tasks::detail::html
