#pragma once

#include <heed/core/tensor.hpp>
#include <map>
#include <string>

namespace heed {

/// The contents of a safetensors file, the format in which published models keep their weights.
struct Safetensors {
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> metadata;
};

/// Reads float32, float16 and bfloat16 tensors as float32, and passes over those of integers and truth
/// values. Throws one line, naming the file, if it is damaged, holds another kind of number, or has offsets
/// or sizes that do not fit it. The format has no checksums, so a changed value goes unnoticed.
Safetensors read_safetensors(const std::string& file);

/// Writes float32, and replaces `file` atomically and durably, as write_archive does.
void write_safetensors(const std::string& file, const Safetensors& contents);

}  // namespace heed
