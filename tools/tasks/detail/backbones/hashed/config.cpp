#include <heed/tasks/detail/backbones/hashed/hashed.hpp>

namespace heed::tasks::detail {

HashedConfig HashedConfig::read(const Archive& checkpoint) {
  HashedConfig config;
  restore(config.fields(), checkpoint);
  config.check();
  if (config.learned_words < 1 || config.learned_words > std::ssize(checkpoint.texts("vocabulary/words"))) {
    throw Error("config/learned_words does not fit the vocabulary");
  }
  return config;
}

Fields HashedConfig::fields() {
  return joined(EncoderShape::fields(), {{"neighbours", &neighbours},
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

void HashedConfig::check() const {
  EncoderShape::check();
  check_range("recurrent_layers", recurrent_layers, 0, 256);
  if (recurrent_layers > 0 && width % 2 != 0)
    throw Error("a width of {} does not divide into an LSTM's two directions", width);
}

void HashedConfig::apply(const TrainOptions& options) {
  EncoderShape::apply(options);
  check();
  input_dropout = options.dropout.value_or(input_dropout);
}

}  // namespace heed::tasks::detail
