#include "winograd.h"

#include <vector>

#include "tosavec/oracles/operators/positions.h"

namespace tosavec::testing {
namespace {

using Matrix = std::vector<std::vector<double>>;

struct Transforms {
  Matrix input;
  Matrix weight;
  Matrix output;
};

/// From interpolation at 0, 1, -1 and infinity, and for the larger tile at 2 and -2 too.
Transforms transforms_for(DType type) {
  if (type == DType::Bf16) {
    return {{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}},
            {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}},
            {{1, 1, 1, 0}, {0, 1, -1, -1}}};
  }
  return {{{4, 0, -5, 0, 1, 0},
           {0, -4, -4, 1, 1, 0},
           {0, 4, -4, -1, 1, 0},
           {0, -2, -1, 2, 1, 0},
           {0, 2, -1, -2, 1, 0},
           {0, 4, 0, -5, 0, 1}},
          {{1. / 4, 0, 0},
           {-1. / 6, -1. / 6, -1. / 6},
           {-1. / 6, 1. / 6, -1. / 6},
           {1. / 24, 1. / 12, 1. / 6},
           {1. / 24, -1. / 12, 1. / 6},
           {0, 0, 1}},
          {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}}};
}

/// T * X * transpose(T), rounded to `type`, where X is element(y, x).
template <typename Element>
Matrix transformed(const Matrix& t, DType type, Element element) {
  Matrix result(t.size(), std::vector<double>(t.size()));
  oracle::for_each_position({std::ssize(t), std::ssize(t)}, [&](const Ints& at, int64_t) {
    double sum = 0;
    for (int64_t y = 0; y < std::ssize(t[0]); ++y) {
      for (int64_t x = 0; x < std::ssize(t[0]); ++x)
        sum += t[at[0]][y] * element(y, x) * t[at[1]][x];
    }
    result[at[0]][at[1]] = round_to(type, sum);
  });
  return result;
}

}  // namespace

bool suits_winograd(const OpCall& call) {
  return call.op == Op::Conv2d && is_float(call.in[0].type()) &&
         !is_small_float(call.in[0].type()) && call.in[1].dim(1) == 3 && call.in[1].dim(2) == 3 &&
         call.attrs.stride == Ints{1, 1} && call.attrs.dilation == Ints{1, 1} &&
         !call.attrs.local_bound;
}

Tensor winograd_convolution(const OpCall& call) {
  const Tensor& input = call.in[0];
  const Tensor& weight = call.in[1];
  const DType type = input.type();
  const Transforms by = transforms_for(type);
  const int64_t side = std::ssize(by.output);
  const int64_t channels = input.dim(3);
  Tensor output(call.out[0].type(), call.out[0].shape());

  std::vector<Matrix> filters;
  oracle::for_each_position({weight.dim(0), channels}, [&](const Ints& at, int64_t) {
    filters.push_back(transformed(by.weight, type, [&](int64_t y, int64_t x) {
      return weight.number(oracle::offset_of(weight.shape(), {at[0], y, x, at[1]}));
    }));
  });
  const Shape tiles{output.dim(0), (output.dim(1) + side - 1) / side,
                    (output.dim(2) + side - 1) / side};
  oracle::for_each_position(tiles, [&](const Ints& tile, int64_t) {
    const int64_t top = tile[1] * side;
    const int64_t left = tile[2] * side;
    std::vector<Matrix> patches;
    for (int64_t c = 0; c < channels; ++c) {
      patches.push_back(transformed(by.input, type, [&](int64_t y, int64_t x) {
        y += top - call.attrs.pad[0];
        x += left - call.attrs.pad[2];
        const bool is_inside = y >= 0 && x >= 0 && y < input.dim(1) && x < input.dim(2);
        return is_inside ? input.number(oracle::offset_of(input.shape(), {tile[0], y, x, c})) : 0;
      }));
    }
    for (int64_t k = 0; k < output.dim(3); ++k) {
      const Matrix sums = transformed(by.output, DType::Fp32, [&](int64_t y, int64_t x) {
        double sum = 0;
        for (int64_t c = 0; c < channels; ++c)
          sum = round_to(DType::Fp32, sum + patches[c][y][x] * filters[k * channels + c][y][x]);
        return sum;
      });
      const double bias = call.in[2].number(call.in[2].size() == 1 ? 0 : k);
      for (int64_t y = top; y < std::min(top + side, output.dim(1)); ++y) {
        for (int64_t x = left; x < std::min(left + side, output.dim(2)); ++x)
          output.set_number(oracle::offset_of(output.shape(), {tile[0], y, x, k}),
                            sums[y - top][x - left] + bias);
      }
    }
  });
  return output;
}

}  // namespace tosavec::testing
