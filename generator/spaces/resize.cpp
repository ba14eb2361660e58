#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/generator/spaces/spaces.h"
#include "tosavec/generator/spaces/sums.h"

namespace tosavec::spaces {
namespace {

struct ResizeAxis {
  int64_t size;
  int64_t numerator = 2;
  int64_t denominator = 1;
  int64_t offset = 0;
  int64_t border = 0;
};

/// Its first two forms enlarge about the centres of the pixels, and the third halves.
ResizeAxis given_resize_axis(Draft& c, SizeKind extent) {
  const int64_t size = c.size(extent);
  const int64_t factor = c.size(SizeKind::Stride, size == 1 || c.form(3) == 2 ? 1 : 2);
  if (c.form(3) == 2 && factor == 1) return {size, 1, 2, 0, -((size - 1) % 2)};
  return {size, 2 * factor, 2, 1 - factor, factor - 1};
}

ResizeAxis draw_resize_axis(Draft& c, const std::string& name) {
  if (c.has_sizes()) return given_resize_axis(c, name == "y" ? SizeKind::Rows : SizeKind::Columns);
  ResizeAxis axis{c.around(name + " size", {3, 1, 2, 6})};
  if (!c.wants(Emphasis::None)) return axis;
  static constexpr int64_t kScales[][2] = {{2, 1}, {1, 1},  {4, 2},       {3, 2},       {2, 3},
                                           {7, 5}, {1, 15}, {2048, 1023}, {2047, 32751}};
  const auto& scale = kScales[c.pick(name + " scale", {0, 1, 2, 3, 4, 5, 6, 7, 8})];
  const int64_t n = axis.numerator = scale[0];
  axis.denominator = scale[1];
  axis.offset = c.around(name + " offset", {0, -1, -n, n / 2, 16 * n - 1});
  axis.border = c.around(name + " border", {0, n - 1, -n, -16 * n});
  // The border gives way to make the last step whole; where it cannot, the input grows.
  for (const int64_t wanted = axis.border;; ++axis.size) {
    const int64_t travel = (axis.size - 1) * n - axis.offset + wanted;
    if (travel < 0) continue;
    axis.border = wanted - travel % axis.denominator;
    if (axis.border < -16 * n) axis.border += axis.denominator;
    if (axis.border < n) return axis;
  }
}

Ints pair_of(Draft& c, std::string_view key, const Ints& values) {
  Ints result = c.named(key, values, {}, true);
  if (result.size() != values.size())
    throw Error("'{}' should hold {} numbers", key, values.size());
  return result;
}

void resize(Draft& c) {
  const int64_t given_batch = c.has_sizes() ? c.size(SizeKind::Count) : 0;
  ResizeAxis axes[] = {draw_resize_axis(c, "y"), draw_resize_axis(c, "x")};

  if (const auto most = c.limit("MaxScale", &Level::max_scale)) {
    const int64_t smaller_before_80 = c.release() < 80 && *most < kLevelNone.max_scale ? 192 : 0;
    axes[c.pick("axis", {0, 1})] = {2, *most - smaller_before_80};
  }
  const auto& [y, x] = axes;
  const int64_t channels = c.has_sizes() ? c.last_size(SizeKind::Channels)
                           : y.size * x.size <= 100
                               ? c.last_size("channels")
                               : c.block_size() * c.around("few channels", {3, 1});
  const Shape shape = c.named_shape(
      {c.has_sizes() ? given_batch : c.pick("batch", {1, 2}), y.size, x.size, channels});
  std::optional<size_t> mode;
  if (!is_float(c.type()) || is_block_scaled(c.type())) {
    mode = c.type() == c.output_type() ? 1 : 0;
  } else if (c.has_sizes()) {
    mode = c.form(3) == 1 ? 1 : 0;
  }
  c.attrs.mode =
      c.named_word("mode", {"B", "N"}, mode) == 0 ? ResizeMode::Bilinear : ResizeMode::Nearest;
  c.name_type("out", c.output_type());
  const Ints scale = pair_of(c, "sc", {y.numerator, y.denominator, x.numerator, x.denominator});
  const Ints offset = pair_of(c, "off", {y.offset, x.offset});
  const Ints border = pair_of(c, "bor", {y.border, x.border});
  const DataKind kind = c.named_data();
  c.apply({c.operand(c.type(), shape, summed_data(c, kind, 4)), c.shape_constant(scale),
           c.shape_constant(offset), c.shape_constant(border)});
}

}  // namespace

void add_resize(Spaces& spaces) { spaces[Op::Resize] = resize; }

}  // namespace tosavec::spaces
