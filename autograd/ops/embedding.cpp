#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/kernels/rows.hpp>

namespace heed {
namespace {

/// Returns the table's width.
Index check_lookup(const char* op, const Tensor& table, const Ids& ids) {
  detail::require_matrix(op, "table", table);
  detail::naming_layer(table, [&] { detail::require_below(op, ids, table.shape()[0], table.shape()); });
  return table.shape()[1];
}

/// A large table is not in cache, and the CPU cannot guess which row comes next.
void prefetch_row(const float* table, const Ids& ids, Index position, Index width) {
  constexpr Index rows_ahead = 4;
  if (position + rows_ahead >= ids.size()) return;
  const float* row = table + (ids[position + rows_ahead] * width);
  for (Index column = 0; column < width; column += 16) __builtin_prefetch(row + column);
}

}  // namespace

Tensor embedding(const Tensor& table, const Ids& ids) {
  const Index width = check_lookup("embedding", table, ids);
  Tensor y = Tensor::empty({ids.size(), width});
  float* out = y.mutable_data();
  detail::for_each_row(ids.size(), width, [&](Index i) {
    prefetch_row(table.data(), ids, i, width);
    std::copy_n(table.data() + (ids[i] * width), width, out + (i * width));
  });
  return record("embedding", y, {table}, [ids, shape = table.shape()](Backward& pass) {
    detail::gradient_sum(pass, 0).add_rows(shape, ids, {}, pass.gradient().data());
  });
}

Tensor embedding_bag(const Tensor& table, const Ids& ids, const Lengths& bags) {
  const Index width = check_lookup("embedding_bag", table, ids);
  if (bags.total() != ids.size()) {
    throw Error("embedding_bag: {} ids do not fit bags whose sizes add up to {}", ids.size(), bags.total());
  }
  Tensor y = Tensor::empty({bags.size(), width});
  float* out = y.mutable_data();
  detail::for_each_row(bags.size(), width * std::min<Index>(bags.longest(), 4), [&](Index bag) {
    float* row = out + (bag * width);
    std::fill_n(row, width, 0.0F);
    for (Index i = bags.start(bag); i < bags.start(bag + 1); ++i) {
      prefetch_row(table.data(), ids, i, width);
      kernels::sum_rows(table.data() + (ids[i] * width), 1, 0, row, width, true);
    }
  });
  return record("embedding_bag", y, {table}, [ids, bags, shape = table.shape()](Backward& pass) {
    std::vector<Id> bag_of_id;
    bag_of_id.reserve(ids.size());
    for (Id bag = 0; bag < bags.size(); ++bag) bag_of_id.insert(bag_of_id.end(), bags[bag], bag);
    detail::gradient_sum(pass, 0).add_rows(shape, ids, bag_of_id, pass.gradient().data());
  });
}

}  // namespace heed
