#include <algorithm>
#include <heed/autograd/detail/variable.hpp>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/profile.hpp>
#include <heed/core/ranks.hpp>
#include <heed/optim/detail/data_parallel.hpp>

namespace heed::optim::detail {

using heed::detail::state_of;
using heed::detail::variable_of;

namespace {

namespace collective = heed::detail::collective;
using heed::detail::GradientSum;

/// Sums arrays over the ranks. Short ones are sent together, since each message costs a round trip.
class Buckets {
 public:
  /// `values` holds its sums after `flush`, at the latest.
  void add(std::span<float> values) {
    if (std::ssize(values) >= capacity) {
      collective::sum(values);
      return;
    }
    if (filled_ + std::ssize(values) > capacity) flush();
    std::ranges::copy(values, bucket_.mutable_data() + filled_);
    filled_ += std::ssize(values);
    waiting_.push_back(values);
  }

  void flush() {
    if (filled_ > 0) collective::sum(std::span(bucket_.mutable_data(), filled_));
    const float* sums = bucket_.data();
    for (const std::span<float> values : waiting_) {
      std::copy_n(sums, values.size(), values.begin());
      sums += values.size();
    }
    waiting_.clear();
    filled_ = 0;
  }

 private:
  static constexpr Index capacity = Index{1} << 20U;  // 4 MiB

  Tensor bucket_ = Tensor::empty({capacity});
  Index filled_ = 0;
  std::vector<std::span<float>> waiting_;
};

/// Whether one parameter's gradient, summed over all ranks, is dense or sparse.
struct JointGradient {
  bool dense = false;
  std::vector<Id> rows;  // unless dense: those that any rank touched, in ascending order
  Tensor row_values;     // [rows, width]
};

std::vector<JointGradient> agree_on_forms(const std::vector<Parameter>& all) {
  // For each parameter a rank sends this marker, or else a count of rows and their numbers.
  constexpr Id dense_marker = -1;
  std::vector<Id> own;
  for (const Parameter& parameter : all) {
    const GradientSum& gradient = variable_of(parameter).gradient;
    own.push_back(gradient.is_dense() ? dense_marker : static_cast<Id>(gradient.rows().size()));
    own.insert(own.end(), gradient.rows().begin(), gradient.rows().end());
  }
  const std::vector<Id> reports = collective::concatenate(own);

  std::vector<JointGradient> joint(all.size());
  for (auto next = reports.begin(); next != reports.end();) {  // rank after rank
    for (JointGradient& form : joint) {
      const Id count = *next++;
      if (count == dense_marker) {
        form.dense = true;
      } else {
        form.rows.insert(form.rows.end(), next, next + count);
        next += count;
      }
    }
  }
  for (JointGradient& form : joint) {
    if (form.dense) form.rows.clear();
    std::ranges::sort(form.rows);
    form.rows.erase(std::unique(form.rows.begin(), form.rows.end()), form.rows.end());
  }
  return joint;
}

/// This rank's values in the joint form, with zeros where it has none.
std::span<float> own_values(heed::detail::Variable& variable, JointGradient& form) {
  if (form.dense) {
    const kernels::Output sum = variable.gradient.writable(variable.shape);
    if (!sum.accumulate) std::fill_n(sum.data, variable.shape.size(), 0.0F);
    return {sum.data, static_cast<std::size_t>(variable.shape.size())};
  }
  if (form.rows.empty()) return {};
  const Index width = variable.shape[1];
  form.row_values = Tensor::zeros({std::ssize(form.rows), width});
  const std::span values(form.row_values.mutable_data(), form.row_values.size());
  for (Index i = 0; i < std::ssize(form.rows); ++i) {
    if (const float* row = variable.gradient.row(form.rows[i]))
      std::copy_n(row, width, values.data() + (i * width));
  }
  return values;
}

}  // namespace

void sum_gradients_over_ranks(Parameters& parameters) {
  if (rank_count() == 1) return;
  const std::vector<Parameter>& all = parameters.all();
  collective::barrier(all.size());  // the loss function may have made parameters on some ranks only
  double& weight = state_of(parameters).accumulation->loss_weight;
  const std::vector<collective::Numbers> weights = collective::gather({weight});
  weight = 0;
  for (const collective::Numbers& of_rank : weights) weight += of_rank[0];

  std::vector<JointGradient> joint = agree_on_forms(all);
  Buckets buckets;
  for (std::size_t i = 0; i < all.size(); ++i) buckets.add(own_values(variable_of(all[i]), joint[i]));
  buckets.flush();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (joint[i].rows.empty()) continue;
    heed::detail::Variable& table = variable_of(all[i]);
    table.gradient.clear();
    table.gradient.add_rows(table.shape, std::move(joint[i].rows), {}, joint[i].row_values.data());
  }
  heed::detail::charge_time("exchange");
}

void broadcast_weights(Parameters& parameters) {
  if (rank_count() == 1) return;
  std::vector<std::span<std::byte>> pieces;
  for (const Parameter& parameter : parameters.all()) {
    const Tensor value = parameter.value();
    pieces.push_back(
        std::as_writable_bytes(std::span(heed::detail::TensorAccess::write(value), value.size())));
  }
  collective::broadcast(pieces);
}

}  // namespace heed::optim::detail
