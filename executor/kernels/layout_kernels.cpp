#include <cstring>

#include "tosavec/core/verdict.h"
#include "tosavec/executor/kernels.h"
#include "tosavec/executor/movement/copying.h"

namespace tosavec {
namespace {

/// A copy of a box from the dense tensor `from` to the dense tensor `to`, to be adjusted and run.
struct Copy {
  Copy(const Tensor& source, Tensor& target, const Shape& box)
      : from(source.data()), to(target.data()), bytes(source.element_bytes()) {
    const Ints from_steps = row_major_steps(source.shape());
    const Ints to_steps = row_major_steps(target.shape());
    for (size_t axis = 0; axis < box.size(); ++axis)
      axes.push_back({box[axis], from_steps[axis], to_steps[axis]});
  }

  void skip_source(size_t axis, int64_t count) { from += count * axes[axis].from_step * bytes; }
  void skip_target(size_t axis, int64_t count) { to += count * axes[axis].to_step * bytes; }
  void run() const { copy_box(from, to, axes, bytes); }

  const std::byte* from;
  std::byte* to;
  int64_t bytes;
  std::vector<CopyAxis> axes;
};

void concat(const OpCall& call) {
  int64_t start = 0;
  for (const Tensor& input : call.in) {
    Copy copy(input, call.out[0], input.shape());
    copy.skip_target(call.attrs.axis, start);
    copy.run();
    start += input.dim(call.attrs.axis);
  }
}

void pad(const OpCall& call) {
  const Ints padding = call.in[1].integers();
  Copy inner(call.in[0], call.out[0], call.out[0].shape());
  // Each axis in turn fills its two margins, and leaves what lies between them to the next.
  for (size_t axis = 0; axis < call.in[0].rank(); ++axis) {
    for (const size_t side : {0, 1}) {
      Copy margin = inner;
      margin.from = call.in[2].data();
      for (CopyAxis& along : margin.axes) along.from_step = 0;
      margin.axes[axis].size = padding[2 * axis + side];
      if (margin.axes[axis].size == 0) continue;
      if (side == 1) margin.skip_target(axis, padding[2 * axis] + call.in[0].dim(axis));
      margin.run();
    }
    inner.skip_target(axis, padding[2 * axis]);
    inner.axes[axis].size = call.in[0].dim(axis);
  }
  inner.run();
}

void reverse(const OpCall& call) {
  Copy copy(call.in[0], call.out[0], call.in[0].shape());
  CopyAxis& along = copy.axes[call.attrs.axis];
  copy.skip_source(call.attrs.axis, along.size - 1);
  along.from_step = -along.from_step;
  copy.run();
}

void slice(const OpCall& call) {
  Copy copy(call.in[0], call.out[0], call.out[0].shape());
  for (size_t axis = 0; axis < call.in[0].rank(); ++axis)
    copy.skip_source(axis, call.in[1].data<int64_t>()[axis]);
  copy.run();
}

void tile(const OpCall& call) {
  Copy copy(call.in[0], call.out[0], call.in[0].shape());
  std::vector<CopyAxis> axes;
  for (size_t axis = 0; axis < copy.axes.size(); ++axis) {
    const CopyAxis& along = copy.axes[axis];
    axes.push_back({call.out[0].dim(axis) / along.size, 0, along.size * along.to_step});
    axes.push_back(along);
  }
  copy.axes = axes;
  copy.run();
}

void transpose(const OpCall& call) {
  Copy copy(call.in[0], call.out[0], call.out[0].shape());
  const Ints from_steps = row_major_steps(call.in[0].shape());
  for (size_t axis = 0; axis < copy.axes.size(); ++axis)
    copy.axes[axis].from_step = from_steps[call.attrs.perms[axis]];
  copy.run();
}

/// Calls move(index's number, the selected row's number) for each index. Each selects `row_count`.
template <typename Move>
void for_each_index(const OpCall& call, int64_t row_count, Move move) {
  const int64_t rows = call.in[0].dim(1);
  const Tensor& indices = call.in[1];
  const int64_t per_batch = indices.dim(1);
  for (int64_t batch = 0; batch < indices.dim(0); ++batch) {
    for (int64_t i = batch * per_batch; i < (batch + 1) * per_batch; ++i) {
      const int64_t row =
          indices.type() == DType::Int64 ? indices.data<int64_t>()[i] : indices.data<int32_t>()[i];
      require(row >= 0 && row <= rows - row_count, rule::kIndexRange);
      move(i, batch * rows + row);
    }
  }
}

void gather(const OpCall& call) {
  const int64_t row_count = call.op == Op::RowGather ? call.in[2].data<int32_t>()[0] : 1;
  const int64_t row_bytes = call.in[0].dim(2) * call.in[0].element_bytes();
  const int64_t bytes = row_count * row_bytes;
  for_each_index(call, row_count, [&](int64_t index, int64_t row) {
    std::memcpy(call.out[0].data() + index * bytes, call.in[0].data() + row * row_bytes, bytes);
  });
}

void scatter(const OpCall& call) {
  const int64_t bytes = call.in[0].dim(2) * call.in[0].element_bytes();
  std::memcpy(call.out[0].data(), call.in[0].data(), call.in[0].byte_size());
  std::vector<bool> written(call.in[0].dim(0) * call.in[0].dim(1));
  for_each_index(call, 1, [&](int64_t index, int64_t row) {
    require(!written[row], rule::kIndexRepeated);
    written[row] = true;
    std::memcpy(call.out[0].data() + row * bytes, call.in[2].data() + index * bytes, bytes);
  });
}

}  // namespace

void add_layout_kernels(Kernels& kernels) {
  kernels[Op::Concat] = concat;
  kernels[Op::Pad] = pad;
  kernels[Op::Reshape] = [](const OpCall& call) {
    call.out[0] = call.in[0].reshaped(call.out[0].shape());
  };
  kernels[Op::Reverse] = reverse;
  kernels[Op::Slice] = slice;
  kernels[Op::Tile] = tile;
  kernels[Op::Transpose] = transpose;
  kernels[Op::Gather] = kernels[Op::RowGather] = gather;
  kernels[Op::Scatter] = scatter;
  kernels[Op::Dim] = [](const OpCall& call) {
    *call.out[0].data<int64_t>() = call.in[0].dim(call.attrs.axis);
  };
}

}  // namespace tosavec
