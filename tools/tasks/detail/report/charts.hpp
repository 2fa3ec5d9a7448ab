#pragma once

#include <functional>
#include <heed/core/shape.hpp>
#include <span>
#include <string>

// Each function returns an <svg> element, which the page's style sheet colours.
namespace heed::tasks::detail::html {

struct Cell {
  /// From -1 (orange) through 0 (blank) to 1 (blue). NaN is grey.
  double shade = 0;
  /// HTML: a short number, written in the cell if there is room and shown on hovering if not.
  std::string value{};
};

/// Cells this wide, in pixels, have room for their values.
inline constexpr int roomy_cell = 22;

/// A cell for each pair of a row label and a column label.
std::string heat_map(std::span<const std::string> rows, std::span<const std::string> columns, int cell_pixels,
                     const std::function<Cell(Index row, Index column)>& cell_at);

/// A strip of sample cells.
std::string legend(std::span<const Cell> samples);

/// `values` against `steps`, with the axis of values from near the least to near the most. Leaves out NaN.
std::string curve(std::span<const Index> steps, std::span<const double> values);

/// `predicted` against `expected`, on one scale.
std::string scatter(std::span<const double> expected, std::span<const double> predicted);

}  // namespace heed::tasks::detail::html
