#include "tosavec/generator/network/extreme_inputs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "tosavec/core/context.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/generator/network/layer_groups.h"

namespace tosavec {
namespace {

/// By how many bits an integer type's range is narrowed, try after try. A real's first try has NaN
/// and infinities, the second no NaN, and the others neither.
constexpr std::array kNarrowings = {0, 1, 2, 4, 8, 12, 16, 20, 24, 48};

struct Range {
  double least = 0;
  double most = 0;
};

/// Of the finite elements, and zero.
Range range_of(const Tensor& tensor) {
  Range range;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double number = tensor.number(i);
    if (!std::isfinite(number)) continue;
    range.least = std::min(range.least, number);
    range.most = std::max(range.most, number);
  }
  return range;
}

Fill among(std::vector<double> numbers) {
  return [numbers = std::move(numbers)](Tensor& tensor, Random& random) {
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_number(i, random.among(numbers));
  };
}

Fill extreme_integers(DType type, const Range& own, int narrowing) {
  const IntegerRange whole = integer_range(type);
  const int64_t divisor = int64_t{1} << narrowing;
  const IntegerRange narrowed{whole.min / divisor, whole.max / divisor};
  const double least = std::min(own.least, static_cast<double>(narrowed.min));
  const double most = std::max(own.most, static_cast<double>(narrowed.max));
  std::vector<double> ends{least, least + 1, -1, 0, 1, most - 1, most};
  for (double& end : ends) end = std::clamp(end, least, most);
  return fill::mixed(
      fill::integers(static_cast<int64_t>(own.least), static_cast<int64_t>(own.most)), among(ends),
      2);
}

Fill extreme_reals(DType type, const Range& own, int narrowing, bool takes_special_values) {
  const Fill ends = takes_special_values && narrowing < 2
                        ? fill::extremes(narrowing == 0)
                        : among({own.least, own.most, 0, smallest_normal(type)});
  return fill::mixed(fill::reals(own.least, own.most), ends, 2);
}

/// In a sum, a few infinities would make every result NaN. After several operators, the results of
/// overflow have no useful bound.
bool takes_special_values(const Graph& graph) {
  return operator_count(graph) == 1 && std::ranges::none_of(graph.main().operators, is_anchor);
}

/// Gives one window of a CONV2D's input, whose corner is (top, left), the signs of one filter.
void align_window(const Block& block, const Operator& conv, int64_t top, int64_t left,
                  const Range& ends, Random& random, Tensor& input) {
  const Tensor& weights = block.values[conv.inputs[1]].data;
  const Tensor& zero_point = block.values[conv.inputs[4]].data;
  const int64_t filter = random.between(0, weights.dim(0) - 1);
  const bool upwards = random.one_in(2);
  const int64_t channels = weights.dim(3);
  for (int64_t ky = 0; ky < weights.dim(1); ++ky) {
    for (int64_t kx = 0; kx < weights.dim(2); ++kx) {
      const int64_t y = top + ky * conv.attributes.dilation[0];
      const int64_t x = left + kx * conv.attributes.dilation[1];
      if (y < 0 || y >= input.dim(1) || x < 0 || x >= input.dim(2)) continue;
      const int64_t tap = (filter * weights.dim(1) + ky) * weights.dim(2) + kx;
      for (int64_t channel = 0; channel < channels; ++channel) {
        const bool positive = weights.number(tap * channels + channel) > zero_point.number(0);
        input.set_number((y * input.dim(2) + x) * channels + channel,
                         positive == upwards ? ends.most : ends.least);
      }
    }
  }
}

/// Random terms mostly cancel. So some windows of a CONV2D that reads the first input get
/// the largest sum that one of its filters can give, which also makes its error bound tightest.
void align_with_weights(TestCase& test, Random& random) {
  const Block& block = test.graph.main();
  const auto conv = std::ranges::find(block.operators, Op::Conv2d, &Operator::op);
  if (conv == block.operators.end() || conv->inputs[0] != block.inputs[0]) return;
  const Tensor& weights = block.values[conv->inputs[1]].data;
  if (!weights || !block.values[conv->inputs[4]].data) return;
  Tensor& input = test.inputs[0];
  Range ends = range_of(input);
  if (is_float(input.type())) {
    ends.most = std::max(ends.most, -ends.least);
    ends.least = -ends.most;
  }
  const Attributes& attrs = conv->attributes;
  // Twice the least multiple of the stride by which windows do not overlap.
  const auto spacing = [&](size_t axis) {
    const int64_t reach = (weights.dim(axis + 1) - 1) * attrs.dilation[axis];
    return 2 * (reach / attrs.stride[axis] + 1) * attrs.stride[axis];
  };
  // The first window that starts within the input, if any does.
  const auto start = [&](size_t axis) {
    const int64_t stride = attrs.stride[axis];
    return (stride - attrs.pad[2 * axis] % stride) % stride;
  };
  for (int64_t top = start(0); top < input.dim(1); top += spacing(0)) {
    for (int64_t left = start(1); left < input.dim(2); left += spacing(1))
      align_window(block, *conv, top, left, ends, random, input);
  }
}

}  // namespace

std::optional<TestCase> with_results(TestCase test, const Executor& executor,
                                     const Device& device) {
  RunResult result = executor.run(test.graph, test.inputs, {device});
  if (!result.verdict.valid()) return std::nullopt;
  test.expected_outputs = std::move(result.outputs);
  return test;
}

std::optional<TestCase> with_extreme_inputs(const TestCase& ordinary, Random& random,
                                            const Executor& executor, const Device& device) {
  const bool special = takes_special_values(ordinary.graph);
  // Indices, shifts and divisors follow the first input, and may have to stay as they are.
  for (const size_t varied : {ordinary.inputs.size(), size_t{1}}) {
    for (const int narrowing : kNarrowings) {
      check_stop();
      TestCase test = ordinary;
      for (Tensor& input : std::span(test.inputs).first(varied)) {
        const DType type = input.type();
        const Fill fill = is_float(type) ? extreme_reals(type, range_of(input), narrowing, special)
                                         : extreme_integers(type, range_of(input), narrowing);
        input = Tensor(type, input.shape());
        fill(input, random);
      }
      align_with_weights(test, random);
      if (auto valid = with_results(std::move(test), executor, device)) return valid;
    }
  }
  return std::nullopt;
}

}  // namespace tosavec
