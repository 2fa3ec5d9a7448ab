#pragma once

#include <heed/core/ids.hpp>
#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>

namespace heed::datasets::detail {

/// Where the marks go, like [CLS] and [SEP].
struct PostProcessor {
  /// These two stand in the place of an id.
  static constexpr Id first_text = -2;
  static constexpr Id second_text = -3;

  struct Place {
    Id id;
    Id segment;

    bool operator==(const Place&) const = default;
  };

  std::vector<Place> single{{first_text, 0}};
  std::vector<Place> pair{{first_text, 0}, {second_text, 1}};
  bool trims_offsets = false;  // a piece's offsets leave its spaces out

  /// From "post_processor". Throws if it is damaged, of an unknown type, or has an id not below `pieces`.
  static PostProcessor of(const JsonFile& whole, Id pieces);

  bool operator==(const PostProcessor&) const = default;
};

}  // namespace heed::datasets::detail
