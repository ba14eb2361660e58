#include <algorithm>

#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {
namespace {

void matmul(Draft& c) {
  Shape shape{1, 32, 40};
  int64_t columns = 32;
  if (c.wants(Emphasis::LargeDimension)) {
    // A sum this long can overflow 32 bits in general, though not with ordinary data.
    shape = {1, 2, c.vector_size("depth")};
    columns = 2;
  } else if (c.wants(Emphasis::SharedOperand)) {
    columns = 9;
    shape = {1, columns, columns};
  } else if (!c.wants(Emphasis::DotProductSet)) {
    shape = {c.pick("batch", {1, 3}), c.around("rows", {3, 1, 6, 7, 13}),
             c.around("depth", {4, 1, 2, 3, 17, 64})};
    columns = c.vector_size("columns", 8);
  }
  shape = c.named_shape(shape);
  c.name_type(c.release() >= kRelease1 ? "out" : "acc", c.output_type());
  columns = std::max<int64_t>(c.named_number("w", columns, 8), 1);
  const DataKind kind = c.named_data();
  const ValueId a = c.operand(c.type(), shape, summed_data(c, kind, shape[2]));
  const bool shared = shape[1] == shape[2] && shape[2] == columns &&
                      c.named_word("", {"", "same"}, c.wants(Emphasis::SharedOperand)) == 1;
  const ValueId b = shared ? a
                           : c.operand(c.type(), {shape[0], shape[2], columns},
                                       summed_data(c, kind, 2 * shape[2]));
  const ValueId a_zp = c.zero_point("azp", c.type());
  c.apply({a, b, a_zp, c.zero_point("bzp", c.type())});
}

void fourier(Draft& c) {
  Shape shape{4, 16, 32};
  if (const auto most = c.limit("MaxKernel", &Level::max_kernel)) {
    // Past the limit, the next power of two.
    shape = {1, 1, 1};
    shape[c.pick("axis", {1, 2})] = *most % 2 == 0 ? *most : 2 * (*most - 1);
  } else if (c.wants(Emphasis::LargeDimension)) {
    shape = {c.vector_size("batch"), 1, 2};
  } else if (c.wants(Emphasis::Small)) {
    shape = {2, 4, 4};
  } else if (!c.wants(Emphasis::DotProductSet)) {
    shape = {c.around("batch", {1, 3}), c.pick("height", {4, 1, 2, 8, 16}),
             c.pick("width", {8, 1, 2, 4, 16, 32, 64})};
  }
  shape = c.named_shape(shape);
  if (c.op() == Op::Fft2d) c.attrs.inverse = c.named_word("inv", {"False", "True"}) == 1;
  c.attrs.local_bound =
      c.release() >= kRelease1 && c.named_number("lclbnd", c.pick("local bound", {0, 1})) != 0;
  const Fill data = summed_data(c, c.named_data(), std::max<int64_t>(shape[1] * shape[2] / 4, 1));
  ValueIds inputs{c.operand(c.type(), shape, data)};
  if (c.op() == Op::Fft2d) inputs.push_back(c.operand(c.type(), shape, data));
  c.apply(inputs);
}

}  // namespace

void add_matrices(Spaces& spaces) {
  spaces[Op::Matmul] = matmul;
  spaces[Op::Fft2d] = spaces[Op::Rfft2d] = fourier;
}

}  // namespace tosavec::spaces
