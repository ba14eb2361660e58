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

/// The farthest address is not left to chance.
void reach_last_row(Tensor& indices, int64_t last) {
  for (int64_t i = indices.size() - indices.dim(1); i < indices.size(); ++i) {
    if (indices.integer(i) == last) return;
  }
  indices.set_integer(indices.size() - 1, last);
}

/// The values' shape, and the number of indices. The second form has as few rows as can be.
std::pair<Shape, int64_t> given_sizes(Draft& c) {
  const int64_t batch = c.size(SizeKind::Count);
  const int64_t rows = c.size(SizeKind::Rows, c.form(2) == 0 ? 13 : 2);
  const int64_t count = c.size(SizeKind::Columns, c.form(2) == 0 ? 12 : 1);
  return {{batch, c.op() == Op::Scatter ? std::max(rows, count) : rows,
           c.last_size(SizeKind::Channels)},
          count};
}

void indexed(Draft& c) {
  auto [shape, count] = c.has_sizes() ? given_sizes(c) : std::pair<Shape, int64_t>{};
  if (!c.has_sizes())
    shape = {c.around("batch", {1, 3}), c.around("rows", {13, 1, 2, 40}), c.last_size("channels")};
  shape = c.named_shape(shape);
  const bool scatter = c.op() == Op::Scatter;
  const int64_t usual = scatter ? std::min<int64_t>(shape[1], 12) : 12;
  if (!c.has_sizes()) count = c.around("indices", {usual, 1, 2, shape[1]});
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
  if (shape[1] > 40)
    c.then([&c, indices, last](Random& /*random*/) { reach_last_row(c.tensor(indices), last); });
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
