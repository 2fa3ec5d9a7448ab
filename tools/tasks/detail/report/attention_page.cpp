#include <algorithm>
#include <cmath>
#include <heed/tasks/detail/report/html.hpp>
#include <heed/tasks/detail/report/report_data.hpp>
#include <numeric>

namespace heed::tasks {
namespace detail {
namespace {

// A map grows with the square of its side, and past these sizes nobody can read it.
constexpr Index most_tokens_drawn = 128;
constexpr double most_cells_drawn = 600'000;
constexpr Index most_positions_drawn = 32;
constexpr Index most_labels_listed = 10;

std::string tags_section(const Explanation& explanation) {
  std::string words;
  for (std::size_t i = 0; i < std::min(explanation.tokens.size(), explanation.predictions.size()); ++i) {
    const auto& tag = explanation.predictions[i];
    words += fmt::format("<div><bdi>{}</bdi><b>{}</b><small>{}</small></div>\n",
                         html::clipped(explanation.tokens[i], 60), html::clipped(tag.label, 60),
                         percent(tag.probability, 1));
  }
  return html::section("Prediction", "The likeliest answer for each token, and its probability.",
                       fmt::format("<div class=\"row words\">\n{}</div>\n", words));
}

std::string labels_section(const Explanation& explanation) {
  std::string text;
  for (const auto& token : explanation.tokens) text += html::clipped(token, 60) + ' ';
  if (!explanation.answer.empty()) {
    return html::section("Prediction", fmt::format("The answer for: <bdi>{}</bdi>", text),
                         fmt::format("<div dir=\"auto\" class=\"score\"><b>{}</b></div>\n",
                                     html::escaped(explanation.answer)));
  }
  std::string labels;
  for (Index i = 0; i < std::min(std::ssize(explanation.predictions), most_labels_listed); ++i) {
    const auto& prediction = explanation.predictions[i];
    labels += fmt::format("<div><bdi>{}</bdi><b>{}</b></div>\n", html::clipped(prediction.label, 60),
                          percent(prediction.probability, 1));
  }
  return html::section("Prediction", fmt::format("The most probable labels for: <bdi>{}</bdi>", text),
                       fmt::format("<div class=\"row words\">\n{}</div>\n", labels));
}

// The square root keeps the small weights of a long text visible.
html::Cell weight_cell(double weight, double least_shown) {
  return {.shade = std::sqrt(weight),
          .value = weight < least_shown ? "" : fmt::format("{:.0f}", 100 * weight)};
}

/// Draws the weights that the first of `queries` give to the first of `keys`.
class WeightMaps {
 public:
  WeightMaps(std::span<const std::string> queries, std::span<const std::string> keys, Index most_drawn)
      : queries_(queries.first(std::min(std::ssize(queries), most_drawn))),
        keys_(keys.first(std::min(std::ssize(keys), most_drawn))) {
    const int count = static_cast<int>(std::max({queries_.size(), keys_.size(), std::size_t{1}}));
    pixels_ = count <= 20 ? std::clamp(200 / count, html::roomy_cell, 48) : std::clamp(1050 / count, 9, 14);
  }

  /// The mean of some heads of a layer, whose weights are `[heads, queries, keys]`.
  std::string map(const Tensor& weights, Index first_head, Index heads) const {
    const double least_shown = pixels_ >= html::roomy_cell ? 0.005 : 0.1;
    return html::heat_map(queries_, keys_, pixels_, [&](Index query, Index key) {
      double sum = 0;
      for (Index head = first_head; head < first_head + heads; ++head) sum += weights.at({head, query, key});
      return weight_cell(sum / static_cast<double>(heads), least_shown);
    });
  }

  std::string of_every_head(const std::vector<Tensor>& layers) const {
    std::string body = html::legend(std::array{weight_cell(0, 0), weight_cell(0.01, 0), weight_cell(0.05, 0),
                                               weight_cell(0.2, 0), weight_cell(0.5, 0), weight_cell(1, 0)});
    int layer = 0;
    for (const Tensor& weights : layers) {
      body += fmt::format("<h3>Layer {}</h3>\n<div class=\"row\">\n", layer++);
      for (Index head = 0; head < weights.shape()[0]; ++head) {
        body +=
            fmt::format("<figure><figcaption>Head {}</figcaption>{}</figure>\n", head, map(weights, head, 1));
      }
      body += "</div>\n";
    }
    return body;
  }

 private:
  std::span<const std::string> queries_;
  std::span<const std::string> keys_;
  int pixels_;
};

/// The longest side of a map. It is shorter if there are many, as the 144 of a BERT.
Index side_for(const std::vector<Tensor>& layers) {
  const Index maps = std::ssize(layers) * layers.front().shape()[0];
  return std::clamp(static_cast<Index>(std::sqrt(most_cells_drawn / static_cast<double>(maps))), Index{1},
                    most_tokens_drawn);
}

std::string if_cut(Index drawn, Index all, std::string_view items) {
  return drawn < all ? fmt::format(" Only the first {} of {} {} are drawn.", drawn, all, items) : "";
}

std::string attention_section(const Explanation& explanation) {
  if (explanation.attention.empty()) return html::section("Attention", "This model has none.", "");
  const auto& tokens = explanation.pieces.empty() ? explanation.tokens : explanation.pieces;
  const auto& queries = explanation.queries.empty() ? tokens : explanation.queries;
  for (const Tensor& layer : explanation.attention) {
    if (layer.rank() != 3 || layer.shape()[0] == 0 || layer.shape()[1] != std::ssize(queries) ||
        layer.shape()[2] != std::ssize(tokens))
      throw Error("attention_page: weights {} are not [heads, {}, {}], as the tokens call for",
                  layer.shape().str(), queries.size(), tokens.size());
  }
  const Index side = side_for(explanation.attention);
  const WeightMaps maps(queries, tokens, side);
  const std::string cut =
      if_cut(std::min(side, std::ssize(tokens)), std::ssize(tokens) + explanation.details.cut, "tokens");
  const std::string of_heads = maps.of_every_head(explanation.attention);
  if (explanation.queries.empty())
    return html::section(
        "Attention",
        "A row shows how its token shares out its attention, in per cent, among the columns." + cut,
        of_heads);

  const Tensor& last = explanation.attention.back();
  return html::section(
             "Alignment",
             "A row is a subword of the answer, and shows where in the text the decoder looked as it wrote "
             "it, in per cent: the mean of the heads of its last layer. ▁ stands for a space." +
                 cut + if_cut(side, std::ssize(queries), "subwords of the answer"),
             maps.map(last, 0, last.shape()[0])) +
         html::section("Attention", "The same for each layer and head.", of_heads);
}

std::string tree_sections(const Explanation& explanation) {
  std::vector<std::string> forms(explanation.details.tree.words.size());
  std::ranges::transform(explanation.details.tree.words, forms.begin(), &datasets::ParsedWord::form);
  const std::string cut = if_cut(most_tokens_drawn, std::ssize(forms), "words");
  std::string body = html::section(
      "Tree", "An arrow goes from each word's head. Under a word are its tag and its lemma." + cut,
      html::tree(explanation.details.tree, most_tokens_drawn));
  if (!explanation.details.head_choice.defined()) return body;
  return body + html::section(
                    "Choice of heads",
                    "One more attention: a row shows how likely its word finds each column as its "
                    "head, in per cent. A root chooses itself." +
                        cut,
                    WeightMaps(forms, forms, most_tokens_drawn).map(explanation.details.head_choice, 0, 1));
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
  std::vector<std::string> numbers(count);
  for (Index i = 0; i < count; ++i) numbers[i] = std::to_string(i);

  const std::array<html::Cell, 5> samples{{{-1, "-1"}, {-0.5, "-0.5"}, {0, "0"}, {0.5, "0.5"}, {1, "1"}}};
  return html::section(
      "Learned positions",
      fmt::format(
          "The cosine similarity of the vectors for the first {} of {} positions. Blue ones are alike.",
          count, positions.shape()[0]),
      fmt::format("<div class=\"row\">{}{}</div>\n", html::heat_map(numbers, numbers, 16, cosine_cell),
                  html::legend(samples)));
}

}  // namespace

}  // namespace detail

std::string attention_page(std::string_view model, const Explanation& explanation) {
  using namespace detail;
  std::string body;
  if (!explanation.details.tree.words.empty()) body += tree_sections(explanation);
  if (!explanation.predictions.empty() || !explanation.answer.empty())
    body += explanation.per_token ? tags_section(explanation) : labels_section(explanation);
  body += attention_section(explanation);
  body += positions_section(explanation.positions);
  return html::document("Inside " + html::file_name(model), "How this model reads one text.", body);
}

}  // namespace heed::tasks
