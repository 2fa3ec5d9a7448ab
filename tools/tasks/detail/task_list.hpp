#pragma once

#include <heed/tasks/task.hpp>

namespace heed::tasks::detail {

// Each line stands for a folder here, whose task.cpp defines `NAME_task()`.
// clang-format off
#define HEED_FOR_EACH_TASK(TASK) \
  TASK(tagger) \
  TASK(parser) \
  TASK(classifier) \
  TASK(multi_label) \
  TASK(regressor) \
  TASK(translator) \
  TASK(masked_lm) \
  TASK(language_model)
// clang-format on

#define HEED_DECLARE_TASK(name) const BuiltInTask& name##_task();
HEED_FOR_EACH_TASK(HEED_DECLARE_TASK)
#undef HEED_DECLARE_TASK

}  // namespace heed::tasks::detail
