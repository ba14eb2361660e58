#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

/// Writes result(values) for each line of values along the axis.
template <typename Result>
void for_each_line(const OpCall& call, Result result) {
  const Tensor& input = call.in[0];
  const int64_t axis = call.attrs.axis;
  Shape starts = input.shape();
  starts[axis] = 1;
  with_scalar(input.type(), [&]<typename T>(T /*zero*/) {
    const int64_t step = element_count(std::span(input.shape()).subspan(axis + 1));
    for_each_result(starts, input.dim(axis), [&](const Ints& position, int64_t offset) {
      const int64_t first = offset_of(input.shape(), position);
      std::vector<T> values(input.dim(axis));
      for (int64_t i = 0; i < input.dim(axis); ++i) values[i] = read<T>(input, first + i * step);
      write(call.out[0], offset, result(values));
    });
  });
}

template <typename Combine>
void reduce(const OpCall& call, Combine combine) {
  for_each_line(call, [&](const auto& values) {
    auto result = values.front();
    for (size_t i = 1; i < values.size(); ++i) result = combine(result, values[i]);
    return result;
  });
}

/// Whether `value` comes before `best`: for ARGMAX the larger does, for ARGMIN the smaller.
bool beats(int64_t value, int64_t best, const OpCall& call) {
  return call.op == Op::Argmax ? value > best : value < best;
}

/// NaN comes before every number when it propagates, and after every number when it is ignored.
bool beats(double value, double best, const OpCall& call) {
  if (std::isnan(value) != std::isnan(best))
    return std::isnan(value) == (call.attrs.nan_mode == NanMode::Propagate);
  return call.op == Op::Argmax ? value > best : value < best;
}

void index_of_extreme(const OpCall& call) {
  for_each_line(call, [&](const auto& values) {
    int64_t best = 0;
    for (int64_t i = 1; i < std::ssize(values); ++i) {
      if (beats(values[i], values[best], call)) best = i;
    }
    return best;
  });
}

}  // namespace

void add_reductions(Functions& functions) {
  using Call = const OpCall&;
  functions[Op::Argmax] = functions[Op::Argmin] = index_of_extreme;
  functions[Op::ReduceAll] = [](Call c) {
    reduce(c, [](auto a, auto b) { return a != 0 && b != 0; });
  };
  functions[Op::ReduceAny] = [](Call c) {
    reduce(c, [](auto a, auto b) { return a != 0 || b != 0; });
  };
  functions[Op::ReduceMax] = [](Call c) {
    reduce(c, [&](auto a, auto b) { return larger(a, b, c.attrs.nan_mode); });
  };
  functions[Op::ReduceMin] = [](Call c) {
    reduce(c, [&](auto a, auto b) { return smaller(a, b, c.attrs.nan_mode); });
  };
  functions[Op::ReduceProduct] = [](Call c) { reduce(c, [](auto a, auto b) { return a * b; }); };
  functions[Op::ReduceSum] = [](Call c) {
    reduce(c, [&](auto a, auto b) { return fitting(wide(a) + b, c.in[0].type()); });
  };
}

}  // namespace tosavec::oracle
