#include <heed/core/random.hpp>
#include <heed/tasks/detail/training/fingerprints.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks::detail {

std::uint64_t fingerprint_of_tensors(const Archive& weights) {
  std::uint64_t hash = fnv1a("");
  for (const auto& [path, value] : weights.entries()) {
    if (!std::holds_alternative<Tensor>(value)) continue;
    const auto values = std::get<Tensor>(value).values();
    hash = fnv1a({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, fnv1a(path, hash));
  }
  return hash;
}

std::uint64_t fingerprint_of(std::span<const datasets::TextExample> examples, bool with_values) {
  std::uint64_t hash = fnv1a("");
  for (const datasets::TextExample& example : examples) {
    hash = fnv1a(example.text, hash);
    if (!example.pair.empty()) hash = fnv1a(example.pair, fnv1a("\r", hash));
    for (const std::string& label : example.labels) hash = fnv1a(label, fnv1a("\t", hash));
    hash = fnv1a(with_values ? fmt::format("\t{}\n", example.value) : "\n", hash);
  }
  return hash;
}

std::uint64_t fingerprint_of(const datasets::PackedSentences& sentences) {
  std::uint64_t hash = fnv1a("");
  for (const datasets::TaggedSentence& sentence : sentences.unpacked()) {
    for (const auto& token : sentence.tokens) hash = fnv1a("\t", fnv1a(token, hash));
    for (const auto& tag : sentence.tags) hash = fnv1a("\n", fnv1a(tag, hash));
  }
  return hash;
}

std::string fingerprint_of_model(const Archive& checkpoint) {
  return in_hex(fingerprint_of_tensors(checkpoint.group("parameters")));
}

}  // namespace heed::tasks::detail
