#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

/// Columns: input, weight, output, accumulator.
Rows convolution_rows() {
  return {
      {{Int8, Int8, Int32, Int32}, kInt},
      {{Int8, Int4, Int32, Int32}, kInt | kInt4},
      {{Int16, Int8, Int48, Int48}, kInt | kInt16},
      {{Fp8E4M3, Fp8E4M3, Fp16, Fp16}, kFp | kFp8E4M3},
      {{Fp8E5M2, Fp8E5M2, Fp16, Fp16}, kFp | kFp8E5M2},
      {{Fp16, Fp16, Fp16, Fp16}, kFp},
      {{Fp16, Fp16, Fp16, Fp32}, kFp, kSince1},
      {{Bf16, Bf16, Bf16, Fp32}, kFp | kBf16, kSince1},
      {{Fp32, Fp32, Fp32, Fp32}, kFp},
      {{Fp16, Fp16, Fp32, Fp32}, kFp, kBefore1},
      {{Bf16, Bf16, Fp32, Fp32}, kFp | kBf16, kBefore1},
  };
}

Rows rows_of(Op op) {
  Rows rows = convolution_rows();
  if (op == Op::FullyConnected) return rows;
  if (op == Op::DepthwiseConv2d) {
    return rows + product({{Fp8E4M3}, {Fp8E4M3}, {Fp32}, {Fp32}}) +
           product({{Fp8E5M2}, {Fp8E5M2}, {Fp32}, {Fp32}});
  }
  const Types all = Types{Fp8E4M3, Fp8E5M2, Fp16, Bf16} + kBlockTypes + Types{Fp32};
  const Types with_fp16 = Types{Fp8E4M3, Fp8E5M2, Fp16} + kBlockTypes;
  const Types with_bf16 = Types{Fp8E4M3, Fp8E5M2, Bf16} + kBlockTypes;
  return with_new_rows(rows, product({all, all, {Fp32}, {Fp32}}) +
                                 product({with_fp16, with_fp16, {Fp16}, {Fp32}}) +
                                 product({with_fp16, with_fp16, {Fp16}, {Fp16}}) +
                                 product({with_bf16, with_bf16, {Bf16}, {Bf16, Fp32}}));
}

/// Those to FP16 with a BF16 operand or accumulator.
Rows withdrawn_rows_of(Op op) {
  if (op == Op::FullyConnected || op == Op::DepthwiseConv2d) return {};
  const Types narrow = Types{Fp8E4M3, Fp8E5M2, Fp16, Bf16} + kBlockTypes;
  Rows rows = product({narrow, narrow, {Fp16}, {Bf16, Fp32}});
  std::erase_if(rows, [](const TypeRow& row) { return std::ranges::count(row.types, Bf16) == 0; });
  return rows;
}

bool is_depthwise(const OpView& view) { return view.node.op == Op::DepthwiseConv2d; }

size_t spatial_axes(const OpView& view) { return view.in(0).shape.size() - 2; }

int64_t kernel_size(const OpView& view, size_t axis) {
  return view.in(1).shape[is_depthwise(view) ? axis : axis + 1];
}

int64_t output_channels(const OpView& view) {
  const Shape& weight = view.in(1).shape;
  return is_depthwise(view) ? weight[2] * weight[3] : weight[0];
}

/// How far the window can move along an axis of the padded input.
int64_t travel(const OpView& view, size_t axis) {
  const Attributes& attrs = view.attrs();
  return view.in(0).shape[axis + 1] - 1 + attrs.pad[2 * axis] + attrs.pad[2 * axis + 1] -
         (kernel_size(view, axis) - 1) * attrs.dilation[axis];
}

template <typename Test>
bool any_axis(const OpView& view, Test test) {
  for (size_t axis = 0; axis < spatial_axes(view); ++axis) {
    if (test(axis)) return true;
  }
  return false;
}

template <typename SizeOfAxis>
std::optional<Shape> infer_with(const OpView& view, SizeOfAxis size_of_axis) {
  if (any_below(view.attrs().stride, 1)) return std::nullopt;
  Shape shape{view.in(0).shape[0]};
  for (size_t axis = 0; axis < spatial_axes(view); ++axis) shape.push_back(size_of_axis(axis));
  shape.push_back(output_channels(view));
  return shape;
}

std::optional<Shape> infer_forward(const OpView& view) {
  return infer_with(
      view, [&](size_t axis) { return travel(view, axis) / view.attrs().stride[axis] + 1; });
}

std::optional<Shape> infer_transposed(const OpView& view) {
  const Attributes& attrs = view.attrs();
  return infer_with(view, [&](size_t axis) {
    return (view.in(0).shape[axis + 1] - 1) * attrs.stride[axis] + attrs.pad[2 * axis] +
           attrs.pad[2 * axis + 1] + kernel_size(view, axis);
  });
}

Rules shared_rules(size_t axes) {
  Rules rules{
      zero_point_only_for_int8("InputZeroPointNotZero", 3, 0),
      zero_point_only_for_int8("WeightZeroPointNotZero", 4, 1),
      error_if("ChannelMismatch",
               [](const OpView& view) {
                 const Shape& weight = view.in(1).shape;
                 return view.in(0).shape.back() !=
                            (is_depthwise(view) ? weight[2] : weight.back()) ||
                        view.out().shape.back() != output_channels(view);
               }),
      output_dimensions("BatchMismatch", 0, 0),
      error_if("ConvBiasShapeMismatch",
               [](const OpView& view) {
                 const int64_t size = view.in(2).shape[0];
                 return size != output_channels(view) && (size != 1 || view.release() < 80);
               }),
      requirement(rule::kOverflow),
  };
  if (axes == 0) return rules;
  return rules + Rules{stride_smaller_one()} + stride_and_pad_levels();
}

Rules forward_rules(size_t axes) {
  return shared_rules(axes) +
         Rules{
             pad_smaller_zero(),
             error_if("DilationSmallerOne",
                      [](const OpView& view) { return any_below(view.attrs().dilation, 1); }),
             error_if("ConvOutputShapeNonInteger",
                      [](const OpView& view) {
                        const Ints& stride = view.attrs().stride;
                        return any_axis(view, [&](size_t axis) {
                          return stride[axis] > 0 && travel(view, axis) % stride[axis] != 0;
                        });
                      }),
             output_dimensions("ConvOutputShapeMismatch", 1, axes),
             level_check("MaxKernel",
                         [](const OpView& view) {
                           return any_axis(view, [&](size_t axis) {
                             return view.attrs().dilation[axis] * kernel_size(view, axis) >
                                    view.level().max_kernel;
                           });
                         }),
         };
}

Rules transposed_rules() {
  return shared_rules(2) + Rules{
                               error_if("PadLargerEqualKernel",
                                        [](const OpView& view) {
                                          const Ints& pad = view.attrs().pad;
                                          return any_axis(view, [&](size_t axis) {
                                            return std::min(pad[2 * axis], pad[2 * axis + 1]) <=
                                                   -kernel_size(view, axis);
                                          });
                                        }),
                               output_dimensions("ConvOutputShapeMismatch", 1, 2),
                               level_check("MaxKernel",
                                           [](const OpView& view) {
                                             return any_axis(view, [&](size_t axis) {
                                               return kernel_size(view, axis) >
                                                      view.level().max_kernel;
                                             });
                                           }),
                           };
}

OperatorInfo entry(Op op, std::string_view name, size_t axes,
                   std::vector<AttributeField> attributes, ShapeInference infer, Rules rules) {
  const Ranks ranks = rank(static_cast<int64_t>(axes) + 2);
  return {.op = op,
          .name = name,
          .inputs = {{"input", 0, ranks},
                     with_role(Operand::Role::Weight, {"weight", 1, ranks}),
                     with_role(Operand::Role::Bias, {"bias", 2, rank(1)}),
                     with_role(Operand::Role::InputZeroPoint, scalar_constant("input_zp", 0)),
                     with_role(Operand::Role::WeightZeroPoint, scalar_constant("weight_zp", 1))},
          .outputs = {{"output", 2, ranks}},
          .attributes = std::move(attributes),
          .rows = rows_of(op),
          .infer = infer,
          .rules = std::move(rules),
          .accumulator_column = 3,
          .family = Family::Tensor,
          .withdrawn_rows = withdrawn_rows_of(op)};
}

OperatorInfo forward(Op op, std::string_view name, size_t axes) {
  return entry(op, name, axes,
               {{"pad", &Attributes::pad, 2 * axes},
                {"stride", &Attributes::stride, axes},
                {"dilation", &Attributes::dilation, axes},
                kLocalBound,
                kAccType},
               infer_forward, forward_rules(axes));
}

}  // namespace

Rules convolution_shape_rules() {
  Rules rules = forward_rules(2);
  std::erase_if(rules, [](const Rule& rule) {
    return rule.name.ends_with("ZeroPointNotZero") || rule.name == rule::kOverflow;
  });
  return rules;
}

Entries convolutions() {
  // FULLY_CONNECTED is a convolution over no axes.
  OperatorInfo fully_connected =
      entry(Op::FullyConnected, "FULLY_CONNECTED", 0, {kAccType}, infer_forward, shared_rules(0));
  fully_connected.releases = kBefore1;
  return {
      forward(Op::Conv2d, "CONV2D", 2),
      forward(Op::Conv3d, "CONV3D", 3),
      forward(Op::DepthwiseConv2d, "DEPTHWISE_CONV2D", 2),
      entry(Op::TransposeConv2d, "TRANSPOSE_CONV2D", 2,
            {{"out_pad", &Attributes::pad, 4},
             {"stride", &Attributes::stride, 2},
             kLocalBound,
             kAccType},
            infer_transposed, transposed_rules()),
      fully_connected,
  };
}

}  // namespace tosavec::entries
