#include <algorithm>

#include <cmath>
#include "tosavec/generator/spaces/spaces.h"
#include "tosavec/generator/spaces/sums.h"

namespace tosavec::spaces {
namespace {

/// The axes of A and of B before their last two.
struct Batches {
  Shape a;
  Shape b;
};

/// The draft lets them be of any rank, and broadcasts them.
Batches draw_batches(Draft& c, int64_t size) {
  if (c.release() < kDraft) return {{size}, {size}};
  if (c.has_scales()) return {{size}, {c.flip("one B") ? 1 : size}};
  if (const std::optional<int64_t> rank = c.limit(rule::kMaxRank, &Level::max_rank)) {
    Batches most{Shape(*rank - 2, 1), Shape(*rank - 2, 1)};
    most.a.front() = most.b.back() = 2;
    return most;
  }
  const Batches forms[] = {{{size}, {size}},
                           {{}, {}},
                           {{size}, {1}},
                           {{1}, {size}},
                           {{size}, {}},
                           {{}, {size}},
                           {{2, 1}, {1, size}},
                           {{2, size}, {size}},
                           {{2, 1, 2, 1}, {2, 1, size}}};
  return forms[c.wants(Emphasis::None) ? c.pick("batches", {0, 1, 2, 3, 4, 5, 6, 7, 8}) : 0];
}

struct ProductSizes {
  Batches batches{{1}, {1}};
  int64_t rows = 32;
  int64_t depth = 40;
  int64_t columns = 32;
};

ProductSizes draw_product(Draft& c) {
  const bool has_blocks = c.block_size() > 1;
  if (c.has_sizes()) {
    const int64_t batch = c.size(SizeKind::Count);
    return {{{batch}, {batch}},
            c.size(SizeKind::Rows),
            c.last_size(SizeKind::Terms),
            c.size(SizeKind::Channels)};
  }
  if (c.wants(Emphasis::SharedOperand)) {
    const int64_t side = has_blocks ? c.block_size() : 9;
    return {.rows = side, .depth = side, .columns = side};
  }
  if (c.wants(Emphasis::DotProductSet)) return {.depth = has_blocks ? 2 * c.block_size() : 40};
  return {draw_batches(c, c.pick("batch", {1, 3})), c.around("rows", {3, 1, 6, 7, 13}),
          has_blocks ? c.last_size("depth") : c.around("depth", {4, 1, 2, 3, 17, 64}),
          c.vector_size("columns", 8)};
}

void matmul(Draft& c) {
  const ProductSizes drawn = draw_product(c);
  Shape drawn_shape = drawn.batches.a;
  drawn_shape.insert(drawn_shape.end(), {drawn.rows, drawn.depth});
  const Shape shape = c.named_shape(drawn_shape);
  c.name_type(c.release() >= kRelease1 ? "out" : "acc", c.output_type());
  const int64_t depth = shape.back();
  const int64_t columns = std::max<int64_t>(c.named_number("w", drawn.columns, 8), 1);

  Shape b_shape(shape.begin(), shape.end() - 2);
  if (c.release() >= kDraft) {
    // As in a shape's word, 0 stands for no axes.
    const auto as_word = [](const Shape& axes) { return axes.empty() ? Ints{0} : axes; };
    const Shape& wanted = b_shape == drawn.batches.a ? drawn.batches.b : b_shape;
    b_shape = c.named("bb", as_word(wanted), as_word(b_shape), true);
    if (b_shape == Ints{0}) b_shape.clear();
  }
  b_shape.insert(b_shape.end(), {depth, columns});
  if (c.op() != Op::Matmul) std::swap(b_shape.back(), b_shape[b_shape.size() - 2]);

  const DataKind kind = c.named_data();
  const Fill a_data = summed_data(c, kind, depth);
  const Fill b_data = summed_data(c, kind, 2 * depth);
  const ValueId a = c.operand(c.type(), shape, a_data);
  if (c.has_scales()) {
    const ValueId a_scales = c.scales_of(a, a_data);
    const ValueId b = c.operand(c.type(), b_shape, b_data);
    return c.apply({a, a_scales, b, c.scales_of(b, b_data)});
  }
  const bool shared = shape == b_shape && c.input_type(1) == c.type() &&
                      c.named_word("", {"", "same"}, c.wants(Emphasis::SharedOperand)) == 1;
  const ValueId b = shared ? a : c.operand(c.input_type(1), b_shape, b_data);
  const ValueId a_zp = c.zero_point("azp", c.type());
  const ValueIds operands{a, b, a_zp, c.zero_point("bzp", c.input_type(1))};
  if (!shared) choose_peak(c, operands, depth);
  if (!shared) choose_sparsity(c, operands);
  c.apply(operands);
}

void fourier(Draft& c) {
  Shape shape{4, 16, 32};
  if (const auto most = c.limit("MaxKernel", &Level::max_kernel)) {
    // Past the limit, the next power of two.
    shape = {1, 1, 1};
    shape[c.pick("axis", {1, 2})] = *most % 2 == 0 ? *most : 2 * (*most - 1);
  } else if (c.has_sizes()) {
    shape = {c.size(SizeKind::Count), c.size(SizeKind::Rows), c.size(SizeKind::Columns, 2)};
    for (const size_t axis : {1, 2}) shape[axis] = int64_t{1} << std::ilogb(shape[axis]);
  } else if (c.wants(Emphasis::Small)) {
    shape = {2, 4, 4};
  } else if (!c.wants(Emphasis::DotProductSet)) {
    shape = {c.around("batch", {1, 3}), c.pick("height", {4, 1, 2, 8, 16}),
             c.pick("width", {8, 1, 2, 4, 16, 32, 64})};
  }
  shape = c.named_shape(shape);
  if (c.op() == Op::Fft2d) c.attrs.inverse = c.named_word("inv", {"False", "True"}) == 1;
  c.attrs.local_bound = c.release() >= kRelease1 && choose_local_bound(c, true);
  const Fill data = summed_data(c, c.named_data(), std::max<int64_t>(shape[1] * shape[2] / 4, 1));
  ValueIds inputs{c.operand(c.type(), shape, data)};
  if (c.op() == Op::Fft2d) inputs.push_back(c.operand(c.type(), shape, data));
  c.apply(inputs);
}

}  // namespace

void add_matrices(Spaces& spaces) {
  spaces[Op::Matmul] = spaces[Op::MatmulT] = spaces[Op::MatmulTBlockScaled] = matmul;
  spaces[Op::Fft2d] = spaces[Op::Rfft2d] = fourier;
}

}  // namespace tosavec::spaces
