#pragma once

#include <functional>
#include <heed/core/shape.hpp>
#include <heed/datasets/treebank.hpp>
#include <span>
#include <string>
#include <string_view>

namespace heed::tasks::detail::html {

/// `text` as text, in an element or a quoted attribute. Control characters and invalid bytes are spelt out.
/// All that comes from a user or a file goes through here.
std::string escaped(std::string_view text);
/// Escaped, and cut with an ellipsis to the width of about `columns` Latin letters.
std::string clipped(std::string_view text, int columns);
/// The same for names, of which two that differ never look alike: those lose their middle instead, or stay
/// whole. The results are not escaped.
std::vector<std::string> shortened(std::span<const std::string> names, int columns);

/// Escaped, and without its folder.
std::string file_name(std::string_view path);

/// Here and below the arguments are HTML.
std::string section(std::string_view heading, std::string_view explanation, std::string_view body);
std::string document(std::string_view title, std::string_view subtitle, std::string_view body);

// Each function below returns an <svg> element, which the page's style sheet colours.

struct Cell {
  /// From -1 (orange) through 0 (blank) to 1 (blue). NaN is grey.
  double shade = 0;
  /// HTML: a short number, written in the cell if there is room and shown on hovering if not.
  std::string value{};
};

/// Cells this wide, in pixels, have room for their values.
inline constexpr int roomy_cell = 22;

/// A cell for each pair of a row label and a column label.
std::string heat_map(std::span<const std::string> row_names, std::span<const std::string> column_names,
                     int cell_pixels, const std::function<Cell(Index row, Index column)>& cell_at,
                     int label_columns = 16);

/// A strip of sample cells.
std::string legend(std::span<const Cell> samples);

/// `values` against `steps`, with the axis of values from near the least to near the most. Leaves out NaN.
std::string curve(std::span<const Index> steps, std::span<const double> values,
                  std::string_view step_name = "step");

/// `predicted` against `expected`, on one scale.
std::string scatter(std::span<const double> expected, std::span<const double> predicted);

/// The first words of a sentence in a row, with their tags and lemmas, under an arrow from the head of each.
std::string tree(const datasets::ParsedSentence& sentence, std::size_t most_words);

}  // namespace heed::tasks::detail::html
