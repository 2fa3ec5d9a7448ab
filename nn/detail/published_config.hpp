#pragma once

#include <heed/core/detail/json_file.hpp>
#include <heed/nn/bert.hpp>

// Between BertOptions and a published model's config.json.
namespace heed::nn::detail {

/// The class in `transformers` that saved it, or nothing.
std::string declared_class(const heed::detail::JsonFile& config);

/// Throws, naming the file and the field, if a setting is damaged, out of range or not supported.
BertOptions published_options(const heed::detail::JsonFile& config);
heed::detail::Json published_config(const BertOptions& options);

}  // namespace heed::nn::detail
