#pragma once

#include <heed/core/tensor.hpp>
#include <span>
#include <string>

namespace heed::tasks::detail {

/// What the labels alone do not tell of a scheme of span tags.
struct SpanScheme {
  bool iob1 = false;  // a B only parts two spans of one type
  bool ioe1 = false;  // and so does an E
};

/// Transitions for an nn::Crf that rule out all but well-formed tags: BIO, IOB1, IOE, BIOES and their
/// spellings.
Tensor well_formed_transitions(std::span<const std::string> labels, SpanScheme scheme);

}  // namespace heed::tasks::detail
