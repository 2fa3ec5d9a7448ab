#pragma once

#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <map>
#include <mutex>

namespace heed::tasks::detail {

/// The backbones or the heads that a program has registered. Any thread may use it.
template <class Make>
class Registry {
 public:
  explicit Registry(const char* kind) : kind_(kind) {}

  void add(const std::string& name, const Make& make) {
    const std::scoped_lock lock(mutex_);
    if (name.empty() || !makers_.try_emplace(name, make).second)
      throw Error("register_{}: the name '{}' is empty or taken", kind_, name);
  }

  Make at(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    if (const auto found = makers_.find(name); found != makers_.end()) return found->second;
    std::string known;
    for (const auto& entry : makers_)
      known.append(known.empty() ? "; it has '" : ", '").append(entry.first) += '\'';
    throw Error(
        "this program lacks the {0} '{1}', which is a script's own; it runs only where "
        "tasks::register_{0} has been called for it{2}",
        kind_, heed::detail::shown(name), known);
  }

 private:
  const char* kind_;
  mutable std::mutex mutex_;
  std::map<std::string, Make> makers_;
};

}  // namespace heed::tasks::detail
