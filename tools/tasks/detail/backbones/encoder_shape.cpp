#include <heed/tasks/detail/backbones/encoder_shape.hpp>

namespace heed::tasks::detail {

Fields EncoderShape::fields() {
  return {{"width", &width},
          {"heads", &heads},
          {"layers", &layers},
          {"feed_forward", &feed_forward},
          {"attention", &attention},
          {"relative_reach", &relative_reach},
          {"positions", as_text(positions)},
          {"max_length", &max_length}};
}

void EncoderShape::apply(const TrainOptions& options) {
  const EncoderShape before = *this;
  if (options.width && width > 0) {  // the feed-forward part keeps its proportion
    feed_forward = static_cast<int>(Index{feed_forward} * *options.width / width);
    width = *options.width;
  }
  heads = options.heads.value_or(heads);
  layers = options.layers.value_or(layers);
  attention = options.attention.value_or(attention);
  positions = options.positions.value_or(positions);
  max_length = options.max_length.value_or(max_length);
  if (!options.from.empty() && *this != before) {
    throw Error(
        "{}: fine-tuning keeps the model's width ({}), heads ({}), layers ({}), maximum length ({}), "
        "positions and attention",
        options.from, before.width, before.heads, before.layers, before.max_length);
  }
}

void EncoderShape::check() const {
  check_range("width", width, 1, 16'384);
  check_range("heads", heads, 1, 16'384);
  check_range("layers", layers, 0, 256);
  check_range("feed_forward", feed_forward, 1, 65'536);
  check_range("relative_reach", relative_reach, 0, 65'536);
  check_range("max_length", max_length, 1, 65'536);
  if (width % heads != 0) throw Error("a width of {} does not divide into {} heads", width, heads);
}

}  // namespace heed::tasks::detail
