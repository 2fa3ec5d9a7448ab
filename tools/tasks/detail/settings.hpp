#pragma once

#include <heed/autograd/checkpoint.hpp>
#include <heed/core/error.hpp>
#include <heed/datasets/features.hpp>
#include <heed/tasks/options.hpp>
#include <heed/tasks/results.hpp>
#include <string>
#include <string_view>

// What every task writes to a checkpoint, and reads from one, in the same way.
namespace heed::tasks::detail {

using Setting = Settings::mapped_type;

Setting to_setting(int value);
Setting to_setting(float value);
Setting to_setting(Positions value);
Setting to_setting(const datasets::FeatureOptions& value);

// Each throws if the value at `path` is missing, of another kind or out of range.
void read_setting(const Archive& file, const std::string& path, int& value);
void read_setting(const Archive& file, const std::string& path, bool& value);
void read_setting(const Archive& file, const std::string& path, float& value);
void read_setting(const Archive& file, const std::string& path, Positions& value);
void read_setting(const Archive& file, const std::string& path, datasets::FeatureOptions& value);

/// Reads "config/NAME". A checkpoint from before that setting lacks it, and `value` then stays.
template <class Value>
void read_if_set(const Archive& checkpoint, const std::string& name, Value& value) {
  if (checkpoint.contains("config/" + name)) read_setting(checkpoint, "config/" + name, value);
}

/// Throws, naming the file, unless it holds a model for the task `wanted`.
void check_task(const Archive& checkpoint, std::string_view wanted);
History read_history(const Archive& checkpoint);

/// Returns `read()`, and sees to it that an error names the file.
template <class Read>
auto naming_source(const Archive& checkpoint, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(checkpoint.source() + ':')) throw;
    throw Error("{}: {}", checkpoint.source(), error.what());
  }
}

}  // namespace heed::tasks::detail
