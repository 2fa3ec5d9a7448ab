#include <algorithm>
#include <heed/optim/detail/moments.hpp>

namespace heed::optim::detail {
namespace {

constexpr Index large_table = Index{1} << 23;  // values

/// The first rows of `old`, which may be absent, and then zeros.
Tensor resized(const Tensor& old, const Shape& shape) {
  Tensor result = Tensor::zeros(shape);
  std::copy_n(old.data(), std::min(old.size(), result.size()), result.mutable_data());
  return result;
}

}  // namespace

void Moments::cover(const UpdateRule& rule, const Shape& shape, const std::vector<Id>& touched) {
  const bool covers_all = slots_.empty() && (values[0].defined() || values[1].defined());
  if (covers_all || shape.size() < large_table) return cover_all(rule, shape);
  slots_.resize(shape[0], -1);
  for (const Id row : touched) {
    if (slots_[row] >= 0) continue;
    slots_[row] = static_cast<Id>(rows_.size());
    rows_.push_back(row);
  }
  const Index count = std::ssize(rows_);
  for (int which = 0; which < rule.moment_count(); ++which) {
    if (values[which].defined() && values[which].shape()[0] >= count) continue;
    values[which] = resized(values[which], shape.with(0, std::min(shape[0], 2 * count)));
  }
}

void Moments::cover_all(const UpdateRule& rule, const Shape& shape) {
  for (int which = 0; which < rule.moment_count(); ++which) {
    if (slots_.empty() && values[which].defined()) continue;
    Tensor all = Tensor::zeros(shape);
    float* to = all.mutable_data();
    for (Index i = 0; i < std::ssize(rows_); ++i) {
      std::copy_n(values[which].data() + (i * shape[1]), shape[1], to + (rows_[i] * shape[1]));
    }
    values[which] = all;
  }
  rows_.clear();
  slots_.clear();
}

void Moments::store(const std::string& path, Archive& state) const {
  for (const int which : {0, 1}) {
    const Tensor& moment = values[which];
    if (!moment.defined()) continue;
    state.set((which == 0 ? "first_moment/" : "second_moment/") + path,
              slots_.empty() ? moment : resized(moment, moment.shape().with(0, std::ssize(rows_))));
  }
  if (!slots_.empty()) state.set("moment_rows/" + path, rows_);
}

bool Moments::set_rows(const std::vector<Index>& rows, const Shape& shape) {
  if (shape.rank() != 2) return false;
  rows_ = rows;
  slots_.assign(shape[0], -1);
  for (Id slot = 0; const Index row : rows) {
    if (row < 0 || row >= shape[0] || slots_[row] >= 0) return false;
    slots_[row] = slot++;
  }
  return true;
}

}  // namespace heed::optim::detail
