#pragma once

#include <array>
#include <heed/core/archive.hpp>
#include <string_view>

// The values of a checkpoint's "task".
namespace heed::tasks::detail {

inline constexpr const char* tagger_task = "tagger";
inline constexpr const char* parser_task = "parser";
inline constexpr const char* classifier_task = "classifier";
inline constexpr const char* multi_label_task = "multi-label";
inline constexpr const char* regressor_task = "regressor";
inline constexpr const char* translator_task = "translator";
inline constexpr const char* masked_lm_task = "masked-lm";
inline constexpr std::array task_names{tagger_task,    parser_task,     classifier_task, multi_label_task,
                                       regressor_task, translator_task, masked_lm_task};

/// Throws, naming the file, and saying what it holds in place of a model for `wanted`.
[[noreturn]] void refuse_task(const Archive& checkpoint, std::string_view wanted);

/// Returns `checkpoint` if it holds a model for the task `wanted`, and else throws.
inline const Archive& of_task(const Archive& checkpoint, std::string_view wanted) {
  if (checkpoint.text("task") != wanted) refuse_task(checkpoint, wanted);
  return checkpoint;  // NOLINT(bugprone-return-const-ref-from-parameter): for use within one expression
}

}  // namespace heed::tasks::detail
