#pragma once

#include <heed/nn/block.hpp>
#include <heed/tasks/detail/settings.hpp>

namespace heed::tasks::detail {

/// The sizes of an encoder or a decoder that is trained from scratch. Fine-tuning keeps them.
struct EncoderShape {
  int width = 128;
  int heads = 4;
  int layers = 2;
  int feed_forward = 256;
  bool attention = true;
  int relative_reach = 8;
  Positions positions = Positions::learned;
  int max_length = 256;

  bool operator==(const EncoderShape&) const = default;

  Fields fields();
  /// Throws if the options would change the shape of a model that is fine-tuned.
  void apply(const TrainOptions& options);
  /// Throws if a size is out of range.
  void check() const;

  nn::EncoderOptions with_dropout(float dropout) const {
    return {.width = width,
            .heads = heads,
            .layers = layers,
            .feed_forward = feed_forward,
            .dropout = dropout,
            .relative_reach = relative_reach,
            .attention = attention};
  }
};

}  // namespace heed::tasks::detail
