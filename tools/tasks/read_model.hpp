#pragma once

#include <heed/core/archive.hpp>
#include <string>

namespace heed::tasks {

/// Reads a MODEL.h5; or the folder of a Hugging Face BERT with a trained head, as if it were a checkpoint of
/// that head's task. Throws, naming `path`, if it is damaged or has no such head.
Archive read_model(const std::string& path);

}  // namespace heed::tasks
