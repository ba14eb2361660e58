// GATHER, SCATTER and ROW_GATHER.

#include <algorithm>

#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {
namespace {

/// How many rows each index takes.
int64_t choose_run(Draft& c, int64_t rows) {
  if (c.plain_op() != Op::RowGather) return 1;
  const int64_t most = std::min<int64_t>(rows, 13);
  return std::clamp<int64_t>(c.named_number("rc", std::min(c.around("run", {2, 1, 3, most}), most)),
                             1, rows);
}

void indexed(Draft& c) {
  const bool large = c.wants(Emphasis::LargeDimension);
  const Shape shape =
      c.named_shape(large ? Shape{1, c.vector_size("rows"), c.block_size()}
                          : Shape{c.around("batch", {1, 3}), c.around("rows", {13, 1, 2, 40}),
                                  c.last_size("channels")});
  const bool scatter = c.op() == Op::Scatter;
  const int64_t usual = scatter ? std::min<int64_t>(shape[1], 12) : 12;
  int64_t count = large ? usual : c.around("indices", {usual, 1, 2, shape[1]});
  count =
      std::max<int64_t>(c.named_number("w", scatter ? std::min(count, shape[1]) : count, usual), 1);
  const int64_t run = choose_run(c, shape[1]);
  c.named_data();
  const ValueId values = c.operand(c.type(), shape, c.data());
  const int64_t last = shape[1] - run;
  const Fill any_index = fill::mixed(fill::integers(0, last), fill::integers(last, last), 6);
  const ValueId indices =
      c.operand(c.input_type(1), {shape[0], count},
                scatter ? fill::distinct_indices(shape[1]) : any_index, Draft::Source::Constant);
  ValueIds inputs{values, indices};
  if (scatter) {
    // Indices may not repeat, so they cannot be all equal.
    c.then([&c, indices, rows = shape[1]](Random& random) {
      fill::distinct_indices(rows)(c.tensor(indices), random);
    });
    inputs.push_back(c.operand(c.type(), {shape[0], count, shape[2]}, c.data()));
  }
  if (c.plain_op() == Op::RowGather) inputs.push_back(c.count_constant(run));
  if (c.has_scales()) inputs.push_back(c.scales_of(values, c.data()));
  c.apply(inputs);
}

}  // namespace

void add_indexed(Spaces& spaces) {
  for (const Op op : {Op::Gather, Op::Scatter, Op::RowGather, Op::RowGatherBlockScaled})
    spaces[op] = indexed;
}

}  // namespace tosavec::spaces
