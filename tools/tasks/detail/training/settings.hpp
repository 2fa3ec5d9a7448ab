#pragma once

#include <heed/core/archive.hpp>
#include <heed/core/error.hpp>
#include <heed/datasets/features.hpp>
#include <heed/tasks/options.hpp>
#include <heed/tasks/results.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The one way in which settings go into a checkpoint and come back.
namespace heed::tasks::detail {

/// A member of a struct of settings, and its name under "config".
struct Field {
  /// What becomes of it when a checkpoint lacks it. Whatever is added after a release must be `zero` then,
  /// and zero must switch it off, so that an older run goes on as it began.
  enum class IfAbsent : bool { stays, zero };

  const char* name;
  std::variant<int*, bool*, float*, Positions*, datasets::FeatureOptions*> value;
  IfAbsent if_absent = IfAbsent::stays;
};
using Fields = std::vector<Field>;

Fields joined(Fields first, const Fields& second);
void store(const Fields& fields, Archive& checkpoint);
/// Throws, naming the file, if a value is of another kind or out of range.
void restore(const Fields& fields, const Archive& checkpoint);

/// "vocabulary/NAME", or nothing if the checkpoint lacks it.
std::vector<std::string> list_in(const Archive& checkpoint, const std::string& name);
History read_history(const Archive& checkpoint);

void check_range(const char* name, double value, double least, double most);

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
