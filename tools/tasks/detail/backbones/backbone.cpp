#include <heed/tasks/detail/backbones/hashed/hashed.hpp>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/task_names.hpp>

// The only place that asks which kind of backbone a checkpoint holds.
namespace heed::tasks::detail {

bool has_backbone(const Archive& checkpoint) {
  return holds_bert(checkpoint) || checkpoint.contains("config/learned_words");
}

std::unique_ptr<const Backbone> make_backbone(const Archive& description, Parameters& parameters,
                                              Level level) {
  return (holds_bert(description) ? make_pretrained_backbone : make_hashed_backbone)(description, parameters,
                                                                                     level);
}

std::unique_ptr<StartingPoint> make_starting_point(const Archive* base, TrainingRun& run) {
  if (base != nullptr && holds_bert(*base)) return make_pretrained_start(*base, run);
  if (base != nullptr && !has_backbone(*base)) refuse_task(*base, "tagger or a classifier");
  return make_hashed_start(base, run);
}

}  // namespace heed::tasks::detail
