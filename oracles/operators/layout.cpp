#include <algorithm>

#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

void copy_element(const Tensor& from, int64_t from_offset, Tensor& to, int64_t to_offset) {
  if (from.type() == to.type()) return to.set_bits(to_offset, from.bits(from_offset));
  to.set_number(to_offset, from.number(from_offset));
}

/// Fills the output from the first input. `source(position, axis)` is the input's coordinate.
template <typename Source>
void rearrange(const OpCall& call, Source source) {
  const Tensor& input = call.in[0];
  for_each_result(call.out[0].shape(), 1, [&](const Ints& position, int64_t offset) {
    int64_t from = 0;
    for (int64_t axis = 0; axis < std::ssize(position); ++axis)
      from = from * input.dim(axis) + source(position, axis);
    copy_element(input, from, call.out[0], offset);
  });
}

void reverse(const OpCall& call) {
  rearrange(call, [&](const Ints& position, int64_t axis) {
    return axis == call.attrs.axis ? call.in[0].dim(axis) - 1 - position[axis] : position[axis];
  });
}

void slice(const OpCall& call) {
  rearrange(call, [&](const Ints& position, int64_t axis) {
    return position[axis] + call.in[1].integer(axis);
  });
}

void tile(const OpCall& call) {
  rearrange(call, [&](const Ints& position, int64_t axis) {
    return position[axis] % call.in[0].dim(axis);
  });
}

void transpose(const OpCall& call) {
  Ints places(call.attrs.perms.size());
  for (int64_t i = 0; i < std::ssize(places); ++i) places[call.attrs.perms[i]] = i;
  rearrange(call, [&](const Ints& position, int64_t axis) { return position[places[axis]]; });
}

void reshape(const OpCall& call) {
  const Tensor& input = call.in[0];
  Tensor& output = call.out[0];
  if (input.type() == output.type()) {
    std::copy_n(input.data(), input.byte_size(), output.data());
    return;
  }
  for_each_run(output.size(), [&](int64_t first, int64_t count) {
    write_run(output, first, Run<double>(input, first, count));
  });
}

void concat(const OpCall& call) {
  const int64_t axis = call.attrs.axis;
  for_each_result(call.out[0].shape(), 1, [&](Ints position, int64_t offset) {
    size_t input = 0;
    for (; position[axis] >= call.in[input].dim(axis); ++input)
      position[axis] -= call.in[input].dim(axis);
    copy_element(call.in[input], offset_of(call.in[input].shape(), position), call.out[0], offset);
  });
}

void pad(const OpCall& call) {
  const Tensor& input = call.in[0];
  for_each_result(call.out[0].shape(), 1, [&](Ints position, int64_t offset) {
    for (int64_t axis = 0; axis < std::ssize(position); ++axis) {
      position[axis] -= call.in[1].integer(2 * axis);
      if (position[axis] < 0 || position[axis] >= input.dim(axis))
        return copy_element(call.in[2], 0, call.out[0], offset);
    }
    copy_element(input, offset_of(input.shape(), position), call.out[0], offset);
  });
}

/// The offset in the first input that the indices select for the position [n, w, c].
int64_t indexed_offset(const OpCall& call, const Ints& position) {
  const int64_t k = call.in[1].integer(offset_of(call.in[1].shape(), {position[0], position[1]}));
  require(0 <= k && k < call.in[0].dim(1), rule::kIndexRange);
  return offset_of(call.in[0].shape(), {position[0], k, position[2]});
}

void gather(const OpCall& call) {
  for_each_position(call.out[0].shape(), [&](const Ints& position, int64_t offset) {
    copy_element(call.in[0], indexed_offset(call, position), call.out[0], offset);
  });
}

void row_gather(const OpCall& call) {
  const Tensor& values = call.in[0];
  const int64_t row_count = call.in[2].integer(0);
  for_each_position(call.out[0].shape(), [&](const Ints& position, int64_t offset) {
    const int64_t first =
        call.in[1].integer(offset_of(call.in[1].shape(), {position[0], position[1] / row_count}));
    require(0 <= first && first <= values.dim(1) - row_count, rule::kIndexRange);
    const int64_t row = first + position[1] % row_count;
    copy_element(values, offset_of(values.shape(), {position[0], row, position[2]}), call.out[0],
                 offset);
  });
}

void scatter(const OpCall& call) {
  reshape(call);
  std::vector<bool> modified(call.out[0].size());
  for_each_position(call.in[2].shape(), [&](const Ints& position, int64_t offset) {
    const int64_t target = indexed_offset(call, position);
    require(!modified[target], rule::kIndexRepeated);
    modified[target] = true;
    copy_element(call.in[2], offset, call.out[0], target);
  });
}

}  // namespace

void add_layout(Functions& functions) {
  functions[Op::Concat] = concat;
  functions[Op::Pad] = pad;
  functions[Op::Reshape] = reshape;
  functions[Op::Reverse] = reverse;
  functions[Op::Slice] = slice;
  functions[Op::Tile] = tile;
  functions[Op::Transpose] = transpose;
  functions[Op::Gather] = gather;
  functions[Op::RowGather] = row_gather;
  functions[Op::Scatter] = scatter;
  functions[Op::Dim] = [](const OpCall& call) {
    write(call.out[0], 0, call.in[0].dim(call.attrs.axis));
  };
}

}  // namespace tosavec::oracle
