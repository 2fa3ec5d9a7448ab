#include <heed/core/error.hpp>
#include <heed/datasets/audio.hpp>

#if HEED_WITH_AUDIO

#include <kiss_fftr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <numbers>
#include <numeric>

namespace heed::datasets {
namespace {

/// A triangle over some neighbouring bins of the spectrum.
struct MelBand {
  Index first_bin = 0;
  std::vector<float> weights;
};

/// On HTK's scale. Each band rises from the peak of the one before, and falls to the peak of the next.
std::vector<MelBand> mel_bands(int count, double low_hz, double high_hz, double bin_hz) {
  const double low = std::log1p(low_hz / 700);
  const double high = std::log1p(high_hz / 700);
  const auto corner = [&](int i) {
    return 700 * std::expm1(low + ((high - low) * i / (count + 1.0))) / bin_hz;
  };
  std::vector<MelBand> bands;
  for (int i = 0; i < count; ++i) {
    const double left = corner(i);  // in bins
    const double peak = corner(i + 1);
    const double right = corner(i + 2);
    MelBand band{.first_bin = static_cast<Index>(left) + 1};
    for (Index bin = band.first_bin; static_cast<double>(bin) < right; ++bin) {
      const auto at = static_cast<double>(bin);
      band.weights.push_back(
          static_cast<float>(std::min((at - left) / (peak - left), (right - at) / (right - peak))));
    }
    if (band.weights.empty()) {
      throw Error("log_mel: band {} of {} holds no frequency; take fewer bands or longer frames", i + 1,
                  count);
    }
    bands.push_back(std::move(band));
  }
  return bands;
}

Index samples_in(double seconds, int sample_rate, const char* name, Index least) {
  constexpr Index most = Index{1} << 20U;
  const double samples = std::round(seconds * sample_rate);
  if (std::isnan(samples) || samples < static_cast<double>(least) || samples > most) {
    throw Error("log_mel: {} must come to {} to {} samples, but {} s at {} Hz is {}", name, least, most,
                seconds, sample_rate, samples);
  }
  return static_cast<Index>(samples);
}

}  // namespace

Tensor log_mel(const Clip& clip, const LogMelOptions& options) {
  const Index length = samples_in(options.frame_seconds, clip.sample_rate, "frame_seconds", 4);
  const Index step = samples_in(options.step_seconds, clip.sample_rate, "step_seconds", 1);
  const double nyquist = clip.sample_rate / 2.0;
  const double high_hz = options.high_hz == 0 ? nyquist : options.high_hz;
  const bool fits = options.low_hz >= 0 && options.low_hz < high_hz && high_hz <= nyquist;
  if (!fits || options.bands < 1) {
    throw Error("log_mel: cannot lay {} bands from {} to {} Hz at a sample rate of {} Hz", options.bands,
                options.low_hz, high_hz, clip.sample_rate);
  }
  const int points = static_cast<int>(std::bit_ceil(static_cast<unsigned>(length)));
  const auto bands = mel_bands(options.bands, options.low_hz, high_hz, 1.0 * clip.sample_rate / points);
  const std::unique_ptr<kiss_fftr_state, void (*)(void*)> fft(kiss_fftr_alloc(points, 0, nullptr, nullptr),
                                                              std::free);
  if (!fft) throw std::bad_alloc();

  std::vector<float> hann(length);
  for (Index i = 0; i < length; ++i) {
    const double sine = std::sin(std::numbers::pi * static_cast<double>(i) / static_cast<double>(length));
    hann[i] = static_cast<float>(sine * sine);
  }

  const Index size = std::ssize(clip.samples);
  const Index frames = 1 + (std::max<Index>(size - length, 0) / step);
  Tensor result = Tensor::empty({frames, options.bands});
  float* out = result.mutable_data();
  std::vector<float> frame(points);  // zeros past `length`
  std::vector<kiss_fft_cpx> spectrum((points / 2) + 1);
  std::vector<float> power(spectrum.size());
  for (Index start = 0; start < frames * step; start += step) {
    for (Index i = 0; i < std::min(length, size); ++i) frame[i] = hann[i] * clip.samples[start + i];
    kiss_fftr(fft.get(), frame.data(), spectrum.data());
    std::ranges::transform(spectrum, power.begin(), [](kiss_fft_cpx z) { return (z.r * z.r) + (z.i * z.i); });
    for (const auto& [first_bin, weights] : bands) {
      *out++ = std::log(std::inner_product(weights.begin(), weights.end(), &power[first_bin], 1e-10F));
    }
  }
  return result;
}

}  // namespace heed::datasets

#else

heed::Tensor heed::datasets::log_mel(const Clip& /*clip*/, const LogMelOptions& /*options*/) {
  detail::refuse_audio("log_mel");
}

#endif
