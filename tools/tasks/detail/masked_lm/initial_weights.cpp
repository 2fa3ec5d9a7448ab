#include <cmath>
#include <heed/core/detail/storage.hpp>
#include <heed/tasks/detail/masked_lm/model.hpp>
#include <numeric>

// Some columns of the embeddings start out holding only waves, (cos ωp, sin ωp) at position p. A head's keys
// copy them, and its queries rotate them by ω·offset. The score is then the sum of cos ω(query + offset −
// key) over the waves, which peaks where the key is `offset` positions from the query.

namespace heed::tasks::detail {
namespace {

constexpr float word_deviation = 0.02F;  // nn::Embedding's
constexpr float wave_height = 0.05F;
constexpr float peak_score = 8;

/// In radians per position.
float wave_frequency(Index wave, Index waves) {
  return 2.5F * std::pow(0.01F, static_cast<float>(wave) / static_cast<float>(waves));
}

void put_waves_in_embeddings(nn::Bert& bert, Index waves) {
  const Index width = bert.options.width;
  bert.segments.weight.assign(Tensor::zeros(bert.segments.weight.shape()));
  bert.positions.weight.assign(Tensor::zeros(bert.positions.weight.shape()));
  float* words = heed::detail::TensorAccess::write(bert.words.weight);
  for (Index id = 0; id < bert.options.vocabulary_size; ++id)
    std::fill_n(words + (id * width), 2 * waves, 0.0F);
  float* positions = bert.positions.weight.mutable_data();
  for (Index position = 0; position < bert.options.max_length; ++position) {
    for (Index wave = 0; wave < waves; ++wave) {
      const float angle = wave_frequency(wave, waves) * static_cast<float>(position);
      positions[(position * width) + (2 * wave)] = wave_height * std::cos(angle);
      positions[(position * width) + (2 * wave) + 1] = wave_height * std::sin(angle);
    }
  }
}

}  // namespace

void look_at_neighbours(nn::Bert& bert) {
  const Index width = bert.options.width;
  const Index head_width = width / bert.options.heads;
  const Index waves = std::min(head_width / 2, width / 8);
  if (waves == 0) return;
  put_waves_in_embeddings(bert, waves);

  // What the waves' squares sum to, once a row has been normalised.
  const float wave_energy = static_cast<float>(waves) * wave_height * wave_height;
  const float word_energy = static_cast<float>(width - (2 * waves)) * word_deviation * word_deviation;
  const float energy = static_cast<float>(width) * wave_energy / (wave_energy + word_energy);
  const float gain = std::sqrt(peak_score * std::sqrt(static_cast<float>(head_width)) / energy);

  for (nn::EncoderLayer& layer : bert.encoder.layers) {
    float* qkv = heed::detail::TensorAccess::write(layer.attention.qkv.weight);  // [3·width, width]
    for (Index head = 0; head < bert.options.heads; ++head) {
      const Index offset = (1 + (head / 2)) * (head % 2 == 0 ? -1 : 1);
      for (Index wave = 0; wave < waves; ++wave) {
        const float turn = wave_frequency(wave, waves) * static_cast<float>(offset);
        float* query = qkv + (((head * head_width) + (2 * wave)) * width) + (2 * wave);  // a 2 × 2 block
        float* key = query + (width * width);
        query[0] = query[width + 1] = gain * std::cos(turn);
        query[width] = gain * std::sin(turn);
        query[1] = -query[width];
        key[0] = key[width + 1] = gain;
      }
    }
  }
}

void guess_by_frequency(nn::detail::MaskedLmHead& head, std::span<const Index> counts) {
  const auto total = static_cast<double>(std::accumulate(counts.begin(), counts.end(), std::ssize(counts)));
  std::ranges::transform(counts, head.decoder.bias.mutable_data(), [&](Index count) {
    return static_cast<float>(std::log(static_cast<double>(count + 1) / total));
  });
}

}  // namespace heed::tasks::detail
