#include <heed/datasets/detail/metrics/span_tag.hpp>
#include <heed/tasks/detail/tagger/model.hpp>

namespace heed::tasks::detail {

Tensor well_formed_transitions(std::span<const std::string> labels, SpanScheme scheme) {
  using datasets::SpanTag;
  std::vector<SpanTag> tags(labels.begin(), labels.end());
  tags.emplace_back("O");             // a sentence's start and end
  std::set<std::string_view> with_b;  // types that have such a tag
  std::set<std::string_view> with_e;
  for (const SpanTag& tag : tags) {
    if (tag.role == 'B' && !tag.closes) with_b.insert(tag.type);
    if (tag.role == 'I' && tag.closes) with_e.insert(tag.type);
  }
  const auto allows = [&](const SpanTag& tag, const SpanTag& next) {
    if (next.continues(tag)) return true;
    const bool are_alike = tag.role != 'O' && next.role != 'O' && tag.type == next.type;
    const bool may_end = tag.role == 'O' ||
                         (scheme.ioe1 ? !tag.closes || are_alike : tag.closes || !with_e.contains(tag.type));
    const bool may_start = scheme.iob1 ? next.role != 'B' || next.closes || are_alike
                                       : next.role != 'I' || !with_b.contains(next.type);
    return may_end && may_start;
  };
  // It is finite, so that there is an answer even if no valid one exists, as for one word with only B and E.
  constexpr float forbidden = -200;
  Tensor transitions = Tensor::empty({std::ssize(tags), std::ssize(tags)});
  for (float* cell = transitions.mutable_data(); const SpanTag& tag : tags) {
    for (const SpanTag& next : tags) *cell++ = allows(tag, next) ? 0 : forbidden;
  }
  return transitions;
}

}  // namespace heed::tasks::detail
