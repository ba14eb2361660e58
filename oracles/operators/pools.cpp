#include <algorithm>

#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

/// The input's elements under the window at the output's `position`, without padding.
template <typename T>
std::vector<T> window(const OpCall& call, const Ints& position) {
  const Attributes& attrs = call.attrs;
  const Tensor& input = call.in[0];
  const int64_t top = position[1] * attrs.stride[0] - attrs.pad[0];
  const int64_t left = position[2] * attrs.stride[1] - attrs.pad[2];
  std::vector<T> values;
  for (int64_t y = std::max<int64_t>(top, 0); y < std::min(top + attrs.kernel[0], input.dim(1));
       ++y) {
    for (int64_t x = std::max<int64_t>(left, 0); x < std::min(left + attrs.kernel[1], input.dim(2));
         ++x) {
      values.push_back(read<T>(input, offset_of(input.shape(), {position[0], y, x, position[3]})));
    }
  }
  return values;
}

double mean(const OpCall& /*call*/, double sum, int64_t count) {
  return sum / static_cast<double>(count);
}

int64_t mean(const OpCall& call, int64_t sum, int64_t count) {
  int64_t bits = 0;
  while ((int64_t{1} << bits) < count) ++bits;
  const int64_t multiplier = (((int64_t{1} << 30) + 1) << bits) / count;
  const IntegerRange range = integer_range(call.out[0].type());
  return std::clamp(scale_32(sum, multiplier, 30 + bits, false) + call.in[2].integer(0), range.min,
                    range.max);
}

void avg_pool2d(const OpCall& call) {
  with_scalar(call.in[0].type(), [&]<typename T>(T /*zero*/) {
    for_each_result(call.out[0].shape(), element_count(call.attrs.kernel),
                    [&](const Ints& position, int64_t offset) {
                      const std::vector<T> values = window<T>(call, position);
                      T sum = 0;
                      for (const T value : values)
                        sum = fitting(sum + (value - read<T>(call.in[1], 0)), kInt32Range);
                      write(call.out[0], offset, mean(call, sum, std::ssize(values)));
                    });
  });
}

void max_pool2d(const OpCall& call) {
  with_scalar(call.in[0].type(), [&]<typename T>(T /*zero*/) {
    for_each_result(call.out[0].shape(), element_count(call.attrs.kernel),
                    [&](const Ints& position, int64_t offset) {
                      const std::vector<T> values = window<T>(call, position);
                      T best = values.front();
                      for (const T value : values) best = larger(best, value, call.attrs.nan_mode);
                      write(call.out[0], offset, best);
                    });
  });
}

}  // namespace

void add_pools(Functions& functions) {
  functions[Op::AvgPool2d] = avg_pool2d;
  functions[Op::MaxPool2d] = max_pool2d;
}

}  // namespace tosavec::oracle
