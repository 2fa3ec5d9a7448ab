#pragma once

#include <algorithm>
#include <heed/autograd/tape.hpp>
#include <heed/core/error.hpp>
#include <heed/core/ids.hpp>
#include <heed/core/kernels/elementwise.hpp>
#include <heed/core/kernels/matrix.hpp>
#include <heed/core/lengths.hpp>
#include <heed/core/threads.hpp>

// What the built-in ops share. The checks throw an Error that starts with the op's name.
namespace heed::detail {

/// The elements that a thread takes at a time: a few microseconds of work.
inline constexpr Index element_grain = 8192;

inline Index row_grain(Index width) {
  return std::max<Index>(1, element_grain / std::max<Index>(width, 1));
}

/// Calls `body(row)` for every row, on all threads.
template <class Body>
void for_each_row(Index rows, Index width, const Body& body) {
  parallel_for(rows, row_grain(width), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) body(row);
  });
}

void require_present(const char* op, std::initializer_list<const Tensor*> tensors);
void require_matrix(const char* op, const char* name, const Tensor& tensor);
/// Throws if `x` has three axes, and says what Heed has in place of padding.
void refuse_padded_batch(const char* op, const Tensor& x);
/// `x` is `[tokens, width]` with the tokens that `lengths` counts.
void require_sequences(const char* op, const Tensor& x, const Lengths& lengths);
void require_below(const char* op, const Ids& ids, Index limit, const Shape& shape);
/// Each label is a column of `scores`, or `no_label`.
void require_labels(const char* op, const Ids& labels, const Shape& scores);

/// The scope that holds a parameter, like "encoder/layers/0/qkv"; empty for any other tensor.
std::string layer_of(const Tensor& weight);
/// For the end of a message: " (in LAYER)", or nothing.
std::string in_layer(const Tensor& weight);

/// Returns `body()`. If that throws, adds the weight's layer to the message, unless it names one already.
template <class Body>
auto naming_layer(const Tensor& weight, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(" (in ") != std::string_view::npos) throw;
    throw Error(error.what() + in_layer(weight));
  }
}

/// A tensor seen as `[outer, size, inner]` around one axis.
struct AroundAxis {
  int axis;  // counted from the start
  Index outer;
  Index size;
  Index inner;
};
AroundAxis around_axis(const char* op, const Tensor& x, int axis);

/// Where to write the gradient of a wanted input, as rows of `stride` values.
kernels::Output destination(Backward& backward, int input, const Shape& shape, Index stride = 0);

/// The next draw of dropout; its rate is 0 when dropout is off.
kernels::DropoutMask draw_dropout(const char* op, float rate);

/// Sums `[rows, width]` to `[width]`, in an order that depends on the shape alone.
Tensor column_sums(const float* x, Index rows, Index width);
/// The same for the partial sums of a parallel loop. A short input has one row of them, which is not copied.
Tensor column_sums(const Tensor& partial);

}  // namespace heed::detail
