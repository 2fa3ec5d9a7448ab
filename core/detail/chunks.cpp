#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstring>
#include <heed/core/detail/chunks.hpp>
#include <heed/core/detail/pool.hpp>
#include <heed/core/threads.hpp>
#include <vector>

namespace heed::detail {
namespace {

bool read_exactly(int descriptor, unsigned char* target, Index bytes, Index offset) {
  for (Index done = 0; done < bytes;) {
    const ssize_t got = pread(descriptor, target + done, bytes - done, offset + done);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) done += got;
  }
  return true;
}

bool read_chunk(int descriptor, const StoredChunk& chunk, void* target, Index target_bytes) {
  const Index stream_bytes = chunk.bytes - 4;
  if (stream_bytes <= 0) return false;
  const Buffer buffer((chunk.bytes / 4) + 1);
  auto* stored = reinterpret_cast<unsigned char*>(buffer.data());
  if (!read_exactly(descriptor, stored, chunk.bytes, chunk.offset)) return false;

  std::uint32_t expected = 0;  // little-endian in the file
  for (int byte = 3; byte >= 0; --byte) expected = (expected << 8U) | stored[stream_bytes + byte];
  if (fletcher32({stored, stored + stream_bytes}) != expected) return false;

  auto unpacked = static_cast<uLongf>(target_bytes);
  const int status = uncompress(static_cast<Bytef*>(target), &unpacked, stored, stream_bytes);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  return status == Z_OK && unpacked == static_cast<uLongf>(target_bytes);
}

/// The first `chunk_bytes` of `rest`, padded with zeros if need be. Returns the part of `room` that it fills.
std::span<unsigned char> encode_chunk(std::span<const char> rest, Index chunk_bytes,
                                      std::span<unsigned char> room) {
  std::vector<char> padded;
  if (std::ssize(rest) < chunk_bytes) {
    padded.resize(chunk_bytes);
    std::ranges::copy(rest, padded.begin());
    rest = padded;
  }
  uLongf size = room.size() - 4;
  if (compress2(room.data(), &size, reinterpret_cast<const Bytef*>(rest.data()), chunk_bytes, 0) != Z_OK)
    throw std::bad_alloc();
  const std::uint32_t sum = fletcher32(room.first(size));
  for (unsigned byte = 0; byte < 4; ++byte) room[size + byte] = static_cast<unsigned char>(sum >> (8 * byte));
  return room.first(size + 4);
}

}  // namespace

bool read_chunks(int descriptor, std::span<const StoredChunk> chunks, Index chunk_bytes,
                 std::span<char> target) {
  std::atomic<bool> intact = true;
  heed::parallel_for(std::ssize(chunks), 1, [&](Index number, Index /*end*/) {
    const std::span<char> rest = target.subspan(number * chunk_bytes);
    if (std::ssize(rest) >= chunk_bytes) {
      if (!read_chunk(descriptor, chunks[number], rest.data(), chunk_bytes)) intact = false;
      return;
    }
    const Buffer padded((chunk_bytes / 4) + 1);
    if (!read_chunk(descriptor, chunks[number], padded.data(), chunk_bytes)) intact = false;
    std::memcpy(rest.data(), padded.data(), rest.size());
  });
  return intact;
}

void encode_chunks(std::span<const char> values, Index chunk_bytes,
                   const std::function<void(std::span<const unsigned char>)>& visit) {
  const auto room = static_cast<Index>(compressBound(chunk_bytes) + 4);
  const Index together = std::min<Index>(2 * Index{threads()}, ((std::ssize(values) - 1) / chunk_bytes) + 1);
  const Buffer buffer((together * room / 4) + 1);
  std::vector<std::span<unsigned char>> stored(together);
  for (Index first = 0; first < std::ssize(values); first += together * chunk_bytes) {
    const Index count = std::min(together, ((std::ssize(values) - first - 1) / chunk_bytes) + 1);
    heed::parallel_for(count, 1, [&](Index i, Index /*end*/) {
      stored[i] = encode_chunk(
          values.subspan(first + (i * chunk_bytes)), chunk_bytes,
          {reinterpret_cast<unsigned char*>(buffer.data()) + (i * room), static_cast<std::size_t>(room)});
    });
    for (Index i = 0; i < count; ++i) visit(stored[i]);
  }
}

std::uint32_t fletcher32(std::span<const unsigned char> bytes) {
  // Independent lanes let the compiler use vectors. 256 rows are as many as 32-bit sums can take.
  constexpr std::size_t lanes = 16;
  constexpr std::size_t max_rows = 256;
  constexpr std::uint64_t modulus = 65535;
  // To swap the bytes of a word is to multiply it by 256, modulo 65,535.
  constexpr std::uint64_t to_big_endian = std::endian::native == std::endian::little ? 256 : 1;
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  bool all_zero = true;

  while (const std::size_t rows = std::min(max_rows, bytes.size() / (2 * lanes))) {
    std::uint16_t words[max_rows][lanes];
    std::memcpy(words, bytes.data(), rows * 2 * lanes);
    bytes = bytes.subspan(rows * 2 * lanes);
    std::uint32_t first[lanes] = {};
    std::uint32_t second[lanes] = {};
    for (std::size_t row = 0; row < rows; ++row) {
#pragma omp simd
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        first[lane] += words[row][lane];
        second[lane] += first[lane];
      }
    }
    sum_of_sums += rows * lanes * sum;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      sum += to_big_endian * first[lane];
      sum_of_sums += to_big_endian * ((lanes * second[lane]) - (lane * first[lane]));
    }
    all_zero = all_zero && sum == 0;
    sum %= modulus;
    sum_of_sums %= modulus;
  }
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    sum += (256U * bytes[at]) + (at + 1 < bytes.size() ? bytes[at + 1] : 0);
    sum_of_sums += sum;
  }
  if (all_zero && sum == 0) return 0;
  // Otherwise HDF5 writes a remainder of 0 as 65,535.
  const auto fold = [](std::uint64_t value) { return ((value + modulus - 1) % modulus) + 1; };
  return static_cast<std::uint32_t>((fold(sum_of_sums) << 16U) | fold(sum));
}

}  // namespace heed::detail
