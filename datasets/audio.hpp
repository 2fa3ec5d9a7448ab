#pragma once

#include <heed/core/tensor.hpp>
#include <string>
#include <vector>

// In a build without HEED_AUDIO, each function throws an Error that says what to install.
namespace heed::datasets {

struct Clip {
  std::string name;  // its path; from `read_clips`, the path within the folder or archive
  int sample_rate = 0;
  std::vector<float> samples;  // the mean of the channels; full scale is ±1
};

/// Reads WAV, FLAC, Ogg or whatever else libsndfile does. Throws if the file is not audio, or is damaged.
Clip read_clip(const std::string& path);

/// Every audio file under a folder, or in a tar archive (perhaps gzipped), in the order of their names. Files
/// are recognised by their extensions, and hidden ones are skipped. A folder with no audio but one archive
/// stands for that archive. Throws as `read_clip` does, and if there is no clip.
std::vector<Clip> read_clips(const std::string& path);

struct LogMelOptions {
  int bands = 40;
  double frame_seconds = 0.025;
  double step_seconds = 0.010;
  double low_hz = 0;
  double high_hz = 0;  // 0 means half the sample rate
};

/// `[frames, bands]`: the natural logarithm of 1e-10 plus each frame's power in triangular bands that are
/// evenly spaced in mel. A clip shorter than a frame is padded with silence, so there is always one.
/// Throws if an option is out of range for the sample rate, or a band is too narrow to hold a frequency.
Tensor log_mel(const Clip& clip, const LogMelOptions& options = {});

namespace detail {
/// Defined only in a build without HEED_AUDIO.
[[noreturn]] void refuse_audio(const std::string& where);
}  // namespace detail

}  // namespace heed::datasets
