#include <heed/autograd/detail/variable.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/training/start.hpp>

namespace heed::tasks::detail {
namespace {

/// The model to start from must have these scopes if the new one does. It may lack any others.
constexpr std::array backbone_scopes{"bert",       "words",     "features",  "vectors", "vector_projection",
                                     "neighbours", "positions", "recurrent", "encoder", "backbone"};

void copy_named_rows(const Tensor& source, const datasets::Vocabulary& source_names, const Tensor& target,
                     const std::vector<std::string>& names, Id fallback) {
  const Index rows = target.shape()[0];
  const Index width = target.size() / rows;
  float* values = heed::detail::TensorAccess::write(target);
  for (Index row = 0; row < rows; ++row) {
    Id from = source_names.id(names[static_cast<std::size_t>(row)]);
    if (from == no_label || from >= source.shape()[0]) from = fallback;
    if (from != no_label) std::copy_n(source.data() + from * width, width, values + row * width);
  }
}

/// Whether a published head with one output, such as a cross-encoder's, starts a classifier of 0 and 1.
bool scores_yes_or_no(const Archive& base, const Archive& description) {
  return is_published(base) && base.text("task") == "regressor" && description.text("task") == "classifier" &&
         list_in(description, "labels") == std::vector<std::string>{"0", "1"} &&
         restored<PretrainedConfig>(description).pooling.empty();
}

}  // namespace

void copy_weights(const Archive& base, const Archive& description, bool replaces_labels, LabelRows named_rows,
                  Parameters& parameters) {
  named_rows.insert({{"words", "words"}, {"vectors", "words"}});
  Archive weights = base.group("parameters");
  std::vector<std::function<void()>> row_copies;  // run after initialisation, which the new rows keep
  const bool reads_other_vectors =
      restored<PretrainedConfig>(base).pooling != restored<PretrainedConfig>(description).pooling;
  if (base.text("task") != description.text("task") || reads_other_vectors || replaces_labels) {
    for (const char* head : {"head", "own_head"}) weights.erase(head);
  }
  if (!replaces_labels && scores_yes_or_no(base, description)) {
    for (const std::string path : {"head/weight", "head/bias"}) {
      const Tensor half = base.tensor("parameters/" + path) / 2;
      weights.set(path, concatenate({-half, half}, 0));
    }
    named_rows.erase("head");
  }
  heed::detail::require_same_layers(base, weights, parameters);
  for (const Parameter& parameter : parameters.all()) {
    const auto holds_it = [&](std::string_view scope) { return parameter.is_under(scope); };
    const bool is_required = std::ranges::any_of(backbone_scopes, holds_it) ||
                             (holds_it("own_head") && weights.contains("own_head"));
    if (!is_required && !weights.contains(parameter.path())) continue;

    const Tensor& old = weights.tensor(parameter.path());
    const Tensor value = parameter.value();
    const auto rows = std::ranges::find_if(named_rows, holds_it, &LabelRows::value_type::first);
    const bool is_named = rows != named_rows.end() && old.rank() > 0;
    if (old.size() == 0 ||
        old.shape() != (is_named ? value.shape().with(0, old.shape()[0]) : value.shape())) {
      throw Error("{}: {} has the shape {}, which does not fit its settings", base.source(), parameter.path(),
                  old.shape().str());
    }
    if (is_named) {
      row_copies.emplace_back([&, rows, value] {
        // A new word starts as the unknown word, which is what the model took it for until now.
        copy_named_rows(old, datasets::Vocabulary(list_in(base, rows->second)), value,
                        list_in(description, rows->second), rows->second == "words" ? 0 : no_label);
      });
    } else {
      heed::detail::TensorAccess::load(value, old);
    }
  }
  heed::detail::initialize_the_rest(parameters);
  for (const auto& copy : row_copies) copy();
}

}  // namespace heed::tasks::detail
