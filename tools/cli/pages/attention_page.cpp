#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "charts.hpp"
#include "html.hpp"
#include "pages.hpp"

namespace heed::cli {
namespace {

// A map grows with the square of its side, and past these sizes nobody can read it.
constexpr Index most_tokens_drawn = 128;
constexpr Index most_positions_drawn = 32;
constexpr Index most_labels_listed = 10;

std::string tags_section(const tasks::Explanation& explanation) {
  std::string words;
  for (std::size_t i = 0; i < explanation.tokens.size(); ++i) {
    const auto& tag = explanation.predictions.at(i);
    words += fmt::format("<div><bdi>{}</bdi><b>{}</b><small>{}</small></div>\n",
                         html::clipped(explanation.tokens[i], 60), html::clipped(tag.label, 60),
                         html::percent(tag.probability));
  }
  return html::section("Prediction", "Each word's tag, and its probability.",
                       fmt::format("<div class=\"row words\">\n{}</div>\n", words));
}

std::string labels_section(const tasks::Explanation& explanation) {
  std::string text;
  for (const auto& token : explanation.tokens) text += html::clipped(token, 60) + ' ';
  std::string labels;
  for (Index i = 0; i < std::min(std::ssize(explanation.predictions), most_labels_listed); ++i) {
    const auto& prediction = explanation.predictions[i];
    labels += fmt::format("<div><bdi>{}</bdi><b>{}</b></div>\n", html::clipped(prediction.label, 60),
                          html::percent(prediction.probability));
  }
  return html::section("Prediction", fmt::format("The most probable labels for: <bdi>{}</bdi>", text),
                       fmt::format("<div class=\"row words\">\n{}</div>\n", labels));
}

// The square root keeps the small weights of a long text visible.
html::Cell weight_cell(double weight, double least_shown) {
  return {.shade = std::sqrt(weight),
          .value = weight < least_shown ? "" : fmt::format("{:.0f}", 100 * weight)};
}

std::string attention_section(const tasks::Explanation& explanation) {
  if (explanation.attention.empty()) return html::section("Attention", "This model has none.", "");
  const auto tokens =
      std::span(explanation.tokens).first(std::min(std::ssize(explanation.tokens), most_tokens_drawn));
  const int count = static_cast<int>(tokens.size());
  const int pixels = count <= 20 ? std::clamp(200 / std::max(count, 1), html::roomy_cell, 48)
                                 : std::clamp(1050 / count, 9, 14);
  const double least_shown = pixels >= html::roomy_cell ? 0.005 : 0.1;

  std::string body = html::legend(std::array{weight_cell(0, 0), weight_cell(0.01, 0), weight_cell(0.05, 0),
                                             weight_cell(0.2, 0), weight_cell(0.5, 0), weight_cell(1, 0)});
  int layer = 0;
  for (const Tensor& weights : explanation.attention) {
    body += fmt::format("<h3>Layer {}</h3>\n<div class=\"row\">\n", layer++);
    for (Index head = 0; head < weights.shape()[0]; ++head) {
      const auto cell_at = [&](Index query, Index key) {
        return weight_cell(weights.at({head, query, key}), least_shown);
      };
      body += fmt::format("<figure><figcaption>Head {}</figcaption>{}</figure>\n", head,
                          html::heat_map(tokens, pixels, cell_at));
    }
    body += "</div>\n";
  }

  std::string about = "A row shows how its token shares out its attention, in per cent, among the columns.";
  const Index all = std::ssize(explanation.tokens) + explanation.cut;
  if (count < all) about += fmt::format(" Only the first {} of {} tokens are drawn.", count, all);
  return html::section("Attention", about, body);
}

std::string positions_section(const Tensor& positions) {
  if (!positions.defined()) return "";
  const Index count = std::min(positions.shape()[0], most_positions_drawn);
  const Index width = positions.shape()[1];
  const auto dot = [&](Index first, Index second) {
    const float* row = positions.data() + first * width;
    return std::inner_product(row, row + width, positions.data() + second * width, 0.0);
  };
  const auto cosine_cell = [&](Index row, Index column) {
    const double norms = std::sqrt(dot(row, row) * dot(column, column));
    const double cosine = norms == 0 ? 0 : dot(row, column) / norms;
    return html::Cell{.shade = cosine, .value = fmt::format("{:.2f}", cosine)};
  };
  std::vector<std::string> places(count);
  for (Index place = 0; place < count; ++place) places[place] = std::to_string(place);

  const std::array<html::Cell, 5> samples{{{-1, "-1"}, {-0.5, "-0.5"}, {0, "0"}, {0.5, "0.5"}, {1, "1"}}};
  return html::section(
      "Learned positions",
      fmt::format("The cosine similarity of the vectors for the first {} of {} places. Blue ones are alike.",
                  count, positions.shape()[0]),
      fmt::format("<div class=\"row\">{}{}</div>\n", html::heat_map(places, 16, cosine_cell),
                  html::legend(samples)));
}

}  // namespace

std::string attention_page(std::string_view model, const tasks::Explanation& explanation) {
  std::string body = explanation.task == "tagger" ? tags_section(explanation) : labels_section(explanation);
  body += attention_section(explanation);
  body += positions_section(explanation.positions);
  return html::document("Inside " + html::file_name(model),
                        fmt::format("How this {} reads one text.", html::escaped(explanation.task)), body);
}

}  // namespace heed::cli
