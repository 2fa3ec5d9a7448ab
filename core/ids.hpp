#pragma once

#include <cstdint>
#include <heed/core/shape.hpp>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

namespace heed {

/// The number of a word, a label or a row.
using Id = std::int32_t;

/// The label of an item that has none. Losses and scores ignore it.
inline constexpr Id no_label = -1;

/// An immutable list of word ids, labels or row numbers. Copies share it.
class Ids {
 public:
  Ids() : Ids(std::vector<Id>{}) {}
  Ids(std::vector<Id> ids) : ids_(std::make_shared<const std::vector<Id>>(std::move(ids))) {}
  Ids(std::initializer_list<Id> ids) : Ids(std::vector<Id>(ids)) {}

  Index size() const { return static_cast<Index>(ids_->size()); }
  /// Unchecked, as a vector's is.
  Id operator[](Index i) const { return ids_->data()[i]; }
  const Id* begin() const { return ids_->data(); }
  const Id* end() const { return begin() + size(); }
  bool operator==(const Ids& other) const { return *ids_ == *other.ids_; }

 private:
  std::shared_ptr<const std::vector<Id>> ids_;
};

}  // namespace heed
