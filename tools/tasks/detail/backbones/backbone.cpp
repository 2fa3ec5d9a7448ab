#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/backbones/scratch/scratch.hpp>

namespace heed::tasks::detail {

Index Backbone::pair_window() const {
  if (!pair_window_) throw Error("this model learned from single texts, and cannot read a pair");
  return *pair_window_;
}

bool has_backbone(const Archive& checkpoint) {
  return holds_bert(checkpoint) || restored<ScratchConfig>(checkpoint).learned_words > 0;
}

std::unique_ptr<const Backbone> make_backbone(const Archive& description, Parameters& parameters,
                                              Level level) {
  return (holds_bert(description) ? make_pretrained_backbone : make_scratch_backbone)(description, parameters,
                                                                                      level);
}

}  // namespace heed::tasks::detail
