#pragma once

#include <heed/core/tensor.hpp>
#include <string>

namespace heed::datasets {

/// Reads an IDX file, the format of MNIST, perhaps gzipped. The tensor has the file's shape, like
/// `[images, rows, columns]`, and its values unscaled, whatever their type.
/// Throws if the file is not IDX, or holds no values, or more or fewer than its header says.
Tensor read_idx(const std::string& path);

}  // namespace heed::datasets
