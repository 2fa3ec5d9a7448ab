#include <algorithm>
#include <cmath>
#include <heed/core/quantize.hpp>
#include <heed/nn/detail/family.hpp>
#include <heed/tasks/detail/backbone_model.hpp>
#include <heed/tasks/detail/language_model/model.hpp>
#include <heed/tasks/detail/privacy/scrub.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/detail/texts/linear_model.hpp>
#include <heed/tasks/model_files.hpp>
#include <numeric>

namespace heed::tasks {
namespace {

// Pruning keeps the largest weights, up to these fractions of the sum of squares, chosen on dev data.
constexpr double kept_of_features = 0.75;
constexpr double kept_of_linear_model = 0.98;

/// The smallest square to keep, so that those kept make up `share` of the sum.
float least_kept(std::vector<float> squares, double share) {
  std::ranges::sort(squares, std::greater());
  double wanted = share * std::accumulate(squares.begin(), squares.end(), 0.0);
  const auto last = std::ranges::find_if(squares, [&](float square) { return (wanted -= square) <= 0; });
  return last == squares.end() ? 0 : *last;
}

/// Most rows of a table of hashed features stay near their tiny initial values. As zeros they take no room.
Tensor with_small_rows_zeroed(const Tensor& table) {
  const Index width = table.shape()[1];
  std::vector<float> squares(table.shape()[0]);
  for (const float* row = table.data(); float& square : squares) {
    square = std::inner_product(row, row + width, row, 0.0F);
    row += width;
  }
  const float least = least_kept(squares, kept_of_features);
  Tensor pruned = table.clone();
  for (float* row = pruned.mutable_data(); const float square : squares) {
    if (square < least) std::fill_n(row, width, 0.0F);
    row += width;
  }
  return pruned;
}

/// Whether a matrix scores a language model's vocabulary from activations that int8 cannot hold.
bool is_sensitive(const Archive& checkpoint, std::string_view path) {
  if (checkpoint.text("task") != detail::language_model_name) return false;
  const nn::BertOptions options = nn::bert_options(checkpoint);
  return nn::detail::family_named(options.family, checkpoint.source()).has_output_outliers &&
         path == (options.tied ? "parameters/bert/embeddings/words/weight" : "parameters/lm_head/weight");
}

void quantize_linear_model(Archive& checkpoint) {
  using detail::LinearModel;
  LinearModel model(checkpoint, static_cast<Id>(detail::list_in(checkpoint, "labels").size()));

  std::vector<float> squares;
  for (const auto& weight : model.weights()) {
    if (weight.ngram != LinearModel::bias) squares.push_back(weight.value * weight.value);
  }
  const float least = least_kept(std::move(squares), kept_of_linear_model);
  model.erase_if([&](const auto& weight) {
    return weight.ngram != LinearModel::bias && weight.value * weight.value < least;
  });
  model.store_quantized(checkpoint);
}

}  // namespace

Archive quantize_model(const Archive& checkpoint) {
  return detail::naming_source(checkpoint, [&] {
    if (checkpoint.contains("training"))
      throw Error(
          "it is the state of an unfinished run; only a finished model is rounded to int8, so --resume it "
          "first");
    if (heed::detail::format_version_of(checkpoint) > 1) throw Error("it is quantized already");
    // Rare features can be pruned only if a linear model covers them.
    const bool has_linear_model =
        checkpoint.contains("parameters/linear") && checkpoint.contains("linear/keys");
    Archive small = checkpoint;
    detail::scrub(small);
    for (const char* counts : {"memory/words", "memory/word_pairs", "memory/pair_counts"})
      small.erase(counts);
    for (const auto& [path, value] : checkpoint.entries()) {
      const auto* tensor = std::get_if<Tensor>(&value);
      if (tensor == nullptr) continue;
      if (!std::ranges::all_of(tensor->values(), [](float weight) { return std::isfinite(weight); })) {
        throw Error("/{} has values that are not finite", path);
      }
      if (!path.starts_with("parameters/") || !path.ends_with("/weight") || tensor->rank() != 2) continue;
      if (is_sensitive(checkpoint, path)) continue;
      const bool is_pruned = has_linear_model && path == "parameters/features/weight";
      small.set(path, quantize(is_pruned ? with_small_rows_zeroed(*tensor) : *tensor));
    }
    if (heed::detail::format_version_of(small) == 1)
      throw Error("it has no matrix named \"weight\" to quantize");
    if (has_linear_model) quantize_linear_model(small);
    return small;
  });
}

Archive with_precision(Archive checkpoint, Precision precision) {
  if (precision == Precision::int8)
    return heed::detail::format_version_of(checkpoint) > 1 ? checkpoint : quantize_model(checkpoint);
  for (const Archive weights = checkpoint.group("parameters");
       const auto& [path, value] : weights.entries()) {
    const auto* tensor = std::get_if<Tensor>(&value);
    if (tensor != nullptr && tensor->precision() == Precision::int8)
      checkpoint.set("parameters/" + path, *tensor * 1.0F);
  }
  store(detail::ChosenPrecision{std::string(heed::detail::name_of(precision))}.fields(), checkpoint);
  return checkpoint;
}

}  // namespace heed::tasks
