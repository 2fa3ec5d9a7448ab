// Clips from files, folders and archives. libsndfile decodes from memory, so that the three share one path.
#include <heed/core/error.hpp>
#include <heed/datasets/audio.hpp>

#if HEED_WITH_AUDIO

#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <heed/datasets/detail/io/archive.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <numeric>

namespace heed::datasets {
namespace {

/// A limit is needed, since a few compressed bytes can decode to days of silence.
constexpr std::size_t most_samples = std::size_t{1} << 28U;

/// What libsndfile reads in place of a file.
struct MemoryFile {
  std::string_view bytes;
  sf_count_t at = 0;

  static MemoryFile& of(void* self) { return *static_cast<MemoryFile*>(self); }
  static sf_count_t length(void* self) { return std::ssize(of(self).bytes); }
  static sf_count_t tell(void* self) { return of(self).at; }
  static sf_count_t seek(sf_count_t offset, int whence, void* self) {
    const sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(self) : length(self);
    if (offset < -base || offset > SF_COUNT_MAX - base) return -1;
    return of(self).at = base + offset;
  }
  static sf_count_t read(void* out, sf_count_t count, void* self) {
    if (count <= 0 || tell(self) >= length(self)) return 0;
    const auto copied =
        static_cast<sf_count_t>(of(self).bytes.copy(static_cast<char*>(out), count, tell(self)));
    of(self).at += copied;
    return copied;
  }
};

/// libsndfile would read a truncated WAV file without reporting an error.
bool is_cut_wav(std::string_view bytes) {
  if (!bytes.starts_with("RIFF")) return false;
  constexpr std::size_t unknown_size = 0x7FFF0000;  // writers to a pipe put about 2 GiB, or more
  // A chunk is a name, a size and an even number of bytes.
  for (std::size_t at = 12; at + 8 <= bytes.size();) {
    std::size_t size = 0;
    for (int i = 7; i >= 4; --i) size = (size << 8U) | static_cast<unsigned char>(bytes[at + i]);
    if (bytes.substr(at, 4) == "data") return at + 8 + size > bytes.size() && size < unknown_size;
    at += 8 + size + (size % 2);
    if (at < bytes.size() && at + 8 > bytes.size()) return true;
  }
  return false;
}

/// `where` starts the messages.
Clip decode_clip(std::string_view bytes, std::string name, const std::string& where) {
  if (is_cut_wav(bytes)) throw Error("{}: the audio is cut short", where);
  MemoryFile memory{.bytes = bytes};
  SF_VIRTUAL_IO io{MemoryFile::length, MemoryFile::seek, MemoryFile::read, nullptr, MemoryFile::tell};
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(sf_open_virtual(&io, SFM_READ, &info, &memory),
                                                         sf_close);
  if (!file) throw Error("{}: cannot be read as audio: {}", where, files::printable(sf_strerror(nullptr)));

  Clip clip{.name = std::move(name), .sample_rate = info.samplerate};
  constexpr sf_count_t chunk_frames = 1024;
  std::vector<float> chunk(chunk_frames * info.channels);
  while (const sf_count_t frames = sf_readf_float(file.get(), chunk.data(), chunk_frames)) {
    if (sf_error(file.get()) != SF_ERR_NO_ERROR) break;
    for (sf_count_t i = 0; i < frames; ++i) {
      const float* frame = &chunk[i * info.channels];
      clip.samples.push_back(std::accumulate(frame, frame + info.channels, 0.0F) /
                             static_cast<float>(info.channels));
      if (!std::isfinite(clip.samples.back()))
        throw Error("{}: sample {} is not finite", where, clip.samples.size());
    }
    if (clip.samples.size() > most_samples)
      throw Error("{}: is past the limit of {} samples", where, most_samples);
  }
  if (sf_error(file.get()) != SF_ERR_NO_ERROR) {
    throw Error("{}: the audio is damaged: {}", where, files::printable(sf_strerror(file.get())));
  }
  return clip;
}

bool is_audio_name(const std::filesystem::path& name) {
  const auto hidden = [](const std::string& part) {
    return part.starts_with('.') && part != "." && part != "..";
  };
  return std::none_of(name.begin(), name.end(), hidden) &&
         files::is_one_of(files::fold(name.extension().string()),
                          ".wav .flac .ogg .opus .mp3 .aif .aiff .au .sph");
}

bool is_archive_name(const std::string& name) {
  return !name.starts_with('.') &&
         (name.ends_with(".tar") || name.ends_with(".tar.gz") || name.ends_with(".tgz"));
}

std::vector<Clip> clips_in_archive(const std::string& path) {
  std::vector<Clip> clips;
  for (const auto& [name, bytes] : files::unpack(path)) {
    if (!is_audio_name(name)) continue;
    clips.push_back(decode_clip(bytes, name, fmt::format("{}: {}", path, files::printable(name))));
  }
  return clips;
}

std::vector<Clip> clips_in_folder(const std::string& folder) {
  std::vector<Clip> clips;
  std::vector<std::string> archives;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    const std::filesystem::path name = at->path().lexically_relative(folder);
    if (files::is_folder(at->path())) continue;
    if (is_archive_name(name)) archives.push_back(at->path());
    if (!is_audio_name(name)) continue;
    clips.push_back(read_clip(at->path()));
    clips.back().name = name;
  }
  if (error) throw Error("{}: cannot read: {}", folder, error.message());
  if (!clips.empty() || archives.empty()) return clips;
  if (archives.size() > 1)
    throw Error("{}: holds no audio file, but {} archives; name one", folder, archives.size());
  return clips_in_archive(archives[0]);
}

}  // namespace

Clip read_clip(const std::string& path) {
  return decode_clip(files::ByteSource(path).read_all(), path, path);
}

std::vector<Clip> read_clips(const std::string& path) {
  std::vector<Clip> clips = files::is_folder(path) ? clips_in_folder(path) : clips_in_archive(path);
  if (clips.empty()) throw Error("{}: holds no audio file", path);
  std::ranges::sort(clips, {}, &Clip::name);
  return clips;
}

}  // namespace heed::datasets

#else

namespace heed::datasets {

void detail::refuse_audio(const std::string& where) {
  throw Error(
      "{}: this build has no audio; install libsndfile1-dev and libkissfft-dev, and configure with "
      "-DHEED_AUDIO=ON",
      where);
}

Clip read_clip(const std::string& path) {
  detail::refuse_audio(path);
}

std::vector<Clip> read_clips(const std::string& path) {
  detail::refuse_audio(path);
}

}  // namespace heed::datasets

#endif
