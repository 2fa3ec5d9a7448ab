#pragma once

#include <algorithm>
#include <functional>
#include <heed/core/archive.hpp>
#include <heed/core/error.hpp>
#include <heed/core/shape.hpp>
#include <span>

// The one way in which settings go into a checkpoint and come back: a struct lists its fields once.

namespace heed::detail {

/// A setting that is stored as text, such as an enumeration.
struct TextField {
  std::function<std::string()> write;
  std::function<void(const std::string&)> read;
};

/// `names` are in the order of the enumeration, and must outlive the result.
template <class Enumeration>
TextField by_name(Enumeration& value, std::span<const std::string_view> names) {
  return {[&value, names] { return std::string(names[static_cast<std::size_t>(value)]); },
          [&value, names](const std::string& name) {
            const auto found = std::ranges::find(names, name);
            if (found == names.end()) throw Error("this release does not know the setting '{:.40}'", name);
            value = static_cast<Enumeration>(found - names.begin());
          }};
}

/// A member of a struct of settings, and its name under "config".
struct ConfigField {
  /// What a checkpoint without it means. A setting that is added after a release must not be `unchanged`, and
  /// zero must switch it off, so that an older run goes on as it began.
  enum IfAbsent : unsigned char {
    unchanged,
    zero,
    omitted  // it has the member's first value, which is not stored
  };

  const char* name;
  std::variant<bool*, int*, Index*, float*, double*, std::string*, std::vector<double>*, std::vector<Index>*,
               TextField>
      member;
  IfAbsent if_absent = unchanged;
  double first_value = 0;  // of a number that is `omitted`
};
using Fields = std::vector<ConfigField>;

Fields joined(Fields first, const Fields& second);

void store(const Fields& fields, Archive& checkpoint);

/// Throws, naming the file, if a value is of another kind or does not fit its type.
void restore(const Fields& fields, const Archive& checkpoint);

/// A struct with `fields()`, as the checkpoint has it.
template <class Config>
Config restored(const Archive& checkpoint, Config config = {}) {
  restore(config.fields(), checkpoint);
  return config;
}

void check_range(std::string_view name, double value, double least, double most);

/// Returns `read()`, and sees to it that an error names the file.
auto naming_source(const Archive& checkpoint, const auto& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(checkpoint.source() + ':')) throw;
    throw Error("{}: {}", checkpoint.source(), error.what());
  }
}

}  // namespace heed::detail
