#include <heed/optim/adversarial.hpp>
#include <heed/tasks/detail/backbone_model.hpp>
#include <heed/tasks/detail/prediction/encoded_batches.hpp>

namespace heed::tasks::detail {

void BackboneModel::load_weights(Archive checkpoint) {
  for (const std::string scope : {"masked_lm", "lm_head", "pooler"}) {
    const auto is_used = [&](const Parameter& parameter) { return parameter.is_under(scope); };
    if (std::ranges::none_of(parameters.all(), is_used)) checkpoint.erase("parameters/" + scope);
  }
  load(checkpoint, parameters);
}

Tensor BackboneModel::encode(const datasets::Batch& batch, Unit unit) const {
  return encoded ? encoded->get(*backbone, batch, unit) : backbone->encode(backbone->embed(batch, unit));
}

Tensor BackboneModel::encode_with_noise(const TrainingBatch& batch,
                                        const std::function<Tensor(const Tensor&)>& loss) {
  const Backbone::Embedded clean = backbone->embed(batch, Unit::words);
  const auto encode_rows = [&](const Tensor& rows) { return backbone->encode({rows, clean.lengths}); };
  return encode_rows(optim::adversarial(parameters, clean.rows, clean.lengths, batch.adversarial,
                                        [&](const Tensor& rows) { return loss(encode_rows(rows)); }));
}

}  // namespace heed::tasks::detail
