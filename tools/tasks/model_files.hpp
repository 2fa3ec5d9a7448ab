#pragma once

#include <heed/core/archive.hpp>
#include <string>

namespace heed::tasks {

/// Reads a MODEL.h5; or a Hugging Face folder, by its path or its name (see datasets::model_path), as the
/// checkpoint that would hold the same model. A folder's "task" is that of its head, or else "encoder".
/// Throws one line, naming the file, as read_archive, nn::read_bert and PretrainedTokenizer::read do.
Archive read_model(const std::string& path);

/// Writes model.safetensors into `folder`, which it creates if need be. A model that is there is replaced
/// whole or not at all. A model of a published family becomes a folder that `transformers` loads. Any other
/// model's tensors are named by their paths, with dots for slashes, and its task, settings and vocabularies
/// are metadata. Returns a sentence for each thing in which such a folder differs from the model.
std::vector<std::string> export_model(const std::string& file, const std::string& folder);

/// The model with its matrices in int8 (see `quantize`), for write_archive or for a task's constructor. A
/// classifier with a linear model also loses the features that matter least. Throws if it is the state of a
/// run, is quantized already, has no matrix, or has a weight that is not finite.
Archive quantize_model(const Archive& checkpoint);

/// For a task's constructor: the model as it predicts in `precision`, whatever it was trained in. For int8
/// that is `quantize_model`.
Archive with_precision(Archive checkpoint, Precision precision);

namespace detail {

/// The entries of a folder that `export_model` would replace, by the names that Hugging Face's libraries use.
/// The weights come first.
std::vector<std::string> model_files_in(const std::string& folder);

/// A hash of a model's weights, in hexadecimal. A model fine-tuned from it records this as its parent.
std::string fingerprint_of_model(const Archive& checkpoint);

}  // namespace detail

}  // namespace heed::tasks
