#pragma once

#include <heed/datasets/detail/io/input.hpp>

namespace heed::datasets::files {

/// The format that a file's name gives, or Format::text.
Format format_by_extension(std::string_view path);

/// The format that the first lines show, which may not suit the input's goal. Throws if they show none.
Format detect_format(OpenFile& input);

inline constexpr std::string_view brat_advice =
    "tagged words must be in one file; convert brat's .txt and .ann files to CoNLL, as its anntoconll.py "
    "does";

}  // namespace heed::datasets::files
