#pragma once

#include <cstdint>
#include <functional>
#include <heed/core/shape.hpp>
#include <span>

// Reads and writes a dataset's chunks on all threads. HDF5 uses one, a slow checksum and extra copies.

namespace heed::detail {

/// Where a chunk lies in its file: a zlib stream, which ends with an Adler-32, and then a Fletcher-32.
struct StoredChunk {
  Index offset;
  Index bytes;
};

/// Fills `target` with consecutive chunks of `chunk_bytes` each; the last may reach beyond it.
/// False if one cannot be read or fails a checksum.
bool read_chunks(int descriptor, std::span<const StoredChunk> chunks, Index chunk_bytes,
                 std::span<char> target);

/// The reverse, without compression: `visit` gets each chunk as it is stored, in order.
void encode_chunks(std::span<const char> values, Index chunk_bytes,
                   const std::function<void(std::span<const unsigned char>)>& visit);

/// HDF5's checksum: two sums of big-endian 16-bit words, modulo 65,535.
std::uint32_t fletcher32(std::span<const unsigned char> bytes);

}  // namespace heed::detail
