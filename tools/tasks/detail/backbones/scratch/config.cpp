#include <heed/tasks/detail/backbones/scratch/scratch.hpp>

namespace heed::tasks::detail {

ScratchConfig ScratchConfig::read(const Archive& checkpoint) {
  ScratchConfig config;
  restore(config.fields(), checkpoint);
  config.check();
  if (config.learned_words < 1 || config.learned_words > std::ssize(checkpoint.texts("vocabulary/words"))) {
    throw Error("config/learned_words does not fit the vocabulary");
  }
  return config;
}

Fields ScratchConfig::fields() {
  return joined(EncoderShape::fields(), {{"backbone", &module, ConfigField::omitted},
                                         {"hints", &hints, ConfigField::omitted},
                                         {"neighbours", &neighbours},
                                         {"recurrent_layers", &recurrent_layers, ConfigField::zero},
                                         {"sinusoid_scale", &sinusoid_scale},
                                         {"features", as_text(features)},
                                         {"segment_features", as_text(segment_features)},
                                         {"learned_words", &learned_words},
                                         {"vector_width", &vector_width},
                                         {"pairs", &pairs},
                                         {"min_count", &min_count},
                                         {"max_words", &max_words},
                                         {"embedding_deviation", &embedding_deviation},
                                         {"extra_vectors", &extra_vectors},
                                         {"vector_scale", &vector_scale},
                                         {"input_dropout", &input_dropout},
                                         {"table_rate_factor", &table_rate_factor},
                                         {"fine_tuning_rate_factor", &fine_tuning_rate_factor}});
}

void ScratchConfig::check() const {
  EncoderShape::check();
  check_range("recurrent_layers", recurrent_layers, 0, 256);
  if (recurrent_layers > 0 && width % 2 != 0)
    throw Error("a width of {} does not divide into an LSTM's two directions", width);
}

void ScratchConfig::apply(const TrainOptions& options) {
  if (!options.backbone.empty() && options.backbone != module) {
    if (!options.from.empty())
      throw Error("{}: fine-tuning keeps the model's backbone, which is not '{}'", options.from,
                  options.backbone);
    module = options.backbone;
    neighbours = false;
    // Without LSTMs, nothing else would tell the order of the words.
    if (std::exchange(recurrent_layers, 0) > 0) positions = Positions::learned;
  }
  EncoderShape::apply(options);
  check();
  input_dropout = options.dropout.value_or(input_dropout);
}

}  // namespace heed::tasks::detail
