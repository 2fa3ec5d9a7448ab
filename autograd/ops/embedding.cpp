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

/// Sums rows of a table, in whichever form it has them.
class TableReader {
 public:
  TableReader(const Tensor& table, const Ids& ids)
      : int8_(kernels::int8_matrix_of(table)),
        values_(int8_ == nullptr ? table.data() : nullptr),
        width_(table.shape()[1]),
        ids_(ids.begin(), ids.end()) {}

  /// Of the ids [begin, end).
  void sum(Index begin, Index end, float* y) const {
    // A large table is not in cache, and the CPU cannot guess which rows come next.
    constexpr Index ahead = 12;
    const Index bytes = int8_ != nullptr ? width_ : 4 * width_;
    const char* first = int8_ != nullptr ? reinterpret_cast<const char*>(int8_->numbers.data())
                                         : reinterpret_cast<const char*>(values_);
    for (Index i = begin + ahead; i < std::min(end + ahead, std::ssize(ids_)); ++i) {
      for (Index byte = 0; byte < bytes; byte += 64) __builtin_prefetch(first + (ids_[i] * bytes) + byte);
    }
    const auto own = ids_.subspan(begin, end - begin);
    int8_ != nullptr ? kernels::sum_table_rows(*int8_, own, y)
                     : kernels::sum_table_rows(values_, own, y, width_);
  }

 private:
  const kernels::Int8Matrix* int8_;
  const float* values_;
  Index width_;
  std::span<const Id> ids_;
};

}  // namespace

Tensor embedding(const Tensor& table, const Ids& ids) {
  const Index width = check_lookup("embedding", table, ids);
  Tensor y = Tensor::empty({ids.size(), width});
  float* out = y.mutable_data();
  const TableReader reader(table, ids);
  detail::for_each_row(ids.size(), width, [&](Index i) { reader.sum(i, i + 1, out + (i * width)); });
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
  const TableReader reader(table, ids);
  detail::for_each_row(bags.size(), width * std::min<Index>(bags.longest(), 4), [&](Index bag) {
    reader.sum(bags.start(bag), bags.start(bag + 1), out + (bag * width));
  });
  return record("embedding_bag", y, {table}, [ids, bags, shape = table.shape()](Backward& pass) {
    std::vector<Id> bag_of_id;
    bag_of_id.reserve(ids.size());
    for (Id bag = 0; bag < bags.size(); ++bag) bag_of_id.insert(bag_of_id.end(), bags[bag], bag);
    detail::gradient_sum(pass, 0).add_rows(shape, ids, bag_of_id, pass.gradient().data());
  });
}

}  // namespace heed
