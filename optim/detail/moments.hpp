#pragma once

#include <array>
#include <heed/core/archive.hpp>
#include <heed/core/ids.hpp>
#include <heed/optim/detail/update_rule.hpp>

namespace heed::optim::detail {

/// A parameter's first and second moments. Those of a large table that is updated lazily have a row only for
/// each row that was ever touched: a corpus uses a small part of a multilingual vocabulary.
class Moments {
 public:
  /// Makes room for these rows of a table, or for all of a parameter. New moments are 0.
  void cover(const UpdateRule& rule, const Shape& shape, const std::vector<Id>& touched);
  void cover_all(const UpdateRule& rule, const Shape& shape);

  /// The row of `values` that holds the moments of this row of the parameter.
  Index slot(Index row) const { return slots_.empty() ? row : slots_[row]; }

  /// Into an optimiser's state, as the moments of the parameter at `path`.
  void store(const std::string& path, Archive& state) const;
  /// Says which rows `values` hold. False if they are not distinct rows of a table of this shape.
  bool set_rows(const std::vector<Index>& rows, const Shape& shape);

  std::array<Tensor, 2> values;  // absent where the rule has no such moment

 private:
  std::vector<Index> rows_;  // the rows that have moments, in the order of their slots
  std::vector<Id> slots_;    // for each row of the table, its slot or −1; empty if all rows have moments
};

}  // namespace heed::optim::detail
