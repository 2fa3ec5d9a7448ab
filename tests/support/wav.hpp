#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heed::test {

/// A WAV file of 16-bit samples, with the channels interleaved.
inline std::string wav(const std::vector<std::int16_t>& samples, unsigned rate = 8000,
                       unsigned channels = 1) {
  const auto number = [](std::size_t value, int size) {
    std::string bytes;
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
    return bytes;
  };
  std::string bytes = "RIFF" + number(36 + (2 * samples.size()), 4) + "WAVEfmt " + number(16, 4) +
                      number(1, 2) + number(channels, 2) + number(rate, 4) +
                      number(2UL * rate * channels, 4) + number(2UL * channels, 2) + number(16, 2) + "data" +
                      number(2 * samples.size(), 4);
  for (const std::int16_t sample : samples) bytes += number(static_cast<std::uint16_t>(sample), 2);
  return bytes;
}

}  // namespace heed::test
