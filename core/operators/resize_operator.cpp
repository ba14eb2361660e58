#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

struct Axis {
  int64_t size;
  int64_t numerator;
  int64_t denominator;
  int64_t offset;
  int64_t border;

  [[nodiscard]] bool scaled() const { return numerator > 0 && denominator > 0; }
  [[nodiscard]] int64_t travel() const { return (size - 1) * numerator - offset + border; }
};

std::array<Axis, 2> axes_of(const OpView& view) {
  const Shape& input = view.in(0).shape;
  const Ints scale = view.shape_values(1);
  const Ints offset = view.shape_values(2);
  const Ints border = view.shape_values(3);
  return {{{input[1], scale[0], scale[1], offset[0], border[0]},
           {input[2], scale[2], scale[3], offset[1], border[1]}}};
}

/// Limits that are multiples of the scale mean nothing until the scale is positive.
Check on_either_axis(bool (*test)(const Axis&)) {
  return [=](const OpView& view) {
    return std::ranges::any_of(axes_of(view),
                               [=](const Axis& axis) { return axis.scaled() && test(axis); });
  };
}

std::optional<Shape> infer_resize(const OpView& view) {
  const auto [y, x] = axes_of(view);
  if (!y.scaled() || !x.scaled()) return std::nullopt;
  const Shape& input = view.in(0).shape;
  return Shape{input[0], y.travel() / y.denominator + 1, x.travel() / x.denominator + 1, input[3]};
}

bool wrong_lengths(const OpView& view) {
  return view.shape_values(1).size() != 4 || view.shape_values(2).size() != 2 ||
         view.shape_values(3).size() != 2;
}

/// An integer row serves one mode: bilinear results are wider than their input.
bool mode_contradicts_types(const OpView& view) {
  const bool widens = view.in(0).type != view.out().type;
  return !is_float(view.in(0).type) && view.attrs().mode != ResizeMode::Unknown &&
         find_type_row(view) != nullptr && widens != (view.attrs().mode == ResizeMode::Bilinear);
}

bool over_max_dimension(const OpView& view) {
  const Shape& input = view.in(0).shape;
  const Shape& output = view.out().shape;
  return std::max({input[1], input[2], output[1], output[2]}) >= 16384;
}

bool over_max_scale(const OpView& view) {
  const int64_t most =
      view.release() < 80 && view.level() == kLevel8K ? 64 : view.level().max_scale;
  return std::ranges::any_of(axes_of(view), [=](const Axis& axis) {
    return axis.scaled() && axis.numerator / axis.denominator > most;
  });
}

Rows resize_rows() {
  Rows rows{{{Int8, Int32}, kInt},
            {{Int8, Int8}, kInt},
            {{Int16, Int48}, kInt | kInt16},
            {{Int16, Int16}, kInt | kInt16},
            {{Fp16, Fp16}, kFp},
            {{Bf16, Bf16}, kFp | kBf16},
            {{Fp32, Fp32}, kFp}};
  for (const DType type : Types{Fp8E4M3, Fp8E5M2} + kBlockTypes)
    rows = rows + product({{type}, {type}});
  return rows;
}

bool interpolates_blocks(const OpView& view) {
  return is_block_scaled(view.in(0).type) && view.attrs().mode == ResizeMode::Bilinear;
}

}  // namespace

Entries resize_operator() {
  return {{
      .op = Op::Resize,
      .name = "RESIZE",
      .inputs = {{"input", 0, rank(4)},
                 shape_operand("scale"),
                 shape_operand("offset"),
                 shape_operand("border")},
      .outputs = {{"output", 1, rank(4)}},
      .attributes = {{"mode", &Attributes::mode}},
      .rows = resize_rows(),
      .infer = infer_resize,
      .rules =
          {
              error_if(rule::kWrongOutputType, mode_contradicts_types),
              structural_error_if("InputShapeRankMismatch", wrong_lengths),
              error_if("MaxDimExceeded", over_max_dimension),
              error_if("ScaleSmallerEqualZero",
                       [](const OpView& view) { return any_below(view.shape_values(1), 1); }),
              error_if("ScaleNLargerMax",
                       on_either_axis([](const Axis& a) { return a.numerator > 2048; })),
              error_if("ScaleDLargerMax", on_either_axis([](const Axis& a) {
                         return a.denominator >= 16 * a.numerator;
                       })),
              error_if("OffsetSmallerMin",
                       on_either_axis([](const Axis& a) { return a.offset < -a.numerator; })),
              error_if("OffsetLargerEqualMax",
                       on_either_axis([](const Axis& a) { return a.offset >= 16 * a.numerator; })),
              error_if("BorderSmallerMin",
                       on_either_axis([](const Axis& a) { return a.border < -16 * a.numerator; })),
              error_if("BorderLargerEqualMax",
                       on_either_axis([](const Axis& a) { return a.border >= a.numerator; })),
              error_if(rule::kResizeOutputShapeNonInteger, on_either_axis([](const Axis& a) {
                         return a.travel() % a.denominator != 0;
                       })),
              output_dimensions("ResizeOutputShapeMismatch", 1, 2),
              output_dimensions("BatchMismatch", 0, 0),
              output_dimensions("ChannelMismatch", 3, 3),
              error_if("BlockScaledNotNearest", interpolates_blocks, kSinceDraft),
              level_check("MaxScale", over_max_scale),
          },
      .family = Family::Image,
  }};
}

}  // namespace tosavec::entries
