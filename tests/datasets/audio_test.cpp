#include <cmath>
#include <complex>
#include <heed/core/random.hpp>
#include <heed/datasets/audio.hpp>
#include <numbers>
#include <support/wav.hpp>

#include "files.hpp"

BOOST_AUTO_TEST_SUITE(audio)

using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

#if HEED_WITH_AUDIO

BOOST_AUTO_TEST_CASE(a_clip_is_the_mean_of_its_channels) {
  const Clip clip = read_clip(DataFile(wav({16384, 0, -32768, -32768}, 44100, 2)));
  BOOST_TEST(clip.sample_rate == 44100);
  BOOST_TEST(clip.samples == (std::vector{0.25F, -1.0F}));
}

BOOST_AUTO_TEST_CASE(a_damaged_clip_is_refused_by_name) {
  const std::string whole = wav({1, 2, 3, 4});
  for (std::size_t cut = 0; cut < whole.size(); ++cut) {
    check_says(error_of([&] { read_clip(DataFile(whole.substr(0, cut), "cut.wav")); }), "cut.wav: ");
  }
  check_says(error_of([] { read_clip(DataFile("only words")); }), "cannot be read as audio");
}

/// "name:samples|"
std::string clips_at(const std::string& path) try {
  std::string list;
  for (const Clip& clip : read_clips(path)) list += fmt::format("{}:{}|", clip.name, clip.samples.size());
  return list;
} catch (const Error& error) {
  return error.what();
}

BOOST_AUTO_TEST_CASE(a_folder_and_its_archives_give_the_same_clips) {
  const TemporaryFolder folder;
  const std::string deep = repeated("long/", 25) + "c.wav";  // beyond tar's first field for names
  folder.write("clips/b.WAV", wav({1, 2}));
  folder.write("clips/a.wav", wav({1}));
  folder.write("clips/" + deep, wav({1, 2, 3}));
  folder.write("clips/._a.wav", "what macOS adds");
  folder.write("clips/notes.txt", "words");
  std::filesystem::create_hard_link(folder / "clips/a.wav", folder / "clips/twin.wav");
  const std::string expected = "a.wav:1|b.WAV:2|" + deep + ":3|twin.wav:1|";
  BOOST_TEST(clips_at(folder / "clips") == expected);

  std::filesystem::create_directory(folder / "packed");
  check_says(clips_at(folder / "packed"), "holds no audio file");
  const std::string archive = folder / "packed/all.tar.gz";
  for (const char* format : {"ustar", "gnu", "pax"}) {
    BOOST_REQUIRE(
        run(fmt::format("tar --format={} -czf '{}' -C '{}' .", format, archive, folder / "clips")).status ==
        0);
    BOOST_TEST(clips_at(archive) == expected);
  }
  BOOST_TEST(clips_at(folder / "packed") == expected);

  std::string tar = run(fmt::format("tar -c -C '{}' a.wav b.WAV", folder / "clips")).out;
  check_says(clips_at(DataFile(tar.substr(0, 1030))), "cut short");
  tar[1030] ^= 1;
  check_says(clips_at(DataFile(tar)), "damaged");
  check_says(clips_at(folder / "clips/a.wav"), "not a tar or zip archive");
}

/// One band of the frame at `start`, straight from the definitions, with the Fourier transform as a plain
/// sum.
double plain_log_mel(const Clip& clip, const LogMelOptions& options, int start, int length, int points,
                     int band) {
  const auto mel = [](double hz) { return 2595 * std::log10(1 + (hz / 700)); };
  const auto corner = [&](int i) {
    const double at = std::lerp(mel(options.low_hz), mel(options.high_hz), i / (options.bands + 1.0));
    return 700 * (std::pow(10, at / 2595) - 1);
  };
  constexpr double turn = 2 * std::numbers::pi;
  double power = 1e-10;
  for (int bin = 0; bin <= points / 2; ++bin) {
    const double hz = 1.0 * bin * clip.sample_rate / points;
    const double weight = std::min((hz - corner(band)) / (corner(band + 1) - corner(band)),
                                   (corner(band + 2) - hz) / (corner(band + 2) - corner(band + 1)));
    if (weight <= 0) continue;
    std::complex<double> sum;
    for (int i = 0; i < length; ++i) {
      const double hann = 0.5 - (0.5 * std::cos(turn * i / length));
      sum += hann * clip.samples[start + i] * std::polar(1.0, -turn * bin * i / points);
    }
    power += weight * std::norm(sum);
  }
  return std::log(power);
}

BOOST_AUTO_TEST_CASE(log_mel_equals_a_plain_fourier_transform) {
  Clip clip{.sample_rate = 8000};
  Random random(1);
  for (int i = 0; i < 439; ++i)
    clip.samples.push_back(std::sin(0.7F * static_cast<float>(i)) + (0.1F * random.normal()));
  for (const LogMelOptions& options :
       {LogMelOptions{.high_hz = 4000}, {.bands = 7, .low_hz = 300, .high_hz = 3400}}) {
    const Tensor frames = log_mel(clip, options);
    BOOST_REQUIRE(frames.shape() == Shape({3, options.bands}));  // of 200 samples, every 80
    for (int frame = 0; frame < 3; ++frame) {
      for (int band = 0; band < options.bands; ++band) {
        BOOST_TEST(std::abs(frames.at({frame, band}) -
                            plain_log_mel(clip, options, 80 * frame, 200, 256, band)) < 1e-3);
      }
    }
  }
  BOOST_TEST(log_mel(clip).str() == log_mel(clip, {.high_hz = 4000}).str());
}

BOOST_AUTO_TEST_CASE(log_mel_at_its_edges) {
  const Clip nothing{.sample_rate = 16000};
  BOOST_TEST(log_mel(nothing).str() == Tensor::full({1, 40}, std::log(1e-10F)).str());
  check_says(error_of([&] { log_mel(nothing, {.bands = 500}); }), "fewer bands");
  check_says(error_of([&] { log_mel(nothing, {.high_hz = 8001}); }), "8001 Hz");
  check_says(error_of([&] { log_mel(nothing, {.step_seconds = 0}); }), "step_seconds");
  check_says(error_of([] { log_mel({}); }), "0 Hz");
}

BOOST_AUTO_TEST_CASE(the_spoken_digits_have_their_published_counts, *needs_real_data()) {
  const std::string path = test::data_path("fsdd");
  const auto clips = read_clips(path);
  std::size_t samples = 0;
  for (const Clip& clip : clips) samples += clip.samples.size();
  BOOST_TEST(clips.size() == 3000);
  BOOST_TEST(clips.front().name == "recordings/0_george_0.wav");
  BOOST_TEST(samples / 8000 == 1312);
}

#else

BOOST_AUTO_TEST_CASE(a_build_without_audio_names_the_packages) {
  check_says(error_of([] { read_clip("a.wav"); }), "libsndfile1-dev");
  check_says(error_of([] { read_clips("clips"); }), "libsndfile1-dev");
  check_says(error_of([] { log_mel({}); }), "libkissfft-dev");
}

#endif

BOOST_AUTO_TEST_SUITE_END()
