// The convolutions and the matrix products: for each result, one sum in the specification's order.

#include <array>
#include <utility>
#include <vector>

#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

template <size_t kRank>
std::array<int64_t, kRank> first_of(const Ints& values) {
  std::array<int64_t, kRank> first{};
  std::copy_n(values.begin(), kRank, first.begin());
  return first;
}

/// An operand's elements less its zero point, by their coordinates.
template <typename T, size_t kRank>
class Factor {
 public:
  Factor(const Tensor& tensor, const Tensor& zero_point)
      : shape(first_of<kRank>(tensor.shape())), values_(read_all<T>(tensor)) {
    const T offset = read<T>(zero_point, 0);
    for (T& value : values_) value -= offset;
  }

  template <typename... Coordinates>
  T operator()(Coordinates... coordinates) const {
    static_assert(sizeof...(coordinates) == kRank);
    int64_t offset = 0;
    size_t axis = 0;
    ((offset = offset * shape[axis++] + coordinates), ...);
    return values_[offset];
  }

  std::array<int64_t, kRank> shape;

 private:
  std::vector<T> values_;
};

/// Writes sum_at(position, the accumulator's range), plus its channel's bias, for each result.
template <typename T, typename Sum>
void for_each_biased_sum(const OpCall& call, Sum sum_at) {
  const Tensor& bias = call.in[2];
  Tensor& output = call.out[0];
  const IntegerRange range = integer_range(output.type());
  const int64_t terms = call.in[1].size() / output.shape().back();
  for_each_result(output.shape(), terms, [&](const Ints& position, int64_t offset) {
    const T own_bias = read<T>(bias, bias.size() == 1 ? 0 : position.back());
    write(output, offset, fitting(sum_at(position, range) + own_bias, range));
  });
}

bool is_inside(int64_t coordinate, int64_t size) { return 0 <= coordinate && coordinate < size; }

/// The input coordinate that kernel element `k` meets at output coordinate `o`, along an axis.
int64_t window_coordinate(const Attributes& attrs, size_t axis, int64_t o, int64_t k) {
  return o * attrs.stride[axis] - attrs.pad[2 * axis] + k * attrs.dilation[axis];
}

template <typename T>
void conv2d(const OpCall& call) {
  const Factor<T, 4> input(call.in[0], call.in[3]);
  const Factor<T, 4> weight(call.in[1], call.in[4]);
  for_each_biased_sum<T>(call, [&](const Ints& position, IntegerRange range) {
    const auto [n, oy, ox, oc] = first_of<4>(position);
    T sum = 0;
    for (int64_t ky = 0; ky < weight.shape[1]; ++ky) {
      for (int64_t kx = 0; kx < weight.shape[2]; ++kx) {
        const int64_t y = window_coordinate(call.attrs, 0, oy, ky);
        const int64_t x = window_coordinate(call.attrs, 1, ox, kx);
        if (!is_inside(y, input.shape[1]) || !is_inside(x, input.shape[2])) continue;
        for (int64_t ic = 0; ic < input.shape[3]; ++ic)
          sum = fitting(sum + input(n, y, x, ic) * weight(oc, ky, kx, ic), range);
      }
    }
    return sum;
  });
}

template <typename T>
void conv3d(const OpCall& call) {
  const Factor<T, 5> input(call.in[0], call.in[3]);
  const Factor<T, 5> weight(call.in[1], call.in[4]);
  for_each_biased_sum<T>(call, [&](const Ints& position, IntegerRange range) {
    const auto [n, od, oy, ox, oc] = first_of<5>(position);
    T sum = 0;
    for (int64_t kd = 0; kd < weight.shape[1]; ++kd) {
      for (int64_t ky = 0; ky < weight.shape[2]; ++ky) {
        for (int64_t kx = 0; kx < weight.shape[3]; ++kx) {
          const int64_t d = window_coordinate(call.attrs, 0, od, kd);
          const int64_t y = window_coordinate(call.attrs, 1, oy, ky);
          const int64_t x = window_coordinate(call.attrs, 2, ox, kx);
          if (!is_inside(d, input.shape[1]) || !is_inside(y, input.shape[2]) ||
              !is_inside(x, input.shape[3]))
            continue;
          for (int64_t ic = 0; ic < input.shape[4]; ++ic)
            sum = fitting(sum + input(n, d, y, x, ic) * weight(oc, kd, ky, kx, ic), range);
        }
      }
    }
    return sum;
  });
}

template <typename T>
void depthwise_conv2d(const OpCall& call) {
  const Factor<T, 4> input(call.in[0], call.in[3]);
  const Factor<T, 4> weight(call.in[1], call.in[4]);
  for_each_biased_sum<T>(call, [&](const Ints& position, IntegerRange range) {
    const auto [n, oy, ox, oc] = first_of<4>(position);
    const int64_t c = oc / weight.shape[3];
    const int64_t m = oc % weight.shape[3];
    T sum = 0;
    for (int64_t ky = 0; ky < weight.shape[0]; ++ky) {
      for (int64_t kx = 0; kx < weight.shape[1]; ++kx) {
        const int64_t y = window_coordinate(call.attrs, 0, oy, ky);
        const int64_t x = window_coordinate(call.attrs, 1, ox, kx);
        if (!is_inside(y, input.shape[1]) || !is_inside(x, input.shape[2])) continue;
        sum = fitting(sum + input(n, y, x, c) * weight(ky, kx, c, m), range);
      }
    }
    return sum;
  });
}

template <typename T>
void transpose_conv2d(const OpCall& call) {
  const Factor<T, 4> input(call.in[0], call.in[3]);
  const Factor<T, 4> weight(call.in[1], call.in[4]);
  const Ints& stride = call.attrs.stride;
  for_each_biased_sum<T>(call, [&](const Ints& position, IntegerRange range) {
    const auto [n, oy, ox, oc] = first_of<4>(position);
    T sum = 0;
    for (int64_t ky = 0; ky < weight.shape[1]; ++ky) {
      // These are coordinates in the input as it is spread out by the stride.
      const int64_t y = oy - call.attrs.pad[0] - ky;
      if (!is_inside(y, input.shape[1] * stride[0]) || y % stride[0] != 0) continue;
      for (int64_t kx = 0; kx < weight.shape[2]; ++kx) {
        const int64_t x = ox - call.attrs.pad[2] - kx;
        if (!is_inside(x, input.shape[2] * stride[1]) || x % stride[1] != 0) continue;
        const int64_t iy = y / stride[0];
        const int64_t ix = x / stride[1];
        for (int64_t ic = 0; ic < input.shape[3]; ++ic)
          sum = fitting(sum + input(n, iy, ix, ic) * weight(oc, ky, kx, ic), range);
      }
    }
    return sum;
  });
}

template <typename T>
void fully_connected(const OpCall& call) {
  const Factor<T, 2> input(call.in[0], call.in[3]);
  const Factor<T, 2> weight(call.in[1], call.in[4]);
  for_each_biased_sum<T>(call, [&](const Ints& position, IntegerRange range) {
    const auto [n, oc] = first_of<2>(position);
    T sum = 0;
    for (int64_t ic = 0; ic < input.shape[1]; ++ic)
      sum = fitting(sum + input(n, ic) * weight(oc, ic), range);
    return sum;
  });
}

/// An operand of a matrix product, with all axes before its last two as one.
Tensor as_matrices(const Tensor& operand) {
  const int64_t rows = operand.dim(operand.rank() - 2);
  const int64_t columns = operand.shape().back();
  return operand.reshaped({operand.size() / (rows * columns), rows, columns});
}

/// Which of an operand's matrices serves the output's at `batch`. Their last axes line up.
int64_t matrix_at(const Tensor& operand, const Ints& batch) {
  const Shape batches(operand.shape().begin(), operand.shape().end() - 2);
  return offset_of(batches, std::span(batch).last(batches.size()));
}

/// MATMUL, and MATMUL_T, whose B has its last two axes exchanged.
template <typename T>
void matmul(const OpCall& call) {
  const Factor<T, 3> a(as_matrices(call.in[0]), call.in[2]);
  const Factor<T, 3> b(as_matrices(call.in[1]), call.in[3]);
  Tensor& output = call.out[0];
  const IntegerRange range = integer_range(output.type());
  const Shape batches(output.shape().begin(), output.shape().end() - 2);
  const int64_t rows = a.shape[1];
  const int64_t terms = a.shape[2];
  const int64_t columns = output.shape().back();
  for_each_result(batches, rows * columns * terms, [&](const Ints& batch, int64_t n) {
    const int64_t a_n = matrix_at(call.in[0], batch);
    const int64_t b_n = matrix_at(call.in[1], batch);
    for_each_result({columns}, rows * terms, [&](const Ints& /*position*/, int64_t w) {
      std::vector<T> column(terms);
      for (int64_t c = 0; c < terms; ++c)
        column[c] = call.op == Op::MatmulT ? b(b_n, w, c) : b(b_n, c, w);
      for (int64_t h = 0; h < rows; ++h) {
        T sum = 0;
        for (int64_t c = 0; c < terms; ++c) sum = fitting(sum + a(a_n, h, c) * column[c], range);
        write(output, (n * rows + h) * columns + w, sum);
      }
    });
  });
}

template <Functions::Function kOnIntegers, Functions::Function kOnReals>
void by_input_type(const OpCall& call) {
  (is_float(call.in[0].type()) ? kOnReals : kOnIntegers)(call);
}

}  // namespace

void add_dot_products(Functions& functions) {
  functions[Op::Conv2d] = by_input_type<conv2d<int64_t>, conv2d<double>>;
  functions[Op::Conv3d] = by_input_type<conv3d<int64_t>, conv3d<double>>;
  functions[Op::DepthwiseConv2d] =
      by_input_type<depthwise_conv2d<int64_t>, depthwise_conv2d<double>>;
  functions[Op::TransposeConv2d] =
      by_input_type<transpose_conv2d<int64_t>, transpose_conv2d<double>>;
  functions[Op::FullyConnected] = by_input_type<fully_connected<int64_t>, fully_connected<double>>;
  functions[Op::Matmul] = functions[Op::MatmulT] = by_input_type<matmul<int64_t>, matmul<double>>;
}

}  // namespace tosavec::oracle
