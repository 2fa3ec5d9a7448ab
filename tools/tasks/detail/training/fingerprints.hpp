#pragma once

#include <fmt/format.h>
#include <heed/core/archive.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/datasets/packed_sentences.hpp>
#include <span>

// Hashes that tell whether two runs had the same data or weights. Resume files hold them, so none may change.
namespace heed::tasks::detail {

std::uint64_t fingerprint_of_tensors(const Archive& weights);
std::uint64_t fingerprint_of(std::span<const datasets::TextExample> examples, bool with_values = true);
std::uint64_t fingerprint_of(const datasets::PackedSentences& sentences);

/// As a checkpoint stores it.
inline std::string in_hex(std::uint64_t fingerprint) {
  return fmt::format("{:016x}", fingerprint);
}

}  // namespace heed::tasks::detail
